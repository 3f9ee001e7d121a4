import {resolve} from 'node:path';
import {UserError} from '../../core/problem.ts';
import type {Skill, Snapshot} from '../../core/snapshot.ts';
import {readProject, type Project} from '../project.ts';
import {withDescription} from './write-description.ts';
import {replaceFile} from './write-file.ts';

/** The project with one description changed in memory only. */
export type Scratch = {
	readonly snapshot: Snapshot;
	readonly file: string;
	readonly description: string;
	/** Writes the description, unless the file has changed since. */
	readonly apply: () => void;
};

export function scratchOf(project: Project, skill: Skill, description: string): Scratch {
	const path = resolve(project.options.root, skill.file);
	const seen = project.snapshot.files.find((file) => file.path === skill.staged)?.content;
	if (!seen) throw new UserError(`${skill.file} is gone.`, {code: 'NOT_FOUND'});
	const content = withDescription(seen, description, skill.file);
	const {snapshot} = readProject(project.options, project.memory, new Map([[path, content]]));
	return {snapshot, file: skill.file, description, apply: () => replaceFile(path, seen, content)};
}
