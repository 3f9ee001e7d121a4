import {join, resolve} from 'node:path';
import {wantedSkills} from '../core/case.ts';
import type {Listing} from '../core/listing.ts';
import {bareName} from '../core/names.ts';
import type {Problem} from '../core/problem.ts';
import type {ProblemId} from '../core/problem-kinds.ts';
import {isFromParent} from '../core/snapshot.ts';
import {isFile} from '../project/files/disk.ts';
import {hasMark} from '../project/skills/install-mark.ts';
import {claudeFolder, realPath} from '../platform/folders.ts';
import {noCasesMessage, type Project} from '../project/project.ts';
import {isListed} from '../project/skills/skill-file.ts';

/** A skill with no positive case is never measured, and one with no negative could fire on everything unnoticed. */
export function coverageProblems({snapshot, cases}: Project, listing: Listing | undefined): Problem[] {
	if (cases.length === 0) return [{id: 'no-cases', severity: 'warning', file: 'cases', message: noCasesMessage}];
	const run = cases.filter(({skip}) => !skip);
	const wanted = new Set(run.flatMap(wantedSkills));
	const forbidden = new Set([...new Set(run.map(({forbid}) => forbid))].flat());
	// The user need not write cases for the skills that skillwatch installs.
	const installed = new Set(
		snapshot.files.filter(({role, content}) => role === 'skill' && hasMark(content)).map(({path}) => path),
	);
	const own = snapshot.skills.filter(
		(skill) =>
			skill.kind === 'skill' && !isFromParent(skill.staged) && !installed.has(skill.staged) && isListed(skill, listing),
	);
	const lacking = (id: ProblemId, has: ReadonlySet<string>, advise: (name: string) => string): Problem[] =>
		own
			.filter(({name}) => !has.has(name))
			.map(({name, file}) => ({id, severity: 'warning', file, message: advise(name)}));
	return [
		...lacking('no-positive-case', wanted, (name) => `has no positive case. Add one with "expect: ${name}".`),
		...lacking(
			'no-negative-case',
			forbidden,
			(name) => `has no negative case. Add a near miss with "expect: none" or "forbid: ${name}".`,
		),
	];
}

/** In a real session a personal skill beats the project's of the same name, whatever is measured here. */
export function shadowProblems({snapshot, options}: Project): Problem[] {
	if (options.user) return [];
	return snapshot.skills.flatMap(({name, file}): Problem[] => {
		const personal = join(claudeFolder(), 'skills', bareName(name), 'SKILL.md');
		if (!isFile(personal) || realPath(personal) === realPath(resolve(options.root, file))) return [];
		const effect = name.includes(':')
			? `is listed beside your personal skill ${personal}`
			: `is shadowed by your personal skill ${personal}`;
		return [
			{
				id: 'personal-skill',
				severity: 'warning',
				file,
				message: `${effect} in your own sessions. This file is the one measured. Remove or rename one of the two.`,
			},
		];
	});
}
