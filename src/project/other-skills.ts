import {posix} from 'node:path';
import {notFound, UserError} from '../core/problem.ts';
import {type Snapshot, type SnapshotFile, sealSnapshot, emptySnapshot, isFromParent} from '../core/snapshot.ts';
import {realPath} from '../platform/folders.ts';
import {isFolder} from './files/disk.ts';
import {readProject} from './project.ts';

/** The skills and plugins of a snapshot, without its settings, instructions and servers. */
function installedPart({skills, files, plugins}: Snapshot): Snapshot {
	const isInstalled = ({path, role}: SnapshotFile): boolean =>
		/^(?:plugins|skills|commands)\//.test(path) && role !== 'servers';
	return sealSnapshot({
		...emptySnapshot,
		plugins,
		skills: skills.filter(({staged}) => !isFromParent(staged)),
		files: files.filter(isInstalled),
	});
}

/** The variant with other people's skills beside it. A plugin or a skill that it has itself is not added. */
export function withOthers(variant: Snapshot, others: Snapshot | undefined): Snapshot {
	if (!others) return variant;
	const placeOf = (path: string): string => path.split(posix.sep, 2).join('/');
	const taken = new Set(variant.files.map(({path}) => placeOf(path)));
	const isNew = (path: string): boolean => !taken.has(placeOf(path));
	return sealSnapshot({
		...variant,
		skills: [...variant.skills, ...others.skills.filter(({staged}) => isNew(staged))],
		files: [...variant.files, ...others.files.filter(({path}) => isNew(path))],
		plugins: [...variant.plugins, ...others.plugins.filter(({folder}) => isNew(folder))],
	});
}

/** The folders of `--with`, as one snapshot. They are read once, and are never watched, stored or written. */
export function readOthers(folders: readonly string[]): Snapshot | undefined {
	const parts = folders.map((folder) => {
		if (!isFolder(folder)) throw notFound(`--with ${folder} is not a folder. Name a plugin or a folder of skills.`);
		const {snapshot} = readProject({root: realPath(folder), user: false, hookFiles: [], cases: [], hooks: []});
		const part = installedPart(snapshot);
		if (part.skills.length === 0)
			throw new UserError(`--with ${folder} has no skills. Name a plugin or a folder of skills.`, {code: 'NO_SKILLS'});
		return part;
	});
	return parts.length > 0 ? parts.reduce(withOthers) : undefined;
}
