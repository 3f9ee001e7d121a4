import {basename, dirname, join, resolve} from 'node:path';
import {unique} from '../../core/lists.ts';
import {memoize} from '../../core/memo.ts';
import {allHookConfigs, type FileEntry, type Manifest} from '../../core/snapshot.ts';
import {escapeRegExp} from '../../core/text.ts';
import {isInside} from '../../platform/folders.ts';
import {toProjectPath} from '../claude-settings.ts';
import {manifestPath} from '../skills/plugin.ts';
import {statOf} from './disk.ts';
import {findIgnored} from './ignored-files.ts';

/** Holds the cases and histories that were kept from the user's sessions, and ignores itself in git. */
export const importedFolder = 'cases/mined';

type Contents = Pick<Manifest, 'wirings' | 'plugins' | 'hooks'>;

const settingsName = /^(?:hooks|skill-rules)\.json$/;
const scriptName = /\.(?:sh|bash|zsh|[cm]?[jt]s|py|rb|pl|php|lua|ps1)$/;
export const alwaysPrivateName = /^(?:\.env(?:\..*)?|\.npmrc|.*\.pem)$/;
export const environmentName = /(?:^|[._-])env(?:rc)?(?:\.\w+)?$/i;
export const secretName = /secret|credential|passw|token|private|(?:^|[._-])(?:keys?|local)[._-]/i;

function commandsOf(contents: Contents): string[] {
	return [...allHookConfigs(contents), ...contents.hooks.map((hook) => hook.wiring)]
		.flatMap((config) => config.hooks)
		.map(({handler}) => [handler.command ?? '', ...(handler.args ?? [])].join(' ').replaceAll(/["'\\]/g, ''));
}

/** Whether a hook command runs the file. One that it only sources or reads holds variables or data. */
function isHookScript({path, executable}: FileEntry, commands: readonly string[]): boolean {
	const name = escapeRegExp(toProjectPath(path) ?? path.replace(/^plugins\/[^/]+\//, ''));
	const mention = new RegExp(String.raw`(?:^|[\s;&|(])(?:(\S+)\s+)?(?:[^\s;&|]*/)?${name}(?=$|[\s;&|)])`, 'g');
	const wordsBefore = commands.flatMap((command) => [...command.matchAll(mention)].map(([, word = '']) => word));
	return wordsBefore.some(
		(word) =>
			/(?:^|\/)(?:(?:ba|z)?sh|node|python3?)$/.test(word) ||
			(!/(?:^|[;&|(])(?:source|\.|cat|<)$/.test(word) &&
				(scriptName.test(path) || (executable && !environmentName.test(basename(path))))),
	);
}

export function isOwnerOnly(path: string): boolean {
	return ((statOf(path)?.mode ?? 0o777) & 0o077) === 0;
}

// A folder is ignored as a whole if any new file in it would be.
function anyFileBeside(path: string): string {
	return join(dirname(path), 'any-new-file');
}

/** The paths whose git status decides which of these files are private. */
export function pathsToCheck(root: string, files: readonly FileEntry[]): string[] {
	const paths = unique(files.flatMap(({link, origin}) => (link ? [] : origin))).map((origin) => resolve(root, origin));
	return unique([...paths, ...paths.map(anyFileBeside)]);
}

/**
 * Marks the files that must not be stored, whatever they hold: those that git ignores, except skills, hook scripts and
 * settings. Where a skill's or a hook's whole folder is ignored, its Markdown and scripts are part of it.
 */
export function markPrivateFiles<File extends FileEntry>(
	root: string,
	contents: Contents & {readonly files: readonly File[]},
	ignored: ReadonlySet<string> = findIgnored(root, pathsToCheck(root, contents.files)),
): File[] {
	const commands = commandsOf(contents);
	const pathOf = memoize((origin) => resolve(root, origin));
	const candidates = contents.files.filter((file) => !file.link && ignored.has(pathOf(file.origin)));
	const isEssential = (file: FileEntry): boolean =>
		file.role === 'skill' ||
		(file.role === 'agent' && file.origin.endsWith('.md') && ignored.has(anyFileBeside(pathOf(file.origin)))) ||
		file.origin.endsWith(manifestPath) ||
		settingsName.test(basename(file.origin)) ||
		isHookScript(file, commands);
	const essential = new Set(candidates.filter(isEssential).map(({origin}) => pathOf(origin)));
	const inIgnoredFolders = [...essential].filter((path) => ignored.has(anyFileBeside(path)));
	const isPartOfOne = (path: string): boolean =>
		(path.endsWith('.md') || scriptName.test(path)) &&
		![secretName, environmentName].some((pattern) => pattern.test(basename(path))) &&
		inIgnoredFolders.some((main) => isInside(path, dirname(main)) && (isOwnerOnly(main) || !isOwnerOnly(path)));
	const isPrivate = memoize(
		(path) =>
			alwaysPrivateName.test(basename(path)) || (ignored.has(path) && !essential.has(path) && !isPartOfOne(path)),
	);
	return contents.files.map((file) =>
		!file.link && isPrivate(pathOf(file.origin)) ? {...file, private: file.private ?? 'ignored'} : file,
	);
}
