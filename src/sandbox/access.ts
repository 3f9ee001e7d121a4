import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {homeFolder} from '../platform/environment.ts';
import {isInside, realPath} from '../platform/folders.ts';
import type {Command} from './sandbox.ts';

/** What a sandboxed command may do outside its workspace. Each list overrides those before it. */
export type Access = {
	readonly writable: readonly string[];
	readonly readOnly: readonly string[];
	readonly hidden: readonly string[];
	/** Programs inside a hidden folder. */
	readonly visible: readonly string[];
};

export function accessOf(command: Command, project: string): Access {
	const {program, hidesProject, mounts} = command;
	const {writable = [], readOnly = []} = mounts ?? {};
	const keys = ['.ssh', '.gnupg'].map((name) => realPath(join(homeFolder(), name))).filter((path) => existsSync(path));
	if (!hidesProject || isInside(realPath(homeFolder()), project))
		return {writable, readOnly, hidden: keys, visible: []};
	const visible = [program, realPath(program), process.execPath].filter((path) => isInside(path, project));
	return {writable, readOnly, hidden: [...keys, project], visible};
}
