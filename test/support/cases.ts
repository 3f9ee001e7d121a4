import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {onTestFinished, vi} from 'vitest';
import {describeProblem} from '../../src/core/problem.ts';
import {readProject, type Project} from '../../src/project/project.ts';
import {makeScratch, skill, type Files} from './scratch.ts';

export const twoSkills: Files = {
	'skills/pdf/SKILL.md': skill('Edit PDFs'),
	'skills/docx/SKILL.md': skill('Edit Word files'),
};

/** Reads a new project in this process, with an empty home. `cases` and `chosen` are --cases and --skill. */
export function readFrom(files: Files, cases: readonly string[] = [], chosen: readonly string[] = []): Project {
	const {project: root, home} = makeScratch(files);
	vi.stubEnv('HOME', home);
	vi.stubEnv('CLAUDE_CONFIG_DIR', join(home, '.claude'));
	onTestFinished(() => void vi.unstubAllEnvs());
	for (const [name, content] of Object.entries(files)) {
		if (!Buffer.isBuffer(content)) continue;
		writeFileSync(join(root, name), content);
	}
	return readProject({
		root,
		user: false,
		hooks: [],
		hookFiles: [],
		cases: cases.map((name) => join(root, name)),
		skill: chosen,
	});
}

/** A case a line: its prompt, then +expected, ?any and -forbidden skills. */
export function outline({cases}: Project): string[] {
	return cases.map(({prompt, expect, any, forbid}) =>
		[
			prompt,
			...expect.map((name) => `+${name}`),
			...any.map((name) => `?${name}`),
			...forbid.map((name) => `-${name}`).sort(),
		].join(' '),
	);
}

export function complaints({caseProblems}: Project): string {
	return caseProblems.map((problem) => `${problem.severity} ${describeProblem(problem)}`).join('\n');
}
