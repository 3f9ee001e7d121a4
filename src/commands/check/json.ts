import {agentNameOf, isOtherAgent} from '../../core/agent-names.ts';
import {installErrorOf} from '../../engine/unusable.ts';
import {concerns} from '../../project/cases/select-cases.ts';
import type {AgentCheck} from '../../app/check-agents.ts';
import type {CheckResult} from '../../app/check-arm.ts';
import {hasPassed, haveAllPassed} from './check.ts';
import type {CheckReport} from '../../app/json/check-schema.ts';
import {schemaVersion} from '../../app/json/schemas.ts';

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
