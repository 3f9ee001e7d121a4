import {chmodSync, mkdirSync, readdirSync, rmdirSync, rmSync, symlinkSync, writeFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {hashOf} from '../core/hash.ts';
import {workFolder} from '../core/snapshot.ts';
import type {StagedFile} from '../core/staging.ts';
import {isFolder} from '../project/disk.ts';
import {isInside} from '../project/places.ts';
import {confine, confinedRoot} from './bubblewrap.ts';
import {startProcess} from './process-tree.ts';
import type {Sandbox, Stage} from './sandbox.ts';
import {releaseSlot, slotsFolder, takeSlot} from './slots.ts';

function stampOf({hash, executable, link}: StagedFile): string {
	return `${hash} ${executable} ${link}`;
}

function remove(top: string, path: string): void {
	rmSync(join(top, path), {force: true, recursive: true});
	const isEmpty = (folder: string): boolean => isFolder(folder) && readdirSync(folder).length === 0;
	for (
		let folder = dirname(join(top, path));
		dirname(folder) !== top && folder !== top && isEmpty(folder);
		folder = dirname(folder)
	) {
		rmdirSync(folder);
	}
}

function write(top: string, file: StagedFile): void {
	const path = join(top, file.path);
	if (!isInside(path, top)) throw new Error(`${file.path} would be staged outside the sandbox`);
	mkdirSync(dirname(path), {recursive: true});
	// Never write through a link: it leads to the user's own file.
	rmSync(path, {force: true, recursive: true});
	if (file.link) {
		symlinkSync(file.link, path, 'junction');
		return;
	}
	writeFileSync(path, file.read());
	chmodSync(path, file.executable ? 0o755 : 0o644);
}

function openStage(project: string, confined: boolean): Stage {
	const folder = takeSlot(slotsFolder(project), hashOf(project).slice(0, 8));
	mkdirSync(join(folder, workFolder));
	const present = new Map<string, string>();
	return {
		root: confined ? confinedRoot : folder,
		async put(files) {
			const links = files.filter(({link}) => link).map(({path}) => `${path}/`);
			const wanted = new Map(
				files.filter(({path}) => !links.some((link) => path.startsWith(link))).map((file) => [file.path, file]),
			);
			for (const path of present.keys()) if (!wanted.has(path) && present.delete(path)) remove(folder, path);
			for (const file of wanted.values()) {
				if (present.get(file.path) === stampOf(file)) continue;
				present.delete(file.path);
				write(folder, file);
				present.set(file.path, stampOf(file));
			}
		},
		start: (command) =>
			startProcess(confined ? confine(command, folder, project) : {...command, folder: join(folder, command.folder)}),
		dispose: async () => releaseSlot(folder),
	};
}

/** Staged copies in the temporary folder. `unconfined` is the reason to go without bubblewrap, if there is one. */
export function localSandbox(project: string, unconfined?: string): Sandbox {
	return {
		label: unconfined ? 'local, unconfined' : 'local, confined',
		open: async () => openStage(project, !unconfined),
	};
}
