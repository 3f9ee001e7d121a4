import {readdirSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {packageFolder} from '../../platform/folders.ts';
import {isFile} from '../files/disk.ts';
import {claudeHome, type Place} from '../files/links.ts';
import {isUnedited, textOfCopy, withMark} from '../skills/find-skills.ts';
import {applyWrites, planWrite, type Destination, type PlannedWrite} from './write-file.ts';

/** `overwrite` and `keep` are for a file that the user has edited or written, and `update` is for an older version. */
export const skillActions = ['add', 'update', 'overwrite', 'keep', 'unchanged'] as const;

type Action = (typeof skillActions)[number];

/** What installing skillwatch's own skills would do. Nothing happens until `apply`. */
type SkillsChange = Omit<PlannedWrite, 'undo'> & {
	readonly copies: readonly {readonly name: string; readonly destination: Destination; readonly action: Action}[];
};

function actionFor(there: Buffer | undefined, shipped: string, force: boolean): Action {
	if (!there) return 'add';
	if (textOfCopy(there) === withMark(shipped)) return 'unchanged';
	// A copy that was made by hand has no mark.
	if (isUnedited(there) || textOfCopy(there) === shipped) return 'update';
	return force ? 'overwrite' : 'keep';
}

export function planSkills({root, user}: Place, force: boolean): SkillsChange {
	const source = join(packageFolder(), 'extras');
	const folder = join(claudeHome({root, user}), 'skills');
	const copies = readdirSync(source)
		.filter((name) => isFile(join(source, name, 'SKILL.md')))
		.map((name) => {
			const shipped = textOfCopy(readFileSync(join(source, name, 'SKILL.md')));
			const destination = planWrite(root, join(folder, name, 'SKILL.md'), withMark(shipped));
			return {name, destination, action: actionFor(destination.seen, shipped, force)};
		});
	const writes = copies.flatMap(({action, destination}) =>
		action === 'keep' || action === 'unchanged' ? [] : destination,
	);
	return {copies, destinations: writes, apply: () => applyWrites(writes)};
}
