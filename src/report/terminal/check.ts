import {caveatOf, isLocal} from '../../core/arm.ts';
import {groupBy} from '../../core/lists.ts';
import {describeProblem, type Problem} from '../../core/problem.ts';
import {writtenText, workFolder} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import {type ListingStatus} from '../../diagnose/listing-status.ts';
import type {CheckResult} from '../../app/check.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import {hookRunLines} from './hooks.ts';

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

function setUpFacts({arm, probe, project, budget, agent, processes}: CheckResult): [string, string][] {
	const {sandbox, unconfined, managed} = agent;
	const {files, hooks} = arm.staging;
	const places = groupBy(files, ({path}) => [path.replace(`${workFolder}/`, '').split('/').slice(0, 2).join('/')]);
	const share = budget?.limit ? ` of about ${budget.limit} (${Math.round((budget.used / budget.limit) * 100)}%)` : '';
	const listing: [string, string] = [
		'listing',
		budget ? `${budget.used} characters${share}, of which ${budget.own} are this project's` : 'not read',
	];
	const cases: [string, string] = [
		'cases',
		`${count(project.cases.length, 'case')}${project.cases.length > 0 ? ` in ${some([...new Set(project.cases.map(({file}) => file))])}` : ''}`,
	];
	if (isLocal(arm)) return [['model', `${arm.model} at ${arm.endpoint} (${caveatOf(arm)})`], listing, cases];
	return [
		['claude', `${agent.version}, ${agent.path} (${agent.source})`],
		[
			'model',
			`${probe?.model ?? arm.model}${project.access.model ? `; your own sessions use ${project.access.model}` : ''}`,
		],
		['processes', processes],
		['login', arm.provider.account],
		...(managed.length > 0 ? [['managed', some(managed)] satisfies [string, string]] : []),
		['sandbox', `${sandbox}${unconfined ? `: ${unconfined.reason}` : ''}`],
		[
			'hook',
			`${arm.hook}: ${hooks.length === 0 ? 'nothing is wired' : some(hooks.map(({event, handler}) => `${event} ${handler.command ?? handler.type}`))}`,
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
				...(arm.context === 'clean' ? ['CLAUDE.md and other project files (see --context)'] : []),
				arm.context === 'personal' || project.options.user
					? "your personal plugins' hooks"
					: 'your personal skills, hooks and plugins',
				...project.leftOut.map(({path, why}) => `${path} (${why})`),
			]),
		],
	];
}

function hookLines({hooks}: CheckResult, width: number): Line[] {
	if (!hooks) return [];
	const {prompt, runs} = hooks;
	const title = runs.length > 0 ? `What the hooks say to "${prompt.slice(0, 60)}"` : 'No prompt-side hook is wired.';
	return [[toned('strong', title)], ...runs.flatMap((run) => hookRunLines(run, width, '  '))];
}

/** Problems go last in a terminal, where the end stays in view, and first on a page. */
export function checkText(checkup: CheckResult, width: number, problemsFirst = false): Line[] {
	const {statuses, problems} = checkup;
	const howMany = (severity: Problem['severity']): string =>
		count(problems.filter((problem) => problem.severity === severity).length, severity);
	return sections(
		hookLines(checkup, width),
		problemsFirst ? problemLines(problems, width) : [],
		setUpFacts(checkup).flatMap(([name, value]) => wrap([toned('dim', name.padEnd(10)), value], width, ' '.repeat(10))),
		statuses.length > 0
			? [
					[toned('strong', 'What the model sees')],
					...statuses.flatMap((entryStatus) => statusLines(entryStatus, width)),
				]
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
