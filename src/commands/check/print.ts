import {posix} from 'node:path';
import {agentNameOf, isOtherAgent} from '../../core/agent-names.ts';
import {caveatOf, isLocal, placeLabel} from '../../core/arm.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {bareName} from '../../core/names.ts';
import {problemKinds} from '../../core/problem-kinds.ts';
import {describeProblem, type Problem} from '../../core/problem.ts';
import {workFolder, writtenText} from '../../core/snapshot.ts';
import type {StagedServers} from '../../core/staging.ts';
import {count} from '../../core/text.ts';
import type {ListingStatus} from '../../diagnose/listing-status.ts';
import {installErrorOf} from '../../engine/halt.ts';
import type {Project} from '../../project/project.ts';
import {hookRunLines} from '../../report/terminal/hooks.ts';
import {sections, styled, wrap, type Line, type Span} from '../../report/text/line.ts';
import type {CheckResult} from './checkup.ts';

/** How many problems of each kind are shown in full. */
type Examples = Readonly<Record<Problem['severity'], number>>;

export const allExamples: Examples = {error: Infinity, warning: Infinity, note: Infinity};

const tones = {error: 'bad', warning: 'warn', note: 'dim'} as const;

/** As many of the names as fit in the room. */
function someNames(names: readonly string[], room: number): string {
	let used = 0;
	const fitting = names.filter((name, index) => (used += name.length + 2) <= room - 1 || index === 0);
	return `${fitting.join(', ')}${fitting.length < names.length ? ', …' : ''}`;
}

function placeOf({file}: Problem): string {
	return file.endsWith('/SKILL.md') ? posix.basename(posix.dirname(file)) : file;
}

function groupLines(first: Problem, group: readonly Problem[], examples: number, width: number): Line[] {
	const {severity, id} = first;
	// Someone who vets a project must see all of it.
	const most = id === 'needs-trust' ? group.length : examples;
	const [shown, rest] = [group.slice(0, most), group.slice(most)];
	const lead = `and ${rest.length} more: `;
	const more = styled('dim', lead + someNames(unique(rest.map(placeOf)), width - lead.length - 4));
	return [
		...wrap(
			[
				styled(tones[severity], `${severity} `),
				styled('strong', `${problemKinds[id]} (${group.length})`),
				styled('dim', `  [${id}]`),
			],
			width,
			'  ',
		),
		...shown.flatMap((problem) => wrap(['  ', describeProblem(problem)], width, '    ')),
		...(shown.length > 0 && rest.length > 0 ? wrap(['  ', more], width, '    ') : []),
	];
}

/** One group for each kind, in the order of the problems. */
export function problemGroups(problems: readonly Problem[], examples: Examples, width: number): Line[] {
	const groups = groupBy(problems, ({severity, id}) => [`${severity} ${id}`]);
	return [...groups.values()].flatMap((group) =>
		group[0] ? groupLines(group[0], group, examples[group[0].severity], width) : [],
	);
}

const listed = 12;
const twoScreens = 56;
/** From the most detail to the least. The first that fits is used. */
const exampleLevels: readonly Examples[] = [
	allExamples,
	{error: 10, warning: 3, note: 1},
	{error: 5, warning: 2, note: 1},
	{error: 3, warning: 1, note: 1},
	{error: 3, warning: 1, note: 0},
	{error: 2, warning: 0, note: 0},
	{error: 1, warning: 0, note: 0},
];

/** A skill that the staged copy lists may still be of no use in a real session. */
function labelOf({installProblems}: CheckResult, {skill, status}: ListingStatus): string {
	return installErrorOf(installProblems, skill.name) ? 'unusable' : status;
}

function markOf(label: string): Span {
	if (label === 'unusable' || label === 'missing') return styled('bad', '  ✗ ');
	return label === 'full' ? styled('good', '  ✓ ') : styled('warn', '  ! ');
}

function statusLines({skill, status, shown}: ListingStatus, label: string, width: number): Line[] {
	const fine = status === 'full';
	const text = (name: string, value: string): Line[] => wrap(['    ', styled('dim', name), value], width, '    ');
	return [
		...wrap(
			[
				markOf(label),
				styled('accent', skill.name),
				styled('warn', label === 'full' ? '' : ` ${label}`),
				styled('dim', `  ${skill.file}`),
			],
			width,
			'    ',
		),
		...(fine
			? text('', shown ?? '')
			: [...text('written: ', writtenText(skill) || '(nothing)'), ...text('shown:   ', shown ?? '(nothing)')]),
	];
}

function listingLines(checkup: CheckResult, width: number, inFull: boolean): Line[] {
	const {statuses, project} = checkup;
	if (statuses.length === 0) return [];
	const nameOf = ({skill}: ListingStatus): string =>
		project.snapshot.plugins.length > 0 ? bareName(skill.name) : skill.name;
	const summary = (): Line[] =>
		[...groupBy(statuses, (status) => [labelOf(checkup, status)])].flatMap(([label, group]) => {
			const lead = `${group.length} ${label === 'full' ? 'in full' : label}  `;
			return wrap(
				[markOf(label), lead, styled('dim', someNames(group.map(nameOf), width - lead.length - 6))],
				width,
				'    ',
			);
		});
	return [
		[styled('strong', 'What the model sees')],
		...(inFull ? statuses.flatMap((status) => statusLines(status, labelOf(checkup, status), width)) : summary()),
	];
}

function describeModel({arm, probe, project, defaultModel = project.access.model}: CheckResult): string {
	const model = probe?.model ?? arm.model;
	if (isOtherAgent(arm.agent)) return model;
	const isOther = defaultModel !== undefined && defaultModel !== model && defaultModel !== arm.model;
	return isOther ? `${model}; your own sessions use ${defaultModel} (--model default)` : model;
}

function describePlugins({snapshot: {plugins}, options}: Project): [string, string][] {
	if (options.plugin?.length) return [['plugins', `only ${some(plugins.map(({name}) => name))}`]];
	return plugins.length > 1 ? [['plugins', `all ${plugins.length} at once; --plugin <name> loads one`]] : [];
}

function some(items: readonly string[]): string {
	return `${items.slice(0, listed).join(', ')}${items.length > listed ? `, and ${items.length - listed} more` : ''}`;
}

function setUpFacts(checkup: CheckResult, inFull: boolean): [string, string][] {
	const {arm, project, budget, agent, processes} = checkup;
	const caseFiles = unique(project.cases.map(({file}) => file));
	const where = inFull || caseFiles.length === 1 ? some(caseFiles) : count(caseFiles.length, 'file');
	const guessed = project.cases.filter((item) => item.guessed !== undefined).length;
	const {sandbox, unsandboxed, managed} = agent;
	const {files, hooks} = arm.staging;
	const places = groupBy(files, ({path}) => [
		path
			.replace(`${workFolder}/`, '')
			.replace(/^\.git\/.*/, '.git')
			.split('/')
			.slice(0, 2)
			.join('/'),
	]);
	const share = budget?.limit ? ` of about ${budget.limit} (${Math.round((budget.used / budget.limit) * 100)}%)` : '';
	const listing: [string, string] = [
		'listing',
		budget ? `${budget.used} characters${share}, of which ${budget.own} are this project's` : 'not read',
	];
	const cases: [string, string] = [
		'cases',
		`${count(project.cases.length, 'case')}${project.cases.length > 0 ? ` in ${where}` : ''}${guessed > 0 ? `; ${count(guessed, 'label is', 'labels are')} guessed` : ''}`,
	];
	if (isLocal(arm)) return [['model', `${arm.model} at ${arm.endpoint} (${caveatOf(arm)})`], listing, cases];
	const facts: [string, string][] = [
		[agentNameOf(arm.agent), `${agent.version}, ${agent.path} (${agent.source})`],
		['model', describeModel(checkup)],
		['processes', processes],
		['login', arm.provider.account],
		...(managed.length > 0 ? [['managed', some(managed)] satisfies [string, string]] : []),
		['sandbox', `${placeLabel(sandbox)}${unsandboxed ? `: ${unsandboxed.reason}` : ''}`],
		[
			'hook',
			`${arm.hook}: ${hooks.length === 0 ? (isOtherAgent(arm.agent) ? 'hooks are not run with this agent' : 'no hook is set up') : some(hooks.map(({event, handler}) => `${event} ${handler.command ?? handler.type}`))}`,
		],
		...describePlugins(project),
		...(arm.staging.servers ? [['MCP', describeServers(arm.staging.servers)] satisfies [string, string]] : []),
		listing,
		cases,
	];
	if (!inFull) return facts;
	return [
		...facts,
		[
			'staged',
			some([...places].map(([place, inside]) => (inside.length > 1 ? `${place} (${inside.length} files)` : place))),
		],
		[
			'left out',
			some([
				...(arm.context === 'clean' ? ['MCP servers'] : []),
				...(arm.staging.withMemory ? [] : ['CLAUDE.md']),
				...(['clean', 'default'].includes(arm.context) ? ['other project files (see --context)'] : []),
				'permission rules',
				arm.context === 'personal' || project.options.user
					? "your personal plugins' hooks"
					: 'your personal skills, hooks and plugins',
				...project.leftOut.map(({path, why}) => `${path} (${why})`),
			]),
		],
	];
}

function describeServers({names, failures}: StagedServers): string {
	const reasons = new Map(failures().map(({name, reason}) => [name, ` (left out: ${reason})`]));
	return names.map((name) => name + (reasons.get(name) ?? '')).join(', ');
}

function hookLines({hooks}: CheckResult, width: number): Line[] {
	if (!hooks) return [];
	const {prompt, runs} = hooks;
	const title =
		runs.length > 0
			? `What the hooks say to "${prompt.slice(0, 60)}"`
			: 'No hook runs before the model reads the prompt.';
	return [[styled('strong', title)], ...runs.flatMap((run) => hookRunLines(run, width, '  '))];
}

function summaryLines({problems, muted, skills, project}: CheckResult, isShortened: boolean, width: number): Line[] {
	const howMany = (severity: Problem['severity']): string =>
		count(problems.filter((problem) => problem.severity === severity).length, severity);
	const total = project.snapshot.skills.length;
	const asides = [
		skills.length < total && ` Only ${skills.length} of ${count(total, 'skill')} checked.`,
		muted > 0 && ` ${muted} muted.`,
		isShortened && ' --verbose shows everything.',
		isShortened && problems.length > 0 && ' To hide a kind, add "mute: [id]" to skillwatch.yaml.',
	];
	const counts =
		problems.length === 0
			? styled('good', 'No problems.')
			: `${howMany('error')}, ${howMany('warning')}, ${howMany('note')}.`;
	return wrap([counts, styled('dim', asides.filter(Boolean).join(''))], width);
}

/** Problems go last in a terminal, where the end stays in view, and first on a page. */
export function checkText(checkup: CheckResult, width: number, {verbose = false, problemsFirst = false} = {}): Line[] {
	const draw = (facts: boolean, listing: boolean, examples: Examples): Line[] => {
		const problems = problemGroups(checkup.problems, examples, width);
		return sections(
			problemsFirst ? problems : [],
			setUpFacts(checkup, facts).flatMap(([name, value]) =>
				wrap([styled('dim', name.padEnd(10)), value], width, ' '.repeat(10)),
			),
			listingLines(checkup, width, listing),
			problemsFirst ? [] : problems,
			summaryLines(checkup, !facts, width),
		);
	};
	// Wrapping is slow, so a level that cannot fit is not drawn.
	const isFew = checkup.statuses.length * 2 + checkup.problems.length <= twoScreens;
	const levels: Parameters<typeof draw>[] = [
		...(verbose || isFew
			? ([
					[true, true, allExamples],
					[false, true, allExamples],
				] satisfies Parameters<typeof draw>[])
			: []),
		...exampleLevels
			.slice(checkup.problems.length > twoScreens ? 1 : 0)
			.map((examples): Parameters<typeof draw> => [false, false, examples]),
	];
	let lines: Line[] = [];
	for (const level of levels) {
		lines = draw(...level);
		if (verbose || lines.length <= twoScreens) break;
	}
	return sections(hookLines(checkup, width), lines);
}
