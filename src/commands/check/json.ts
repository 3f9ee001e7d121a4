import * as z from 'zod';
import {agentNameOf, agentNames, isOtherAgent} from '../../core/agent-names.ts';
import type {Case} from '../../core/case.ts';
import {installErrorOf} from '../../engine/halt.ts';
import {concerns} from '../../project/cases/select-cases.ts';
import {
	billing,
	caseFields,
	expectationFields,
	head,
	hookRuns,
	schemaVersion,
	strings,
} from '../../session/json/schemas.ts';
import {groupSchema} from '../usage/audit.ts';
import type {CheckResult} from './checkup.ts';

const problemSchema = z.object({
	severity: z.enum(['error', 'warning', 'note']),
	file: z.string(),
	line: z.number().optional(),
	message: z.string(),
	id: z.string().optional(),
	skills: z.array(z.string()).optional(),
});
const problems = z.array(problemSchema).readonly();

const agentSchema = z.object({
	agent: z.enum(agentNames),
	agentVersion: z.string().optional(),
	model: z.string().optional(),
	error: z.string().optional(),
	skills: z.array(
		z.object({name: z.string(), status: z.enum(['full', 'cut', 'name-only', 'dropped']), why: z.string().optional()}),
	),
	problems,
});

export const checkReportSchema = z.object({
	...head,
	agent: z.string(),
	agentVersion: z.string(),
	agentPath: z.string(),
	claudePath: z.string(),
	model: z.string(),
	endpoint: z.string().optional(),
	billing,
	gateway: z.string().optional(),
	sandbox: z.string(),
	processes: z.string(),
	passed: z.boolean().optional(),
	muted: z.number().optional(),
	defaultModel: z.string().optional(),
	budget: z
		.object({
			used: z.number(),
			own: z.number(),
			asked: z.number().optional(),
			limit: z.number().optional(),
			unsent: strings.optional(),
			fraction: z.number().optional(),
		})
		.optional(),
	/** With `--user`. */
	installed: z.array(groupSchema).readonly().optional(),
	actions: strings.optional(),
	skills: z.array(
		z.object({
			name: z.string(),
			path: z.string(),
			description: z.string(),
			shown: z.string().nullable(),
			status: z.enum(['full', 'escaped', 'altered', 'cut', 'name-only', 'hidden', 'missing']).optional(),
			kind: z.enum(['skill', 'command']),
			usable: z.boolean().optional(),
		}),
	),
	cases: z.array(
		z.object({
			...caseFields,
			...expectationFields,
			file: z.string(),
			line: z.number().optional(),
			skipped: z.string().optional(),
			grading: z.record(z.string(), z.unknown()).optional(),
		}),
	),
	staged: strings,
	leftOut: z.array(z.object({path: z.string(), why: z.string()})).readonly(),
	problems,
	/** With `--agents`. The other fields are then of the first that could be checked. */
	agents: z.array(agentSchema).optional(),
	hooks: hookRuns.optional(),
});

export type AgentReport = z.infer<typeof agentSchema>;
export type CheckReport = z.infer<typeof checkReportSchema>;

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
