import {groupBy} from '../../core/lists.ts';
import {describeProblem, type Problem} from '../../core/problem.ts';
import {writtenText, workFolder} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import type {Checkup} from '../../diagnose/check.ts';
import {type ListingStatus} from '../../diagnose/listing-status.ts';
import type {Session} from '../../app/session.ts';
import {schemaVersion} from '../../app/json/measurement.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';

const tones = {error: 'bad', warning: 'warn', note: 'dim'} as const;
const listed = 12;

function statusLines({skill, status, shown}: ListingStatus, width: number): Line[] {
	const fine = status === 'full';
	const text = (label: string, value: string): Line[] => wrap(['    ', toned('dim', label), value], width, '    ');
	return [
		...wrap(
			[
				toned(fine ? 'good' : 'warn', fine ? '  ✓ ' : '  ! '),
				toned('accent', skill.name),
				toned('warn', fine ? '' : ` ${status}`),
				toned('dim', `  ${skill.file}`),
			],
			width,
			'    ',
		),
		...(fine
			? text('', shown ?? '')
			: [...text('written: ', writtenText(skill) || '(nothing)'), ...text('shown:   ', shown ?? '(nothing)')]),
	];
}

export function problemLines(problems: readonly Problem[], width: number): Line[] {
	return problems.flatMap((problem) =>
		wrap([toned(tones[problem.severity], `${problem.severity} `), describeProblem(problem)], width, '  '),
	);
}

function some(items: readonly string[]): string {
	return `${items.slice(0, listed).join(', ')}${items.length > listed ? `, and ${items.length - listed} more` : ''}`;
}

function setUpFacts({arm, project, budget}: Checkup, {connection, settings, claude}: Session): [string, string][] {
	const {binary, billing, sandbox, unconfined} = connection;
	const {files, hooks} = arm.setup.staging;
	const places = groupBy(files, ({path}) => [path.replace(`${workFolder}/`, '').split('/').slice(0, 2).join('/')]);
	const managed = Object.keys(connection.policy).filter((key) => key !== '$schema');
	const share = budget?.limit ? ` of about ${budget.limit} (${Math.round((budget.used / budget.limit) * 100)}%)` : '';
	const listing: [string, string] = [
		'listing',
		budget ? `${budget.used} characters${share}, of which ${budget.own} are this project's` : 'not read',
	];
	const cases: [string, string] = [
		'cases',
		`${count(project.cases.length, 'case')}${project.cases.length > 0 ? ` in ${some([...new Set(project.cases.map(({file}) => file))])}` : ''}`,
	];
	if (arm.local) return [['model', `${arm.spec.model} at ${arm.spec.endpoint} (${arm.caveat})`], listing, cases];
	return [
		['claude', `${binary.version}, ${binary.path} (${binary.source})`],
		[
			'model',
			`${arm.probe?.model ?? arm.spec.model}${project.access.model ? `; your own sessions use ${project.access.model}` : ''}`,
		],
		['processes', claude.pool.describeMode(arm.setup.staging)],
		['login', billing.label],
		...(managed.length > 0 ? [['managed', some(managed)] satisfies [string, string]] : []),
		['sandbox', `${sandbox.label}${unconfined ? `: ${unconfined}` : ''}`],
		[
			'hook',
			`${arm.spec.hook}: ${hooks.length === 0 ? 'nothing is wired' : some(hooks.map(({event, handler}) => `${event} ${handler.command ?? handler.type}`))}`,
		],
		listing,
		cases,
		[
			'staged',
			some([...places].map(([place, inside]) => (inside.length > 1 ? `${place} (${inside.length} files)` : place))),
		],
		[
			'left out',
			some([
				'MCP servers and permissions',
				...(settings.context === 'clean' ? ['CLAUDE.md and other project files (see --context)'] : []),
				settings.context === 'personal' || settings.user
					? "your personal plugins' hooks"
					: 'your personal skills, hooks and plugins',
				...project.leftOut.map(({path, why}) => `${path} (${why})`),
			]),
		],
	];
}

/** A terminal's eye rests on the end of the output, and a page's on its top. */
export function checkText(checkup: Checkup, rig: Session, width: number, problemsFirst = false): Line[] {
	const {statuses, problems} = checkup;
	const howMany = (severity: Problem['severity']): string =>
		count(problems.filter((problem) => problem.severity === severity).length, severity);
	return sections(
		problemsFirst ? problemLines(problems, width) : [],
		setUpFacts(checkup, rig).flatMap(([name, value]) =>
			wrap([toned('dim', name.padEnd(10)), value], width, ' '.repeat(10)),
		),
		statuses.length > 0
			? [[toned('strong', 'What the model sees')], ...statuses.flatMap((sight) => statusLines(sight, width))]
			: [],
		problemsFirst ? [] : problemLines(problems, width),
		[
			[
				problems.length === 0
					? toned('good', 'No problems.')
					: `${howMany('error')}, ${howMany('warning')}, ${howMany('note')}.`,
			],
		],
	);
}

export function checkJson({project, arm, statuses, budget, problems}: Checkup, {connection, claude}: Session): object {
	return {
		schemaVersion,
		claudeVersion: connection.binary.version,
		claudePath: connection.binary.path,
		model: arm.probe?.model ?? arm.spec.model,
		endpoint: arm.spec.endpoint,
		billing: arm.local ? 'local' : connection.billing.kind,
		gateway: arm.local ? undefined : connection.gateway,
		sandbox: connection.sandbox.label,
		processes: claude.pool.describeMode(arm.setup.staging),
		budget,
		skills: project.snapshot.skills.map(({name, file, description, kind}, index) => ({
			name,
			path: file,
			description,
			shown: statuses[index]?.shown ?? null,
			status: statuses[index]?.status,
			kind,
		})),
		cases: project.cases.map(({id, prompt, expect, any, forbid, file, line, tags, skip, grading}) => ({
			id,
			prompt,
			expect,
			any,
			forbid,
			file,
			line,
			tags,
			skipped: skip,
			grading,
		})),
		staged: arm.setup.staging.files.map(({path}) => path),
		leftOut: project.leftOut,
		problems,
	};
}
