import {isSystemError, UserError} from '../../core/problem.ts';
import {fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {realPath} from '../../platform/folders.ts';
import {readSettings} from '../../project/config.ts';
import {isFolder} from '../../project/files/disk.ts';
import {hookNames} from '../../project/hooks/find-hook.ts';
import {readNames} from '../../project/read-snapshot.ts';

export type ProjectNames = Readonly<Record<'skills' | 'hooks' | 'plugins', readonly string[]>>;

type Place = {readonly user?: boolean; readonly plugin?: readonly string[]};

function unlessBroken<T>(read: () => T): T | undefined {
	try {
		return read();
	} catch (error) {
		if (error instanceof UserError || isSystemError(error)) return undefined;
		throw error;
	}
}

/** The names that flags can take, for shell completion. Unlike `openProject`, it makes no folder and refuses nothing. */
export function projectNames(folder: string, flags: Place): ProjectNames {
	const root = realPath(fromWorkingFolder(folder.replace(/^~(?=\/|$)/, homeFolder)));
	if (!isFolder(root)) return {skills: [], hooks: [], plugins: []};
	const {user = false, plugin}: Place = unlessBroken(() => readSettings(root, flags)) ?? flags;
	const snapshot = unlessBroken(() => readNames({root, user, plugin}));
	return {
		skills: snapshot?.skills.map(({name}) => name) ?? [],
		hooks: snapshot ? hookNames(snapshot) : [],
		plugins: snapshot?.plugins.map(({name}) => name) ?? [],
	};
}
