import {readdirSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {claudeFolder, packageFolder} from '../../platform/folders.ts';
import {isFile} from '../files/disk.ts';
import type {Place} from '../files/links.ts';
import {isUnedited, textOfCopy, withMark} from '../skills/find-skills.ts';
import {findDestination, readIfThere, replaceFile, requireUnmoved, type Destination} from './write-file.ts';

/** `overwrite` and `keep` are for a file that the user has edited or written, and `update` is for an older version. */
export const skillActions = ['add', 'update', 'overwrite', 'keep', 'unchanged'] as const;

export type SkillCopy = {
	readonly name: string;
	readonly destination: Destination;
	readonly action: (typeof skillActions)[number];
};

/** What installing skillwatch's own skills would do. Nothing happens until `apply`. */
export type SkillsChange = {
	readonly copies: readonly SkillCopy[];
	readonly destinations: readonly Destination[];
	readonly apply: () => void;
};

function actionFor(there: Buffer | undefined, shipped: string, force: boolean): SkillCopy['action'] {
	if (!there) return 'add';
	if (textOfCopy(there) === withMark(shipped)) return 'unchanged';
	// A copy that was made by hand has no mark.
	if (isUnedited(there) || textOfCopy(there) === shipped) return 'update';
	return force ? 'overwrite' : 'keep';
}

export function planSkills({root, user}: Place, force: boolean): SkillsChange {
	const source = join(packageFolder(), 'extras');
	const folder = join(user ? claudeFolder() : join(root, '.claude'), 'skills');
	const copies = readdirSync(source)
		.filter((name) => isFile(join(source, name, 'SKILL.md')))
		.map((name) => {
			const shipped = textOfCopy(readFileSync(join(source, name, 'SKILL.md')));
			const destination = findDestination(root, join(folder, name, 'SKILL.md'));
			const there = readIfThere(destination.path);
			return {name, destination, there, content: withMark(shipped), action: actionFor(there, shipped, force)};
		});
	const writes = copies.filter(({action}) => action !== 'keep' && action !== 'unchanged');
	const destinations = writes.map(({destination}) => destination);
	return {
		copies,
		destinations,
		apply() {
			requireUnmoved(destinations);
			for (const {destination, there, content} of writes) replaceFile(destination.path, there, content);
		},
	};
}
