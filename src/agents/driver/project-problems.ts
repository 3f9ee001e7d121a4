import {dirname, join, posix, resolve} from 'node:path';
import {agentIdOf, agentTitles, type AgentId, type AgentName} from '../../core/agent-names.ts';
import type {ArmSpec} from '../../core/arm.ts';
import type {InstallProblem} from '../../core/install.ts';
import {groupBy} from '../../core/lists.ts';
import {bareName, nameList} from '../../core/names.ts';
import {UserError, type Problem} from '../../core/problem.ts';
import type {Settings} from '../../core/settings.ts';
import type {Skill, Snapshot} from '../../core/snapshot.ts';
import {count, quoteForShell} from '../../core/text.ts';
import {realPath} from '../../platform/folders.ts';
import {Disk} from '../../project/files/disk.ts';
import {skillsIn} from '../../project/skills/find-skills.ts';
import type {Driver, Installed} from './driver.ts';
import type {Recording} from './recorder.ts';
import {skillsFolder} from './stage.ts';

// What is wrong with the user's project for another agent than Claude Code.
/** The skills that the agent does not list even where it looks for them. */
function droppedProblems({id}: Driver, {skills}: Snapshot, {dropped, causes}: Recording): InstallProblem[] {
	return skills.flatMap(({name, kind, file}): InstallProblem[] => {
		if (kind === 'skill' && !dropped.includes(name)) return [];
		const cause = kind === 'skill' ? causes.get(name) : 'it is a command of Claude Code, and no skill';
		const severity = kind === 'skill' ? 'error' : 'note';
		const message = `${agentTitles[id]} does not list it: ${cause}.`;
		return [{id: 'agent-drops-skill', severity, file, skills: [name], message}];
	});
}

function placeProblems({id, skillFolders, findsNested}: Driver, root: string, skills: readonly Skill[]): Problem[] {
	const disk = new Disk(root);
	const found = new Set(skillFolders.flatMap((folder) => skillsIn(disk, join(root, folder))).map(realPath));
	const isFound = ({file}: Skill): boolean =>
		found.has(realPath(dirname(resolve(root, file)))) ||
		(findsNested && skillFolders.some((folder) => file.startsWith(`${folder}/`)));
	const byFolder = groupBy(
		skills.filter((skill) => !isFound(skill)),
		({file}) => [posix.dirname(posix.dirname(file))],
	);
	return [...byFolder].map(([folder, own]) => {
		const target = posix.relative(skillsFolder, posix.dirname(own[0]?.file ?? ''));
		const link = `mkdir -p ${skillsFolder} && ln -s ${quoteForShell(target)} ${skillsFolder}/`;
		const names = own.map(({name}) => bareName(name));
		return {
			id: 'agent-folder',
			severity: 'warning',
			file: folder,
			skills: own.map(({name}) => name),
			message: `${agentTitles[id]} does not look here, so a session in this project lacks ${count(own.length, 'skill')} (${nameList(names, 3)}). They are measured as if they were in ${skillsFolder}. Link each, as in: ${link}`,
		};
	});
}

function fieldProblems({id}: Driver, skills: readonly Skill[]): Problem[] {
	const title = agentTitles[id];
	return skills.flatMap(({name, file, whenToUse, hidden}) =>
		[
			whenToUse !== undefined &&
				`${title} does not send when_to_use to the model. Put what matters in the description.`,
			hidden !== undefined && `Claude Code does not list it, because ${hidden}. That does not keep it from ${title}.`,
		]
			.filter((message) => message !== false)
			.map((message): Problem => ({id: 'agent-ignores-field', severity: 'note', file, skills: [name], message})),
	);
}

export function projectProblems(
	{driver, root, setup}: Installed,
	snapshot: Snapshot,
	recording?: Recording,
): InstallProblem[] {
	const skills = snapshot.skills.filter(({kind}) => kind === 'skill');
	return [
		...(recording ? droppedProblems(driver, snapshot, recording) : []),
		...placeProblems(driver, root, skills),
		...fieldProblems(driver, skills),
		...setup.personal.map((message): Problem => ({id: 'agent-personal', severity: 'note', file: '.', message})),
	];
}

/** `features` is a plural, such as "Graded evals". */
export function unsupported(features: string, agent: AgentId | AgentName): UserError {
	return new UserError(
		`${features} are not supported with ${agentTitles[agentIdOf(agent)]}. They need --agent claude.`,
	);
}

/** Refuses, by name, what only Claude Code supports. The project's own hooks are left out, and the arm's label says so. */
export function requireSupported(
	agent: AgentId,
	{sandbox, context, endpoint}: Settings,
	{hook, turns, task}: Pick<ArmSpec, 'hook' | 'turns' | 'task'>,
): void {
	const refused = [
		task !== undefined && 'Graded evals',
		hook !== 'project' && hook !== 'none' && `Hooks ("${hook}")`,
		turns > 1 && `Shots of several turns (${turns})`,
		sandbox === 'daytona' && 'Daytona sandboxes',
		context !== 'clean' && context !== 'default' && `Contexts (--context ${context})`,
		endpoint !== undefined && 'Endpoints (--endpoint)',
	].find(Boolean);
	if (refused) throw unsupported(refused, agent);
}
