import * as z from 'zod';
import {agentNameOf, isOtherAgent} from '../../core/agent-names.ts';
import {installErrorOf} from '../../engine/halt.ts';
import {concerns} from '../../project/cases/select-cases.ts';
import {billing, head, hookRuns, schemaVersion, strings} from '../../session/json/schemas.ts';
import type {AgentCheck} from './agents.ts';
import {hasPassed, haveAllPassed} from './check.ts';
import type {CheckResult} from './checkup.ts';

const problems = z
	.array(
		z.object({
			severity: z.enum(['error', 'warning', 'note']),
			file: z.string(),
			line: z.number().optional(),
			message: z.string(),
			id: z.string().optional(),
			skills: z.array(z.string()).optional(),
		}),
	)
	.readonly();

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
	budget: z.object({used: z.number(), own: z.number(), limit: z.number().optional()}).optional(),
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
			id: z.string(),
			prompt: z.string(),
			expect: strings,
			any: strings,
			forbid: strings,
			file: z.string(),
			line: z.number().optional(),
			tags: strings,
			skipped: z.string().optional(),
			guessed: z.string().optional(),
			grading: z.record(z.string(), z.unknown()).optional(),
		}),
	),
	staged: strings,
	leftOut: z.array(z.object({path: z.string(), why: z.string()})).readonly(),
	problems,
	/** With `--agents`. The other fields are then of the first that could be checked. */
	agents: z
		.array(
			z.object({
				agent: z.string(),
				agentVersion: z.string().optional(),
				model: z.string().optional(),
				error: z.string().optional(),
				skills: z.array(
					z.object({
						name: z.string(),
						status: z.enum(['full', 'cut', 'name-only', 'dropped']),
						why: z.string().optional(),
					}),
				),
				problems,
			}),
		)
		.optional(),
	hooks: hookRuns.optional(),
});

export type CheckReport = z.infer<typeof checkReportSchema>;

export function checkJson(result: CheckResult, strict: boolean): CheckReport {
	const {project, arm, probe, agent, processes, statuses, budget, problems, hooks, skills} = result;
	const isNarrowed = skills.length < project.snapshot.skills.length;
	const cases = project.cases.filter((item) => !isNarrowed || skills.some(({name}) => concerns(item, name)));
	return {
		schemaVersion,
		passed: hasPassed(result, strict),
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
		skills: skills.map(({name, file, description, kind}, index) => ({
			name,
			path: file,
			description,
			shown: statuses[index]?.shown ?? null,
			status: statuses[index]?.status,
			kind,
			usable: statuses[index]?.status !== 'missing' && !installErrorOf(result.installProblems, name),
		})),
		cases: cases.map(({id, prompt, expect, any, forbid, file, line, tags, skip, guessed, grading}) => ({
			id,
			prompt,
			expect,
			any,
			forbid,
			file,
			line,
			tags,
			skipped: skip,
			guessed,
			grading,
		})),
		staged: arm.staging.files.map(({path}) => path),
		leftOut: project.leftOut,
		problems,
		muted: result.muted,
		hooks: hooks?.runs,
	};
}

/** The report of the first agent that could be checked, with the table of all. */
export function agentsJson(
	{first, all}: {first: CheckResult; all: readonly AgentCheck[]},
	strict: boolean,
): CheckReport {
	const agents = all.map((one) =>
		'error' in one
			? {...one, skills: [], problems: []}
			: {
					agent: one.agent,
					agentVersion: one.result.agent.version,
					model: one.result.model,
					skills: one.skills.map(({skill, status, why}) => ({name: skill.name, status, why})),
					problems: one.result.problems,
				},
	);
	return {...checkJson(first, strict), passed: haveAllPassed(all, strict), agents};
}
