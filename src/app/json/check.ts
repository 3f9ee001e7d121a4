import type {CheckResult} from '../check.ts';
import {schemaVersion, type CheckReport} from './schemas.ts';

export function checkJson(result: CheckResult): CheckReport {
	const {project, arm, probe, agent, processes, statuses, budget, problems, hooks} = result;
	return {
		schemaVersion,
		claudeVersion: agent.version,
		claudePath: agent.path,
		model: probe?.model ?? arm.model,
		endpoint: arm.endpoint,
		billing: arm.provider.billing === 'offline' ? agent.billing : arm.provider.billing,
		gateway: arm.provider.gateway,
		sandbox: agent.sandbox,
		processes,
		budget,
		skills: project.snapshot.skills.map(({name, file, description, kind}, index) => ({
			name,
			path: file,
			description,
			shown: statuses[index]?.shown ?? null,
			status: statuses[index]?.status,
			kind,
		})),
		cases: project.cases.map(({id, prompt, expect, any, forbid, file, line, tags, skip, grading}) => ({
			id,
			prompt,
			expect,
			any,
			forbid,
			file,
			line,
			tags,
			skipped: skip,
			grading,
		})),
		staged: arm.staging.files.map(({path}) => path),
		leftOut: project.leftOut,
		problems,
		hooks: hooks?.runs,
	};
}
