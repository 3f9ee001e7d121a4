import type {AgentName} from '../core/agent-names.ts';
import type {Case} from '../core/case.ts';
import type {History} from '../core/history.ts';
import {unique} from '../core/lists.ts';
import {bareName, nameList} from '../core/names.ts';
import {describeProblem, firstProblems, isError, refuse, unmuted, UserError, type Problem} from '../core/problem.ts';
import {defaultModel, type Settings} from '../core/settings.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {count} from '../core/text.ts';
import type {TrustItem} from '../core/trust.ts';
import {unquotedProblems} from '../diagnose/hook-faults.ts';
import {readAfter} from '../project/cases/formats/history-file.ts';
import {checkFilters, selectCases} from '../project/cases/select-cases.ts';
import {readSettings} from '../project/config.ts';
import {readOthers} from '../project/other-skills.ts';
import {
	findRoot,
	noCasesMessage,
	noSkillsMessage,
	readProject,
	type Project,
	type ProjectOptions,
} from '../project/project.ts';
import {findRenames} from '../stats/renames.ts';
import {agentList} from './agents.ts';
import {tell, type Flags, type Host} from './host.ts';
import {withTrustedYes} from './trust.ts';

export type Opened = {
	readonly project: Project;
	readonly settings: Settings;
	/** A variant, git ref or folder to measure in place of the files. */
	readonly variant?: string;
	/** A folder whose store is used in place of the project's. */
	readonly storeRoot?: string;
	/** The history that goes before every case. */
	readonly after?: History;
	/** Those that `--agents` names. */
	readonly namedAgents?: readonly AgentName[];
	/** What this command alone needs trust for. */
	readonly trustItems?: readonly TrustItem[];
	/** The caller has asked for trust, or has taken out what needs it. */
	readonly isTrustSettled?: boolean;
};

function checkEndpoint({endpoint, model, sandbox}: Settings, flags: Flags): void {
	if (endpoint === undefined) {
		if (flags.ctxLimit !== undefined) throw new UserError('--ctx-limit goes with --endpoint.');
		return;
	}
	// A model in skillwatch.yaml was chosen for the endpoint there, or else for Claude.
	const configured = flags.endpoint === undefined && model !== defaultModel;
	if (flags.model === undefined && flags.models === undefined && !configured)
		throw new UserError("--endpoint needs --model <name>, with one of that server's models.");
	if (sandbox === 'daytona')
		throw new UserError('Daytona runs Claude Code, so it cannot be used with --endpoint. Use --sandbox local.');
	if (flags.context === 'project' || flags.context === 'personal')
		throw new UserError(
			"A local model is shown only the project's skills, so --context cannot be used with --endpoint.",
		);
}

/** `hooks` are further `--hook` values that the command will use. */
export function readOptions(
	flags: Flags,
	hooks: readonly string[] = [],
): {options: ProjectOptions; settings: Settings; agents: readonly AgentName[]} {
	const root = findRoot(typeof flags.C === 'string' ? flags.C : '.', flags.user === true);
	const usual = readSettings(root, flags);
	const agents = agentList.safeParse(flags.agents).data ?? [];
	// An agent that --agents leaves out need not be installed.
	const settings =
		agents[0] && !agents.includes(usual.agent) ? readSettings(root, {...flags, agent: agents[0]}) : usual;
	if (settings.sandbox === 'local' && (flags.sandboxes !== undefined || flags.keepWarm === true))
		throw new UserError('--sandboxes and --keep-warm need --sandbox daytona.');
	if (settings.agent === 'claude') checkEndpoint(settings, flags);
	const {user, hookFiles, cases, skill, plugin} = settings;
	const readsAgentsFolder = [settings.agent, ...agents].some((agent) => agent !== 'claude');
	return {
		agents,
		settings: withTrustedYes(root, settings),
		options: {root, user, hookFiles, cases, skill, plugin, readsAgentsFolder, hooks: [settings.hook, ...hooks]},
	};
}

export function openProject(flags: Flags, hooks?: readonly string[]): Opened {
	const {options, settings, agents} = readOptions(flags, hooks);
	return {
		namedAgents: agents,
		settings,
		project: readProject({...options, others: readOthers(settings.with)}),
		variant: typeof flags.variant === 'string' ? flags.variant : undefined,
	};
}

/** As `openProject`, for the commands that take `--after`. */
export function openWithAfter(flags: Flags, host: Host, hooks?: readonly string[]): Opened {
	const opened = openProject(flags, hooks);
	if (typeof flags.after !== 'string') return opened;
	const {history, problems} = readAfter(flags.after, opened.project.options.root);
	warnOf(problems, opened.settings, host);
	return {...opened, after: history};
}

function warnOf(problems: readonly Problem[], {mute}: Settings, host: Host): void {
	for (const text of firstProblems(unmuted(problems, mute).map(describeProblem))) tell(host, text, 'warning');
}

/** A skill whose file is broken is measured as Claude Code reads it, so that is a warning here and no reason to stop. */
export function warnOfSkills({project, settings}: Opened, host: Host): void {
	const ofCases = new Set(project.caseProblems);
	const faults = project.problems.filter((problem) => problem.severity !== 'note' && !ofCases.has(problem));
	warnOf([...faults, ...unquotedProblems(project.snapshot, project.options.root).filter(isError)], settings, host);
}

export function requireSkills(opened: Opened, host: Host): void {
	const {project} = opened;
	warnOfSkills(opened, host);
	if (project.snapshot.skills.length === 0) throw new UserError(noSkillsMessage(project.options), {code: 'NO_SKILLS'});
}

function noteUnread({project, settings}: Opened, host: Host): void {
	const notes = unmuted(project.caseProblems, settings.mute);
	for (const {id, message} of notes) if (id === 'cases-left-out') tell(host, message, 'status');
	const files = unique(notes.flatMap(({id, file}) => (id === 'unread-case-file' ? [file] : [])));
	if (files.length > 0 && settings.cases.length === 0)
		tell(host, `Prompts in ${nameList(files, 3)} are not read as cases. "skillwatch check" says why.`, 'status');
}

/** The selected cases. A run over cases that may have been misread would give a believable wrong number. */
export function requireCases({project, settings}: Opened, host: Host): Case[] {
	const errors = project.caseProblems.filter(isError);
	if (errors.length > 0) throw refuse(errors);
	warnOf(
		project.caseProblems.filter(({severity}) => severity === 'warning'),
		settings,
		host,
	);
	noteUnread({project, settings}, host);
	if (project.cases.length === 0) throw new UserError(noCasesMessage, {code: 'NO_CASES'});
	const skills = [...project.snapshot.skills, ...(project.options.formerSkills ?? [])];
	checkFilters(project.cases, skills, settings);
	const selected = selectCases(project.cases, skills, settings);
	const filters = {
		'--skill': settings.skill,
		'--tag': settings.tag,
		'--skip-tag': settings.skipTag,
		'--case': settings.case,
	};
	const used = Object.entries(filters).flatMap(([flag, values]) => (values.length > 0 ? [flag] : []));
	const [all, dropped] = [project.cases.length, project.cases.length - selected.length];
	if (dropped > 0)
		tell(host, `The selection (${used.join(', ')}) leaves out ${count(dropped, 'case')} of ${all}.`, 'status');
	// The report of a real run lists these.
	const skipped = settings.dryRun ? selected.filter(({skip}) => skip).length : 0;
	if (skipped > 0)
		tell(host, `${count(skipped, 'case')} of ${selected.length} cannot be run. "skillwatch check" says why.`, 'status');
	return selected;
}

/** As `requireCases`, where a case may also name a skill that only the baseline has. */
export function requireCasesWith(opened: Opened, baseline: Snapshot, host: Host): Case[] {
	const {snapshot, options} = opened.project;
	// A skill under two plugin prefixes would make its bare name ambiguous.
	const moved = [...findRenames(baseline, snapshot)].flatMap(([now, old]) =>
		bareName(now) === bareName(old) ? [old] : [],
	);
	const kept = new Set([...snapshot.skills.map(({name}) => name), ...moved]);
	const formerSkills = baseline.skills.filter(({name}) => !kept.has(name));
	const project = formerSkills.length > 0 ? readProject({...options, formerSkills}) : opened.project;
	return requireCases({...opened, project}, host);
}
