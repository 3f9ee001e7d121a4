import {posix} from 'node:path';
import {agentNameOf, isOtherAgent} from '../../core/agent-names.ts';
import {caveatOf, isLocal, placeLabel, type Arm} from '../../core/arm.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {bareName} from '../../core/names.ts';
import {problemKinds} from '../../core/problem-kinds.ts';
import {canChangeResult, describeProblem, isRoutine, type Problem} from '../../core/problem.ts';
import {workFolder, writtenText} from '../../core/snapshot.ts';
import type {StagedServers} from '../../core/staging.ts';
import {count, present} from '../../core/text.ts';
import {figure, overflowAdvice, overflowText} from '../../diagnose/listing-budget.ts';
import type {ListingStatus} from '../../diagnose/listing-status.ts';
import {installErrorOf} from '../../engine/halt.ts';
import type {Project} from '../../project/project.ts';
import {hookRunLines} from '../../report/terminal/messages.ts';
import {sections, styled, wrap, type Line, type Span} from '../../report/text/line.ts';
import {auditText} from '../usage/audit.ts';
import type {CheckResult} from './checkup.ts';

/** By name. One that does not apply is false or undefined. */
export type Facts = Readonly<Record<string, Span | false | undefined>>;

const nameWidth = 10;
const listed = 12;

export function factLines(facts: Facts, width: number): Line[] {
	return Object.entries(facts).flatMap(([name, value]) =>
		value === false || value === undefined
			? []
			: wrap([styled('dim', name.padEnd(nameWidth)), value], width, ' '.repeat(nameWidth)),
	);
}

function some(items: readonly string[]): string {
	return `${items.slice(0, listed).join(', ')}${items.length > listed ? `, and ${items.length - listed} more` : ''}`;
}

function describeModel({arm, probe, project, defaultModel = project.access.model}: CheckResult): string {
	const model = probe?.model ?? arm.model;
	if (isOtherAgent(arm.agent)) return model;
	const isOther = defaultModel !== undefined && defaultModel !== model && defaultModel !== arm.model;
	return isOther ? `${model}; your own sessions use ${defaultModel} (--model default)` : model;
}

function describeHooks({agent, staging: {hooks}}: Arm): string {
	if (hooks.length === 0) return isOtherAgent(agent) ? 'hooks are not run with this agent' : 'no hook is set up';
	return some(hooks.map(({event, handler}) => `${event} ${handler.command ?? handler.type}`));
}

function describePlugins({snapshot: {plugins}, options}: Project): string | false {
	if (options.plugin?.length) return `only ${some(plugins.map(({name}) => name))}`;
	return plugins.length > 1 && `all ${plugins.length} at once; --plugin <name> loads one`;
}

function describeServers({names, failures}: StagedServers): string {
	const reasons = new Map(failures().map(({name, reason}) => [name, ` (left out: ${reason})`]));
	return names.map((name) => name + (reasons.get(name) ?? '')).join(', ');
}

function describeCases({cases}: Project, inFull: boolean): string {
	const files = unique(cases.map(({file}) => file));
	const where = inFull || files.length === 1 ? some(files) : count(files.length, 'file');
	const guessed = cases.filter((item) => item.guessed !== undefined).length;
	return `${count(cases.length, 'case')}${cases.length > 0 ? ` in ${where}` : ''}${guessed > 0 ? `; ${count(guessed, 'label is', 'labels are')} guessed` : ''}`;
}

function describeStaged({staging}: Arm): string {
	const paths = staging.files.map(({path}) => path.replace(`${workFolder}/`, '').replace(/^\.git\/.*/, '.git'));
	const places = groupBy(paths, (path) => [path.split('/', 2).join('/')]);
	return some([...places].map(([place, {length}]) => (length > 1 ? `${place} (${length} files)` : place)));
}

function describeLeftOut({context, staging}: Arm, {options, leftOut}: Project): string {
	const parts = present(
		context === 'clean' && 'MCP servers',
		!staging.withMemory && 'CLAUDE.md',
		['clean', 'default'].includes(context) && 'other project files (see --context)',
		'permission rules',
		context === 'personal' || options.user ? "your personal plugins' hooks" : 'your personal skills, hooks and plugins',
	);
	return some([...parts, ...leftOut.map(({path, why}) => `${path} (${why})`)]);
}

function setupFacts(checkup: CheckResult, inFull: boolean): Facts {
	const {arm, project, budget, agent, processes} = checkup;
	const {sandbox, unsandboxed, managed} = agent;
	const size = budget?.unsent.length ? budget.asked : (budget?.used ?? 0);
	const share = budget?.limit ? ` of about ${figure(budget.limit)} (${Math.round((size / budget.limit) * 100)}%)` : '';
	const listing = budget
		? `${figure(size)} characters${share}, of which ${figure(budget.own + size - budget.used)} are this project's`
		: 'not read';
	const cases = describeCases(project, inFull);
	if (isLocal(arm)) return {model: `${arm.model} at ${arm.endpoint} (${caveatOf(arm)})`, listing, cases};
	return {
		[agentNameOf(arm.agent)]: `${agent.version}, ${agent.path} (${agent.source})`,
		model: describeModel(checkup),
		processes,
		login: arm.provider.account,
		managed: managed.length > 0 && some(managed),
		sandbox: `${placeLabel(sandbox)}${unsandboxed ? `: ${unsandboxed.reason}` : ''}`,
		hook: `${arm.hook}: ${describeHooks(arm)}`,
		plugins: describePlugins(project),
		MCP: arm.staging.servers && describeServers(arm.staging.servers),
		listing,
		cases,
		staged: inFull && describeStaged(arm),
		'left out': inFull && describeLeftOut(arm, project),
	};
}

/** How many problems of each kind are shown in full. `routine` takes the place of `fewRoutine`. */
type Examples = Readonly<Record<Problem['severity'], number> & {routine?: number}>;

export const allExamples: Examples = {error: Infinity, warning: Infinity, note: Infinity};

const tones = {error: 'bad', warning: 'warn', note: 'dim'} as const;

// With more, a kind that changes no result is one line.
const fewRoutine = 3;

/** As many of the names as fit in the room. */
function someNames(names: readonly string[], room: number): string {
	let used = 0;
	const fitting = names.filter((name, index) => (used += name.length + 2) <= room - 1 || index === 0);
	return `${fitting.join(', ')}${fitting.length < names.length ? ', …' : ''}`;
}

function placeOf({file}: Problem): string {
	return file.endsWith('/SKILL.md') ? posix.basename(posix.dirname(file)) : file;
}

function groupLines(group: readonly Problem[], examples: Examples, width: number): Line[] {
	const [first] = group;
	if (!first) return [];
	const {severity, id} = first;
	const isOneLine = group.length > (examples.routine ?? fewRoutine) && isRoutine(first);
	// Someone who vets a project must see all of it.
	const most = id === 'needs-trust' ? group.length : isOneLine ? 0 : examples[severity];
	const [shown, rest] = [group.slice(0, most), group.slice(most)];
	const lead = `and ${rest.length} more: `;
	const more = styled('dim', lead + someNames(unique(rest.map(placeOf)), width - lead.length - 4));
	const title = [styled(tones[severity], `${severity} `), styled('strong', `${problemKinds[id]} (${group.length})`)];
	return [
		...wrap([...title, styled('dim', `  [${id}]`)], width, '  '),
		...shown.flatMap((problem) => wrap(['  ', describeProblem(problem)], width, '    ')),
		...(shown.length > 0 && rest.length > 0 ? wrap(['  ', more], width, '    ') : []),
	];
}

/** One group for each kind, in the order of the problems. */
export function problemGroups(problems: readonly Problem[], examples: Examples, width: number): Line[] {
	const groups = groupBy(problems, ({severity, id}) => [`${severity} ${id}`]);
	return [...groups.values()].flatMap((group) => groupLines(group, examples, width));
}

const twoScreens = 56;
/** `facts` and `listing` say whether those are shown in full. */
type Level = Examples & {readonly facts?: boolean; readonly listing?: boolean};
const whole: Level = {...allExamples, facts: true, listing: true};
/** From the most detail to the least. The first that fits is used. */
const levels: readonly Level[] = [
	whole,
	{...whole, facts: false},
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
	const title = [markOf(label), styled('accent', skill.name), styled('warn', label === 'full' ? '' : ` ${label}`)];
	const text = (name: string, value: string): Line => ['    ', styled('dim', name), value];
	const texts =
		status === 'full'
			? [text('', shown ?? '')]
			: [text('written: ', writtenText(skill) || '(nothing)'), text('shown:   ', shown ?? '(nothing)')];
	return [[...title, styled('dim', `  ${skill.file}`)], ...texts].flatMap((line) => wrap(line, width, '    '));
}

function listingLines(checkup: CheckResult, width: number, inFull: boolean): Line[] {
	const {statuses, project} = checkup;
	if (statuses.length === 0) return [];
	const nameOf = ({skill}: ListingStatus): string =>
		project.snapshot.plugins.length > 0 ? bareName(skill.name) : skill.name;
	const summary = (): Line[] =>
		[...groupBy(statuses, (status) => [labelOf(checkup, status)])].flatMap(([label, group]) => {
			const lead = `${group.length} ${label === 'full' ? 'in full' : label}  `;
			const names = someNames(group.map(nameOf), width - lead.length - 6);
			return wrap([markOf(label), lead, styled('dim', names)], width, '    ');
		});
	return [
		[styled('strong', 'What the model sees')],
		...(inFull ? statuses.flatMap((status) => statusLines(status, labelOf(checkup, status), width)) : summary()),
	];
}

function hookLines({hooks}: CheckResult, width: number): Line[] {
	if (!hooks) return [];
	const {prompt, runs} = hooks;
	if (runs.length === 0) return [[styled('strong', 'No hook runs before the model reads the prompt.')]];
	return [
		[styled('strong', `What the hooks say to "${prompt.slice(0, 60)}"`)],
		...runs.flatMap((run) => hookRunLines(run, width, '  ')),
	];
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
	const counts = `${howMany('error')}, ${howMany('warning')}, ${howMany('note')}.`;
	return wrap(
		[problems.length > 0 ? counts : styled('good', 'No problems.'), styled('dim', asides.filter(Boolean).join(''))],
		width,
	);
}

function overflowLines(checkup: CheckResult, fix: string, width: number): Line[] {
	const {budget, project, slashOnly = []} = checkup;
	if (!budget?.unsent.length) return [];
	return [
		...wrap([styled('warn', overflowText(budget, fix))], width),
		...overflowAdvice(project, checkup, budget, slashOnly).flatMap((text) => wrap(['  ', text], width, '  ')),
	];
}

/** Problems go last in a terminal, where the end stays in view, and first on a page. */
export function checkText(
	checkup: CheckResult,
	width: number,
	{verbose = false, problemsFirst = false, fix = 'run "skillwatch fit"'} = {},
): Line[] {
	const {audit, problems, statuses} = checkup;
	const audited = audit?.groups.length ? auditText(audit, width, verbose) : undefined;
	// The audit takes the place of the setup and the listing, which `--verbose` adds.
	if (audited && !verbose) {
		const serious = problems.filter((problem) => canChangeResult(problem) && problem.id !== 'name-only');
		return sections(hookLines(checkup, width), problemGroups(serious, {error: 3, warning: 1, note: 0}, width), audited);
	}
	const overflow = audited ?? overflowLines(checkup, fix, width);
	const draw = ({facts = false, listing = false, ...examples}: Level): Line[] => {
		const groups = problemGroups(problems, examples, width);
		const setup = sections(factLines(setupFacts(checkup, facts), width), listingLines(checkup, width, listing));
		const summary = summaryLines(checkup, !facts, width);
		return problemsFirst ? sections(overflow, groups, setup, summary) : sections(setup, groups, summary, overflow);
	};
	if (verbose)
		return sections(hookLines(checkup, width), draw({...whole, routine: problemsFirst ? fewRoutine : Infinity}));
	let lines: Line[] = [];
	for (const level of levels) {
		// Wrapping is slow, so a level that cannot fit is not drawn.
		const least = (level.listing ? 2 * statuses.length : 0) + (level.error === Infinity ? problems.length : 0);
		if (least > twoScreens) continue;
		lines = draw(level);
		if (lines.length <= twoScreens) break;
	}
	return sections(hookLines(checkup, width), lines);
}
