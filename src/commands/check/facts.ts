// The setup, as `check` lists it.
import {agentNameOf, isOtherAgent} from '../../core/agent-names.ts';
import {caveatOf, isLocal, placeLabel, type Arm} from '../../core/arm.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {workFolder} from '../../core/snapshot.ts';
import type {StagedServers} from '../../core/staging.ts';
import {count} from '../../core/text.ts';
import {figure} from '../../diagnose/listing-budget.ts';
import type {Project} from '../../project/project.ts';
import {styled, wrap, type Line, type Span} from '../../report/text/line.ts';
import {present} from '../../report/text/words.ts';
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

export function setupFacts(checkup: CheckResult, inFull: boolean): Facts {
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
