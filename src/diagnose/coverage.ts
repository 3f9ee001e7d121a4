import {join} from 'node:path';
import {wantedSkills} from '../core/case.ts';
import {bareName} from '../core/names.ts';
import type {Problem} from '../core/problem.ts';
import {isFile} from '../project/files/disk.ts';
import {claudeFolder, realPath} from '../platform/folders.ts';
import {noCasesMessage, type Project} from '../project/project.ts';

/** A skill with no positive case is never measured, and one with no negative could fire on everything unnoticed. */
export function coverageProblems({snapshot, cases}: Project): Problem[] {
	if (cases.length === 0) return [{severity: 'warning', file: 'cases', message: noCasesMessage}];
	const run = cases.filter(({skip}) => !skip);
	const wanted = new Set(run.flatMap(wantedSkills));
	const forbidden = new Set([...new Set(run.map(({forbid}) => forbid))].flat());
	return snapshot.skills
		.filter(({kind, hidden}) => kind === 'skill' && !hidden)
		.flatMap(({name, file}): Problem[] => [
			...(wanted.has(name)
				? []
				: [{severity: 'warning' as const, file, message: `has no positive case. Add one with "expect: ${name}".`}]),
			...(forbidden.has(name)
				? []
				: [
						{
							severity: 'warning' as const,
							file,
							message: `has no negative case. Add a near miss with "expect: none" or "forbid: ${name}".`,
						},
					]),
		]);
}

/** In a real session a personal skill beats the project's of the same name, whatever is measured here. */
export function shadowProblems({snapshot, options}: Project): Problem[] {
	if (options.user) return [];
	return snapshot.skills.flatMap(({name, file}): Problem[] => {
		const personal = join(claudeFolder(), 'skills', bareName(name), 'SKILL.md');
		if (!isFile(personal) || realPath(personal) === realPath(join(options.root, file))) return [];
		const effect = name.includes(':')
			? `is listed beside your personal skill ${personal}`
			: `is shadowed by your personal skill ${personal}`;
		return [
			{
				severity: 'warning',
				file,
				message: `${effect} in your own sessions. This file is the one measured. Remove or rename one of the two.`,
			},
		];
	});
}
