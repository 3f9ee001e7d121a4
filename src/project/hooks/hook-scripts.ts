import nativePaths, {basename, dirname, join, posix, resolve, type PlatformPath} from 'node:path';
import {hashOf} from '../../core/hash.ts';
import type {HookHandler, HookConfig} from '../../core/hook-config.ts';
import {memoize} from '../../core/memo.ts';
import {quoteForShell, withSlashes} from '../../core/text.ts';
import {homeFolder, temporaryFolder} from '../../platform/environment.ts';
import {claudeFolder, isInside, pathFrom} from '../../platform/folders.ts';
import type {Collection} from '../files/collection.ts';
import {isFile, isFolder, sizeOf, statOf, type Disk, type NearProblem} from '../files/disk.ts';

export const projectVariable = '${CLAUDE_PROJECT_DIR}';
/** Where scripts from outside the project are staged, relative to the working folder. */
export const outsideFolder = '.claude/outside';

// A shell word, with the redirection before it if there is one.
export const shellWord = /(>\s*)?((?:"[^"]*"|'[^']*'|\\.|[^\s"';|&<>()\\]+)+)/g;
const scriptName = /\.(?:sh|bash|zsh|[cm]?[jt]s|py|rb|pl|php|lua|md|txt|json)$/;
const systemFolder = /^\/(?:usr|bin|sbin|etc|dev|proc|sys|nix|System|Library|opt\/homebrew)\//;

// On Windows a backslash separates folders, and a command may be written for Git Bash, PowerShell or cmd.exe.
function fromWindows(word: string): string {
	return withSlashes(word.replaceAll(/["']|\\(?=[ "'])/g, ''))
		.replace(/^(?:%(\w+)%|\$env:(\w+))/i, (_, cmd?: string, powerShell?: string) => `$${cmd ?? powerShell}`)
		.replace(/^\$\{?USERPROFILE\}?/, '~')
		.replace(/^\/([a-z])(?=\/)/i, '$1:');
}

export function expand(word: string, root: string, {sep}: PlatformPath = nativePaths): string {
	return (sep === '/' ? word.replaceAll(/["']|\\(?=.)/g, '') : fromWindows(word))
		.replace(/^\$\{?CLAUDE_PROJECT_DIR(?::-[^}]*)?\}?/, () => root)
		.replace(/^\$\{?CLAUDE_CONFIG_DIR(?::-[^}]*)?\}?/, claudeFolder)
		.replace(/^(?:~|\$\{?HOME\}?)(?=\/)/, homeFolder);
}

type NamedPath = {readonly source: string; readonly isRelative: boolean; readonly isInPackages: boolean};

/** The path that a word of a command names, if it can be one. */
export function pathNamedBy(word: string, root: string, paths: PlatformPath = nativePaths): NamedPath | undefined {
	const text = expand(word, root, paths);
	if (text.includes('$') || !(text.includes('/') || scriptName.test(text))) return undefined;
	const source = paths.resolve(root, text);
	const folders = paths.relative(root, source).split(paths.sep).slice(0, -1);
	const isInPackages = folders.some((name) => /^(?:node_modules|\.?venv)$/.test(name));
	return {source, isRelative: !paths.isAbsolute(text), isInPackages};
}

/** Stages a file, with the folder around it when that is the script's own, and returns its path in the work folder. */
export function stageScript(files: Collection, source: string, paths: string[]): string {
	const {root} = files.disk;
	const folder = dirname(source);
	const inProject = isInside(source, root);
	const place = inProject
		? pathFrom(root, folder)
		: `${outsideFolder}/${hashOf(pathFrom(homeFolder(), folder)).slice(0, 8)}`;
	const shared =
		[root, join(root, '.claude'), claudeFolder(), homeFolder(), temporaryFolder(), '/tmp'].includes(folder) ||
		isInside(root, folder);
	const withFolder = !shared && (inProject || files.disk.list(folder).length <= 100);
	if (withFolder) paths.push(...files.addForHook(folder, place));
	paths.push(...files.addForHook(source, posix.join(place, basename(source))));
	return posix.join(place, basename(source));
}

function restageWord(files: Collection, word: string, paths: string[]): string | undefined {
	const {root} = files.disk;
	const named = pathNamedBy(word, root);
	if (!named) return undefined;
	const {source, isRelative, isInPackages} = named;
	const inProject = isInside(source, root);
	if (inProject && isInPackages) return source;
	if (inProject && source !== root && isFolder(source) && word.includes('CLAUDE_PROJECT_DIR')) {
		paths.push(...files.addForHook(source, pathFrom(root, source)));
	}
	if (inProject) files.disk.touched.add(source);
	if (!isFile(source) || sizeOf(source) > 4_000_000) return undefined;
	if (!inProject && (systemFolder.test(source) || !(scriptName.test(source) || isInside(source, claudeFolder()))))
		return undefined;

	const place = stageScript(files, source, paths);
	const followsCopy = inProject && (word.includes('CLAUDE_PROJECT_DIR') || isRelative);
	return followsCopy ? undefined : `${projectVariable}/${place}`;
}

export function quoteStaged(path: string): string {
	return `"${path.replaceAll(/["`\\]|\$(?!\{CLAUDE_PROJECT_DIR\})/g, String.raw`\$&`)}"`;
}

/** It adds no undefined key, so the result equals the same hook in a settings file. */
export function mapCommand(handler: HookHandler, change: (text: string) => string): HookHandler {
	const {command, args} = handler;
	return {...handler, ...(command && {command: change(command)}), ...(args && {args: args.map(change)})};
}

/**
 * Stages the files that a hook config's commands name. A command that names one by an absolute path is pointed at the staged
 * copy; otherwise an older variant would run today's script.
 */
export function stageHookConfig(files: Collection, config: HookConfig, paths: string[]): HookConfig {
	// Staging a script reads its whole folder, so each word is staged once.
	const placeOf = memoize((word) => restageWord(files, word, paths) ?? false);
	const inShell = (command: string): string =>
		command.replaceAll(shellWord, (whole, redirection: string | undefined, word: string) => {
			const place = !redirection && placeOf(word);
			return place ? quoteStaged(place) : whole;
		});
	const hooks = config.hooks.map((hook) => {
		const {handler} = hook;
		if (handler.command === undefined) return hook;
		return {...hook, handler: mapCommand(handler, handler.args ? (word) => placeOf(word) || word : inShell)};
	});
	return {...config, hooks};
}

type Call = {readonly word: string; readonly isDirect: boolean};

const interpreter = /^(?:bash|sh|zsh|node|bun|tsx|python3?|ruby|perl)$/;
const launcher = /^(?:exec|env|npx|uv|run|\w+=.*)$/;

// Only a plain call is checked, since a longer command may test for its script or create it.
function callOf({command = '', args}: HookHandler): Call | undefined {
	if (!args && /[;|&`\n]|\$\(/.test(command.replaceAll(/\d?>&\d/g, ''))) return undefined;
	const words = args ? [command, ...args] : [...command.matchAll(shellWord)].map(({2: word = ''}) => word);
	const place = words.findIndex((word) => !interpreter.test(word) && !launcher.test(word));
	const word = words[place];
	const isDirect = words.slice(0, place).every((before) => /^(?:exec|env|\w+=.*)$/.test(before));
	return word !== undefined && expand(word, '').includes('/') && !/^[-@]/.test(word) ? {word, isDirect} : undefined;
}

function findFault(disk: Disk, {word, isDirect}: Call, plugin?: string): NearProblem[] {
	// A plugin's hook runs in its user's project, so only the plugin's own files can be checked.
	if (plugin !== undefined && !/^["']?\$\{?CLAUDE_PLUGIN_ROOT/.test(word)) return [];
	const path = expand(word, disk.root).replace(/^\$\{?CLAUDE_PLUGIN_ROOT\}?/, () => plugin ?? '$');
	if (/[$*?]/.test(path.replace(plugin ?? disk.root, ''))) return [];
	const script = resolve(disk.root, path);
	const [name, stats, near] = [disk.name(script), statOf(script), JSON.stringify(word).slice(1, -1)];
	if (!stats) {
		// Any other path may exist by the time that a session starts, or on the machine that it runs on.
		const severity = word.includes('CLAUDE_PROJECT_DIR') ? 'error' : 'warning';
		const message = `its hook runs ${name}, which does not exist. Add the script, or fix the path.`;
		return [{id: 'hook-script', severity, near, message}];
	}
	if (!isDirect || process.platform === 'win32' || (stats.mode & 0o111) !== 0) return [];
	const message = `its hook runs ${name}, which is not executable. Run: chmod +x ${quoteForShell(name)}`;
	return [{id: 'hook-script', severity: 'warning', near, message}];
}

/** Reports the scripts that are missing or not executable. `plugin` is the folder of the plugin that has the config. */
export function reportBrokenScripts(disk: Disk, {file, hooks}: HookConfig, plugin?: string): void {
	const calls = new Map(hooks.flatMap(({handler}) => callOf(handler) ?? []).map((call) => [call.word, call]));
	const faults = [...calls.values()].flatMap((call) => findFault(disk, call, plugin));
	disk.reportNear(resolve(disk.root, file), faults);
}
