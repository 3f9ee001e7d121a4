import {lstatSync, readdirSync, rmdirSync, rmSync} from 'node:fs';
import {basename, dirname, join, posix, resolve} from 'node:path';
import {isDeepStrictEqual} from 'node:util';
import {refuse, UserError} from '../../core/problem.ts';
import {type Snapshot, type SnapshotFile} from '../../core/snapshot.ts';
import {escapeRegExp} from '../../core/text.ts';
import {hookHandlerSchema, promptEvents, type WiredHook} from '../../core/wiring.ts';
import {findDestination, requireUnmoved, type Destination} from './destination.ts';
import {Disk, isFolder} from '../files/disk.ts';
import {outsideFolder, projectVariable} from '../hooks/hook-scripts.ts';
import {asObject, parseClaudeJson} from '../files/json-file.ts';
import {lstatOf, resolveLinks} from '../files/links.ts';
import {relocate} from '../hooks/named-hooks.ts';
import {claudeFolder} from '../../platform/folders.ts';
import {isOwnerOnly} from '../files/private-files.ts';
import {appendToList, removeAt} from './splice-json.ts';
import {findHook, hookNames} from '../hooks/find-hook.ts';
import {readWiring} from '../hooks/wiring-file.ts';
import {readIfThere, replaceFile} from './write-file.ts';
import {toProjectPath} from '../claude-folder.ts';

/** What installing or removing a hook would do. Nothing happens until `apply`. */
export type HookChange = {
	readonly settings: {readonly path: string; readonly before: string; readonly after: string};
	readonly copies: readonly {readonly path: string; readonly overwrites: boolean; readonly isPrivate: boolean}[];
	/** The real paths of the files and links to remove. A link's target stays. */
	readonly removals: readonly string[];
	/** Everything that changes, for the confirmation prompt. */
	readonly destinations: readonly Destination[];
	/** The other prompt-side hooks that are wired now, and whether each stays. */
	readonly others: readonly {readonly file: string; readonly hook: WiredHook; readonly stays: boolean}[];
	readonly apply: () => void;
};

export type InstallTarget = {readonly root: string; readonly user: boolean};
type IsOurs = (event: string, handler: unknown) => boolean;

export function installFolder(name: string): string {
	return `hooks/skillwatch-${basename(name).replaceAll(/[^\w.-]/g, '-')}`;
}

function placesOf({root, user}: InstallTarget, name: string): {home: string; folder: string; variable: string} {
	const home = user ? claudeFolder() : join(root, '.claude');
	const folder = installFolder(name);
	return {
		home,
		folder,
		variable: `${user ? '${CLAUDE_CONFIG_DIR:-$HOME/.claude}' : '${CLAUDE_PROJECT_DIR}/.claude'}/${folder}`,
	};
}

function readSettings(path: string, root: string): {seen?: Buffer; text: string} {
	const seen = readIfThere(path);
	if (!seen || seen.toString().trim() === '') return {seen, text: '{}\n'};
	const {value, problems} = parseClaudeJson(seen, new Disk(root).name(path));
	if (problems.length > 0)
		throw refuse(problems.map((problem) => ({...problem, message: `${problem.message} The file was not changed.`})));
	const events = asObject(value.hooks ?? {});
	if (
		!events ||
		!Buffer.from(seen.toString()).equals(seen) ||
		promptEvents.some((event) => !Array.isArray(events[event] ?? []))
	) {
		throw new UserError(
			`${path}:1: must be UTF-8, with "hooks" mapping each event to a list. Fix that first; the file was not changed.`,
			{code: 'INVALID_FILE'},
		);
	}
	return {seen, text: seen.toString()};
}

function hooksIn(text: string): Record<string, unknown> {
	return asObject(parseClaudeJson(Buffer.from(text), '').value.hooks) ?? {};
}

// In reverse, so that earlier indexes stay valid. A group or an event that becomes empty is removed.
function withoutHooks(given: string, shouldRemove: IsOurs): string {
	let text = given;
	for (const event of promptEvents) {
		const groups = [hooksIn(text)[event] ?? []].flat().map((group): unknown[] => [asObject(group)?.hooks ?? []].flat());
		const emptied = groups.map(
			(handlers) => handlers.length > 0 && handlers.every((handler) => shouldRemove(event, handler)),
		);
		if (groups.length > 0 && emptied.every(Boolean)) {
			text = removeAt(text, ['hooks', event]);
			continue;
		}
		for (const [place, handlers] of [...groups.entries()].reverse()) {
			const paths = emptied[place]
				? [[place]]
				: [...handlers.keys()]
						.filter((index) => shouldRemove(event, handlers[index]))
						.map((index) => [place, 'hooks', index]);
			for (const path of paths.reverse()) text = removeAt(text, ['hooks', event, ...path]);
		}
	}
	return text !== given && Object.keys(hooksIn(text)).length === 0 ? removeAt(text, ['hooks']) : text;
}

// It starts with a slash, so that `posix.relative` does not use the working folder.
function inProject({path}: SnapshotFile): string {
	return `/${toProjectPath(path) ?? path}`;
}

function installed(
	snapshot: Snapshot,
	name: string,
	variable: string,
): {hooks: WiredHook[]; files: (SnapshotFile & {name: string})[]} {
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

function otherHooks(target: InstallTarget, home: string, isOurs: IsOurs, replaced: IsOurs): HookChange['others'] {
	const disk = new Disk(target.root);
	return ['settings.json', 'settings.local.json'].flatMap((name) => {
		const {file, hooks} = readWiring(
			disk,
			join(home, name),
			disk.parse(join(home, name), parseClaudeJson)?.value.hooks,
		);
		return hooks
			.filter(({event, handler}) => !isOurs(event, handler))
			.map((hook) => ({file, hook, stays: name !== 'settings.json' || !replaced(hook.event, hook.handler)}));
	});
}

function isAmong(hooks: readonly WiredHook[]): IsOurs {
	return (event, handler) => hooks.some((hook) => hook.event === event && isDeepStrictEqual(hook.handler, handler));
}

function makeMatcher(hooks: readonly WiredHook[], folder: string): IsOurs {
	const mention = new RegExp(`/${escapeRegExp(folder)}[/"\\\\]`);
	return (event, handler) => mention.test(JSON.stringify(handler) ?? '') || isAmong(hooks)(event, handler);
}

/** Copies a hook's files into Claude Code's folder and wires them. `replace` removes the other UserPromptSubmit hooks. */
export function planInstall(snapshot: Snapshot, name: string, target: InstallTarget, replace: boolean): HookChange {
	const {wiring} = findHook(snapshot, name);
	if (wiring.miswired[0]) throw new UserError(`${wiring.file}: ${wiring.miswired[0]}`, {code: 'INVALID_FILE'});
	const {home, folder, variable} = placesOf(target, name);
	const {hooks, files} = installed(snapshot, name, variable);
	const path = join(home, 'settings.json');
	const {seen, text} = readSettings(path, target.root);
	const isOurs = makeMatcher(hooks, folder);
	const isCurrent = isAmong(hooks);
	const replaced: IsOurs = (event) => replace && event === 'UserPromptSubmit';

	let after = withoutHooks(
		text,
		(event, handler) => !isCurrent(event, handler) && (isOurs(event, handler) || replaced(event, handler)),
	);
	const staying = hooksIn(after);
	for (const {event, matcher, handler} of hooks) {
		const wired = [staying[event] ?? []].flat().flatMap((group): unknown[] => [asObject(group)?.hooks].flat());
		if (!wired.some((other) => isDeepStrictEqual(other, handler)))
			after = appendToList(after, ['hooks', event], {matcher, hooks: [handler]});
	}
	const copies = files
		.map((file) => ({...file, path: join(home, folder, file.name), there: readIfThere(join(home, folder, file.name))}))
		.filter(({there, content}) => !there?.equals(content));
	const destinations = [...copies.map((copy) => copy.path), ...(after === text ? [] : [path])].map((file) =>
		findDestination(target.root, file),
	);
	const modeOf = ({executable, private: why, origin}: SnapshotFile): number =>
		(executable ? 0o755 : 0o644) & (why || isOwnerOnly(resolve(target.root, origin)) ? 0o700 : 0o777);
	return {
		settings: {path, before: text, after},
		copies: copies.map((copy) => ({
			path: copy.path,
			overwrites: copy.there !== undefined,
			isPrivate: copy.private !== undefined,
		})),
		removals: [],
		destinations,
		others: otherHooks(target, home, isOurs, replaced),
		apply() {
			requireUnmoved(destinations);
			// Files first, so that the wiring never names a script that is not there.
			for (const copy of copies) replaceFile(copy.path, copy.there, copy.content, modeOf(copy));
			if (after !== text) replaceFile(path, seen, after);
		},
	};
}

// Links are listed, and never followed.
function listTree(path: string): string[] {
	const stats = lstatOf(path);
	const names = stats?.isDirectory() ? readdirSync(path).sort() : [];
	return names.length > 0 ? names.flatMap((name) => listTree(join(path, name))) : stats ? [path] : [];
}

export function planRemoval(snapshot: Snapshot, name: string, target: InstallTarget): HookChange {
	const {home, folder, variable} = placesOf(target, name);
	const removes = isFolder(join(home, folder)) ? join(home, folder) : undefined;
	// A hook is recognized by its folder, even when its source is gone.
	const isGone = removes !== undefined && !hookNames(snapshot).includes(name);
	const isOurs = makeMatcher(isGone ? [] : installed(snapshot, name, variable).hooks, folder);
	const path = join(home, 'settings.json');
	const {seen, text} = readSettings(path, target.root);
	const after = withoutHooks(text, isOurs);
	const listRemovals = (): string[] =>
		removes ? listTree(join(resolveLinks(dirname(removes)), basename(removes))) : [];
	const removals = listRemovals();
	const destinations = [...(removes ? [dirname(removes)] : []), ...(after === text ? [] : [path])].map((file) =>
		findDestination(target.root, file),
	);
	return {
		settings: {path, before: text, after},
		copies: [],
		removals,
		destinations,
		others: otherHooks(target, home, isOurs, () => false),
		apply() {
			requireUnmoved(destinations);
			if (!isDeepStrictEqual(listRemovals(), removals))
				throw new UserError(
					`${removes} has changed since it was read, so nothing was removed. Check it, and try again.`,
					{
						code: 'INVALID_FILE',
					},
				);
			if (after !== text) replaceFile(path, seen, after);
			if (!removes) return;
			rmSync(removes, {recursive: true});
			if (readdirSync(dirname(removes)).length === 0 && !lstatSync(dirname(removes)).isSymbolicLink())
				rmdirSync(dirname(removes));
		},
	};
}
