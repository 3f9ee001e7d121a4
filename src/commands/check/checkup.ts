import {posix} from 'node:path';
import type {AgentFacts} from '../../agents/agent.ts';
import {helloCommands, supports} from '../../core/agent-names.ts';
import type {Arm} from '../../core/arm.ts';
import type {Case} from '../../core/case.ts';
import {problemKinds, type ProblemId} from '../../core/problem-kinds.ts';
import {isError, unmuted, type Problem} from '../../core/problem.ts';
import type {HookRun} from '../../core/shot.ts';
import type {Skill} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import {hookFaults} from '../../diagnose/hook-faults.ts';
import {budgetOf, type ListingBudget} from '../../diagnose/listing-budget.ts';
import {listingProblems, listingStatusOf, type ListingStatus} from '../../diagnose/listing-status.ts';
import {installErrorOf} from '../../engine/halt.ts';
import type {Observed} from '../../engine/results.ts';
import {concerns, selectSkills} from '../../project/cases/select-cases.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import {noSkillsMessage, type Project} from '../../project/project.ts';
import type {Session} from '../../session/session.ts';
import type {Audit} from '../usage/audit.ts';
import {coverageProblems, gradedCaseProblems} from './graded-cases.ts';
import {shadowProblems, unreachableProblems} from './unreachable-files.ts';
import {keyProblems, validateSkill} from './validate-skill.ts';

const severities = ['error', 'warning', 'note'];
const kinds: readonly string[] = Object.keys(problemKinds);

function bySeriousness(a: Problem, b: Problem): number {
	return severities.indexOf(a.severity) - severities.indexOf(b.severity) || kinds.indexOf(a.id) - kinds.indexOf(b.id);
}

function folderOf({file, kind}: Skill): string {
	return kind === 'skill' ? `${posix.dirname(file)}/` : file;
}

/** Leaves out the problems that belong only to other skills or their cases. One of the whole project stays. */
function problemsOfSkills(problems: Problem[], {snapshot, cases}: Project, chosen: readonly Skill[]): Problem[] {
	const isChosen = (name: string): boolean => chosen.some((skill) => skill.name === name);
	return problems.filter(({id, file, line, skills}) => {
		// The project's own "skill" setting must not hide these.
		if (id === 'needs-trust') return true;
		if (skills) return skills.some(isChosen);
		const owners = snapshot.skills.filter((skill) => file.startsWith(folderOf(skill)));
		if (owners.length > 0) return owners.some(({name}) => isChosen(name));
		const there = cases.filter((item) => item.file === file && item.line === line);
		return there.length === 0 || there.some((item) => chosen.some(({name}) => concerns(item, name)));
	});
}

export type CheckResult = Observed & {
	readonly project: Project;
	/** Those that `--skill` names, or else all. */
	readonly skills: readonly Skill[];
	/** Empty when the listing could not be read. */
	readonly statuses: readonly ListingStatus[];
	readonly budget?: ListingBudget;
	/** The skills that the user's sessions have only ever called by slash. It is looked up only for a full listing. */
	readonly slashOnly?: readonly string[];
	/** The most serious first. */
	readonly problems: readonly Problem[];
	/** How many more are of a kind that `mute` names. */
	readonly muted: number;
	readonly audit?: Audit;
	readonly agent: AgentFacts;
	/** How the arm gets its processes. */
	readonly processes: string;
	/** The model of the user's own sessions, if it was asked for. */
	readonly defaultModel?: string;
	readonly hooks?: {readonly prompt: string; readonly runs: readonly HookRun[]};
};

// Someone who installs one plugin of a marketplace has the listing's budget for that one alone.
function manyPluginsProblems({snapshot, options}: Project, statuses: readonly ListingStatus[]): Problem[] {
	const skills = statuses
		.filter(({status, skill}) => status === 'name-only' && skill.name.includes(':'))
		.map(({skill}) => skill.name);
	if (snapshot.plugins.length < 2 || skills.length === 0 || options.plugin?.length) return [];
	const message = `all ${snapshot.plugins.length} plugins together leave ${count(skills.length, 'skill')} with only a name, so shots get only their case's plugin. To check what the user of one gets, add --plugin <name>, such as --plugin ${skills[0]?.split(':', 1)[0]}.`;
	return [{id: 'many-plugins', severity: 'warning', file: '.', message, skills}];
}

// Where both find a skill missing, the install test knows better only if it has found the cause in another file.
function loadingProblems({snapshot, problems}: Project, {probe, installProblems}: Observed): Problem[] {
	const ofListing = probe ? listingProblems(snapshot, probe.listing, problems) : [];
	const isMissing = ({id}: Problem): boolean => id === 'skill-not-listed';
	const missing = ofListing.filter(isMissing).map(({file}) => file);
	const installed = installProblems
		.filter((problem) => !isMissing(problem) || !missing.includes(problem.file))
		.map(({lacks: _lacks, ...problem}) => problem);
	const explained = [
		...snapshot.skills.filter(({name}) => installErrorOf(installed, name)),
		...installed.filter(({id}) => id === 'agent-drops-skill'),
	].map(({file}) => file);
	return [...installed, ...ofListing.filter((problem) => !explained.includes(problem.file))];
}

export function setupError(message: string, id: ProblemId = 'setup'): Problem {
	return {id, severity: 'error', file: '.', message};
}

function notRunNotes({file, line}: Case, skip: string | undefined): Problem[] {
	return skip ? [{id: 'case-not-run', severity: 'note', file, line, message: `not run: ${skip}`}] : [];
}

function claudeFileProblems(project: Project, skills: readonly Skill[], statuses: ListingStatus[]): Problem[] {
	const {snapshot, options} = project;
	const ofKeys = skills.flatMap((skill) => keyProblems(snapshot, skill));
	return [
		...hookFaults(snapshot, options.root),
		...ofKeys,
		...manyPluginsProblems(project, statuses),
		...shadowProblems(project),
	];
}

/** All that can be found out for free, once the arm's probe has settled. `tested` are problems that free tests have found. */
export function checkArm(session: Session, project: Project, arm: Arm, tested: readonly Problem[] = []): CheckResult {
	const {settings, results, agents} = session;
	const observed = results.observe(arm);
	const {probe, probeFailure} = observed;
	const readsClaudeFiles = supports(arm.agent, 'claudeFiles');
	const {snapshot} = project;
	const statuses = probe ? snapshot.skills.map((skill) => listingStatusOf(skill, probe.listing)) : [];
	const skills = settings.skill.length > 0 ? selectSkills(snapshot.skills, settings.skill) : snapshot.skills;
	const loading = loadingProblems(project, observed);
	const unread = `The listing could not be read: ${probeFailure}. Check that "${helloCommands[arm.agent]}" works.`;
	const all: Problem[] = [
		...(snapshot.skills.length === 0 ? [setupError(noSkillsMessage(project.options), 'no-skills')] : []),
		...(probeFailure ? [setupError(unread)] : []),
		...tested.filter(
			({id, file}) => id !== 'replaces-built-in' || !loading.some((other) => other.file === file && isError(other)),
		),
		...project.cases.flatMap((item) => notRunNotes(item, item.skip ? undefined : results.skipOf(arm, item))),
		...project.problems,
		...loading,
		...unreachableProblems(project),
		...(readsClaudeFiles ? claudeFileProblems(project, skills, statuses) : []),
		...(rulesOf(snapshot, project.options.root)?.problems ?? []),
		...skills
			.filter(({kind}) => kind === 'skill')
			.flatMap((skill) => validateSkill(skill, snapshot.files, project.options.root)),
		...gradedCaseProblems(project, {modelIsSet: settings.modelChosen}),
		...coverageProblems(project, probe?.listing),
		...project.cases
			.filter(({skip}) => !project.caseProblems.some(({message}) => message === skip))
			.flatMap((item) => notRunNotes(item, item.skip)),
	];
	const relevant = skills === snapshot.skills ? all : problemsOfSkills(all, project, skills);
	const problems = unmuted(relevant, settings.mute).sort(bySeriousness);
	return {
		...observed,
		project,
		skills,
		statuses: statuses.filter(({skill}) => skills.includes(skill)),
		budget: budgetOf(project, observed),
		problems,
		muted: relevant.length - problems.length,
		agent: agents.get(arm.agent === 'openai-compatible' && session.claude ? 'claude-code' : arm.agent).facts,
		processes: agents.get(arm.agent).describeProcesses(arm),
	};
}
