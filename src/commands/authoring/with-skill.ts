import type {AuthoringContext} from '../../authoring/context.ts';
import {UserError} from '../../core/problem.ts';
import {defaultWriter} from '../../engine/consult.ts';
import type {Flags, Host} from '../../app/host.ts';
import {openProject, requireCases, requireSkills} from '../../app/open-project.ts';
import {endIfDryRun, withSession} from '../../app/with-session.ts';
import {nameResolver} from '../../project/cases/skill-names.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {writerOptions} from './command.ts';

/** Runs a job on one skill's cases or description. It calls `endDryRun` before it prints or writes its result. */
export function withSkill<Result>(
	flags: Flags,
	host: Host,
	{name, needsCases}: {name: string; needsCases: boolean},
	job: (context: AuthoringContext, endDryRun: () => void) => Promise<Result>,
): Promise<Result> {
	const writer = parseFlags(writerOptions, flags).writerModel ?? defaultWriter;
	const opened = openProject(flags);
	const {project, settings} = opened;
	requireSkills(opened, host);
	const found = nameResolver(project.snapshot.skills)(name);
	const skill = project.snapshot.skills.find((candidate) => candidate.name === found.name);
	if (!skill || found.fault) throw new UserError(`You named ${found.fault}`, {code: 'NOT_FOUND'});
	const cases = needsCases ? requireCases(opened, host) : [];
	return withSession(opened, host, async (session, measurer) => {
		await session.agents.addWriter();
		session.follow(project);
		if (needsCases) session.requireUsable(settings.model);
		const choice = {hook: settings.hook, model: settings.model};
		return job({measurer, project, skill, cases, choice, writer}, () => endIfDryRun(session));
	});
}
