import {posix} from 'node:path';
import type {Problem} from '../core/problem.ts';
import {problemKinds} from '../core/problem-kinds.ts';
import type {Skill} from '../core/snapshot.ts';
import {concerns} from '../project/cases/select-cases.ts';
import type {Project} from '../project/project.ts';

const severities = ['error', 'warning', 'note'];
const kinds: readonly string[] = Object.keys(problemKinds);

export function bySeriousness(a: Problem, b: Problem): number {
	return severities.indexOf(a.severity) - severities.indexOf(b.severity) || kinds.indexOf(a.id) - kinds.indexOf(b.id);
}

function folderOf({file, kind}: Skill): string {
	return kind === 'skill' ? `${posix.dirname(file)}/` : file;
}

/** Leaves out the problems that belong only to other skills or their cases. One of the whole project stays. */
export function problemsOfSkills(
	problems: readonly Problem[],
	{snapshot, cases}: Project,
	chosen: readonly Skill[],
): Problem[] {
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
