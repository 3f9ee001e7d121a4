import {posix} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import type {Snapshot, SnapshotFile} from '../../core/snapshot.ts';
import {escapeRegExp} from '../../core/text.ts';
import {hookHandlerSchema, type WiredHook} from '../../core/wiring.ts';
import {toProjectPath} from '../claude-folder.ts';
import {Disk} from '../files/disk.ts';
import {findHook} from '../hooks/find-hook.ts';
import {outsideFolder, projectVariable} from '../hooks/hook-scripts.ts';
import {relocate} from '../hooks/named-hooks.ts';
import {readWiring} from '../hooks/wiring-file.ts';
import type {HookTest} from './edit-wiring.ts';
import {installFolder, type HookHome} from './hook-target.ts';

/** A hook as it is once installed: its wiring, and its files by their names in its folder. */
export type HookCopy = {
	readonly hooks: readonly WiredHook[];
	readonly files: readonly (SnapshotFile & {name: string})[];
};

// It starts with a slash, so that `posix.relative` does not use the working folder.
function inProject({path}: SnapshotFile): string {
	return `/${toProjectPath(path) ?? path}`;
}

export function copyOf(snapshot: Snapshot, name: string, home: HookHome): HookCopy {
	const variable = `${home.variable}/${installFolder(name)}`;
	const {wiring, files} = findHook(snapshot, name);
	const main = files.find(({origin}) => origin === wiring.file);
	const own = main ? posix.dirname(inProject(main)).slice(1) : '';
	// The project's variable, or a relative path, followed by the hook's own folder.
	const place = new RegExp(
		String.raw`\$\{?CLAUDE_PROJECT_DIR\}?("?)${own && `/${escapeRegExp(own)}`}(?=/)${own && String.raw`|(?<=^|\s)(?:\./)?${escapeRegExp(own)}(?=/)`}`,
		'g',
	);
	const move = (text: string): string =>
		text.replaceAll(place, (_all, quote: string | undefined) =>
			quote === undefined ? `"${variable}"` : variable + quote,
		);
	// A script from outside the project is not copied, so it keeps the path that it was written with.
	const written = readWiring(new Disk('.'), wiring.file, wiring.written).hooks;
	const hooks = wiring.hooks.map((hook, index) => {
		const original = JSON.stringify(hook.handler).includes(`/${outsideFolder}/`) ? written[index] : undefined;
		const {handler} = original ?? hook;
		const install = (text: string): string => move(relocate(text, `${projectVariable}/${own}`));
		const moved = {...handler, command: handler.command && install(handler.command), args: handler.args?.map(install)};
		// Without undefined keys, as in the settings file, so that it is recognized there later.
		return {...hook, handler: hookHandlerSchema.parse(JSON.parse(JSON.stringify(moved)))};
	});
	const inside = files.map((file) => ({...file, name: posix.relative(`/${own}`, inProject(file))}));
	// A script in .claude/hooks is next to previously installed hooks, including this one.
	const notOwn = /^(?:\.\.\/|hooks\.json$|skillwatch-[^/]*\/)/;
	return {hooks, files: inside.filter((file) => !file.link && !notOwn.test(file.name))};
}

export function isAmong(hooks: readonly WiredHook[]): HookTest {
	return (event, handler) => hooks.some((hook) => hook.event === event && isDeepStrictEqual(hook.handler, handler));
}

/** Recognizes an installed hook's wiring: it names the hook's folder, or is one of `hooks`. */
export function belongsTo(name: string, hooks: readonly WiredHook[]): HookTest {
	const mention = new RegExp(`/${escapeRegExp(installFolder(name))}[/"\\\\]`);
	return (event, handler) => mention.test(JSON.stringify(handler) ?? '') || isAmong(hooks)(event, handler);
}
