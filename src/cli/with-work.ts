import type {AuthoringContext} from '../authoring/context.ts';
import {UserError} from '../core/problem.ts';
import {defaultWriter} from '../engine/consult.ts';
import {nameResolver} from '../project/cases/resolve-cases.ts';
import type {ExitCode} from './exit-codes.ts';
import type {Flags} from './options.ts';
import {takeShots, withRig} from './measure.ts';
import {openProject, requireCases, requireSkills} from './open-project.ts';

/** Runs a command that works on one skill's cases or description. */
export async function withWork(
	flags: Flags,
	name: string,
	needsCases: boolean,
	job: (work: AuthoringContext) => Promise<ExitCode>,
): Promise<ExitCode> {
	const writer = typeof flags.writerModel === 'string' ? flags.writerModel : defaultWriter;
	const opened = openProject(flags);
	const {project, settings} = opened;
	requireSkills(opened);
	const found = nameResolver(project.snapshot.skills)(name);
	const skill = project.snapshot.skills.find((candidate) => candidate.name === found.name);
	if (!skill || found.fault) throw new UserError(`You named ${found.fault}`);
	const cases = needsCases ? requireCases(opened) : [];
	return withRig(opened, async (rig) => {
		if (needsCases) rig.requireAccount(settings.model);
		const choice = {hook: settings.hook, model: settings.model};
		return job({rig, project, skill, cases, choice, writer, take: (jobs) => takeShots(rig, jobs)});
	});
}
