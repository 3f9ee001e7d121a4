import {agentNameOf, isOtherAgent, type AgentName} from '../../core/agent-names.ts';
import type {Provider} from '../../core/arm.ts';
import type {Case, Expectation} from '../../core/case.ts';
import type {Problem} from '../../core/problem.ts';
import type {HookRun} from '../../core/shot.ts';
import type {Skill} from '../../core/snapshot.ts';
import type {ListingStatus} from '../../diagnose/listing-status.ts';
import {installErrorOf} from '../../engine/halt.ts';
import {concerns} from '../../project/cases/select-cases.ts';
import type {Project} from '../../project/project.ts';
import {schemaVersion, type CaseHead, type ReportHead} from '../../session/json/schemas.ts';
import type {Audit} from '../usage/audit.ts';
import type {CheckResult} from './checkup.ts';

/** How one agent lists each skill, or why it could not be checked. */
export type AgentReport = {
	agent: AgentName;
	agentVersion?: string;
	model?: string;
	error?: string;
	skills: {name: string; status: 'full' | 'cut' | 'name-only' | 'dropped'; why?: string}[];
	problems: readonly Problem[];
};

type SkillReport = Pick<Skill, 'name' | 'description' | 'kind'> &
	Pick<ListingStatus, 'shown'> & {path: string; status?: ListingStatus['status']; usable: boolean};

export type CheckReport = ReportHead &
	Pick<CheckResult, 'processes' | 'defaultModel' | 'budget' | 'problems' | 'muted'> &
	Pick<Provider, 'agentVersion' | 'billing' | 'gateway'> & {
		passed: boolean;
		agent: string;
		agentPath: string;
		claudePath: string;
		model: string;
		endpoint?: string;
		sandbox: string;
		/** With `--user`. */
		installed?: Audit['groups'];
		actions?: Audit['actions'];
		skills: SkillReport[];
		cases: (CaseHead & Expectation & Pick<Case, 'file' | 'line' | 'grading'> & {skipped?: string})[];
		staged: readonly string[];
		leftOut: Project['leftOut'];
		/** With `--agents`. The other fields are then of the first that could be checked. */
		agents?: AgentReport[];
		hooks?: readonly HookRun[];
	};

function caseJson(item: Case): CheckReport['cases'][number] {
	const {id, prompt, expect, any, forbid, file, line, tags, skip, guessed, grading} = item;
	return {id, prompt, expect, any, forbid, file, line, tags, skipped: skip, guessed, grading};
}

export function checkJson(result: CheckResult, passed: boolean): CheckReport {
	const {project, arm, probe, agent, processes, statuses, budget, problems, hooks, skills} = result;
	const isNarrowed = skills.length < project.snapshot.skills.length;
	const cases = project.cases.filter((item) => !isNarrowed || skills.some(({name}) => concerns(item, name)));
	return {
		schemaVersion,
		passed,
		agent: agentNameOf(arm.agent),
		agentVersion: arm.provider.agentVersion,
		agentPath: agent.path,
		claudeVersion: isOtherAgent(arm.agent) ? 'none' : agent.version,
		claudePath: isOtherAgent(arm.agent) ? '' : agent.path,
		model: probe?.model ?? arm.model,
		defaultModel: result.defaultModel,
		endpoint: arm.endpoint,
		billing: arm.provider.billing === 'offline' ? agent.billing : arm.provider.billing,
		gateway: arm.provider.gateway,
		sandbox: agent.sandbox,
		processes,
		budget,
		installed: result.audit?.groups,
		actions: result.audit?.actions,
		skills: skills.map(({name, file, description, kind}, index) => ({
			name,
			path: file,
			description,
			shown: statuses[index]?.shown ?? null,
			status: statuses[index]?.status,
			kind,
			usable: statuses[index]?.status !== 'missing' && !installErrorOf(result.installProblems, name),
		})),
		cases: cases.map(caseJson),
		staged: arm.staging.files.map(({path}) => path),
		leftOut: project.leftOut,
		problems,
		muted: result.muted,
		hooks: hooks?.runs,
	};
}
