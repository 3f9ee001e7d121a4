import {posix} from 'node:path';
import {hashOf} from '../../../core/hash.ts';
import type {Distribution, WrittenFile} from '../../../core/install.ts';
import {memo} from '../../../core/memo.ts';
import {workFolder, type Skill, type Snapshot, type SnapshotFile} from '../../../core/snapshot.ts';
import type {StagedFile} from '../../../core/staging.ts';
import {projectSettings, stagedPath} from '../staging/mounts.ts';

/** The files of the install test. Manifests and settings are unmodified, and no script is in it. */
export type ProjectCopy = {
	/** Changes with all that can change the test's result, and so not with a description or the text of a body. */
	readonly key: string;
	readonly files: readonly StagedFile[];
	readonly names: readonly string[];
	/** The names of the skills whose body has an inline command. */
	readonly withCommands: readonly string[];
};

export const settingsPaths = {shared: projectSettings, local: `${workFolder}/.claude/settings.local.json`};

const frontmatter = /^\uFEFF?---[^]*?\n---/;
const listedFields = /^(?:description|when_to_use):.*(?:\r?\n(?:[ \t].*|(?=\r?\n)))*/gm;
const inlineCommand = /!`[^`\n]+`|```![^]*?```/g;
const component = /^(?:commands|agents|hooks|output-styles|\.claude-plugin)\/|^settings\.json$/;
const largeFile = 65_536;
const keptBody = 500;
const marker = /skillwatch-file-([\da-f]+)/g;

/** Each skill and command ends with this, which shows whose text a call has loaded. */
export function markOf(origin: string): string {
	return hashOf(origin).slice(0, 12);
}

export function marksIn(text: string): string[] {
	return [...text.matchAll(marker)].map(({1: mark = ''}) => mark);
}

export function markedFile(path: string, {origin, hash, content}: WrittenFile): StagedFile {
	const read = (): Buffer => Buffer.concat([content, Buffer.from(`\n\nskillwatch-file-${markOf(origin)}\n`)]);
	return {path, hash, executable: false, read};
}

function plainFile(path: string, {hash, content}: Omit<WrittenFile, 'origin'>): StagedFile {
	return {path, hash, executable: false, read: () => content};
}

const shapes = new WeakMap<Buffer, {readonly key: string; readonly hasCommand: boolean}>();

function shapeOf(content: Buffer): {readonly key: string; readonly hasCommand: boolean} {
	return memo(shapes, content, () => {
		const text = content.includes('!') ? content.toString() : content.toString('utf8', 0, largeFile);
		const fields = frontmatter.exec(text)?.[0].replaceAll(listedFields, '') ?? '';
		const commands = text.match(inlineCommand) ?? [];
		// Another shell may not obey the prefix that keeps commands from running.
		const hasCommand = commands.length > 0 && !/^shell:(?! *["']?bash)/m.test(fields);
		return {key: hashOf(fields, commands, Math.floor(content.length / largeFile)), hasCommand};
	});
}

// Long bodies make the test slow. A very large file stays whole, since Claude Code may refuse it for its size.
function shortened(file: SnapshotFile): WrittenFile {
	const {content} = file;
	if (content.length > largeFile || content.includes('!`') || content.includes('```!')) return file;
	const end = content.indexOf('\n', content.indexOf('\n---', 1) + keptBody);
	return end === -1 || !content.includes('\n---', 1) ? file : {...file, content: content.subarray(0, end)};
}

// Only what a manifest can refer to is needed of a plugin, which may be a whole repository.
function pluginFilter({files}: Distribution): (path: string) => boolean {
	const texts = files.filter(({origin}) => origin.includes('.claude-plugin/')).map(({content}) => content.toString());
	const named = texts.flatMap((text) =>
		[...text.matchAll(/(?<!"source"\s*:\s*)"\.\/([^"]+?)\/?"/g)].map(([, path]) => path),
	);
	const paths = new Set(named);
	const isNamed = (path: string): boolean => path !== '.' && (paths.has(path) || isNamed(posix.dirname(path)));
	return (path) => {
		const inPlugin = path.split('/').slice(2).join('/');
		return component.test(inPlugin) || isNamed(inPlugin);
	};
}

function placeOf({path, origin}: SnapshotFile, {misplaced}: Distribution): string {
	const isInPlace = path.startsWith('plugins/') || misplaced.some(({file}) => file === origin);
	return isInPlace ? posix.join(workFolder, origin) : stagedPath(path);
}

function settingsPlace(origin: string, {settings}: Distribution): string | undefined {
	if (origin === settings.shared) return settingsPaths.shared;
	return origin === settings.local ? settingsPaths.local : undefined;
}

export function copyProject(snapshot: Snapshot, distribution: Distribution): ProjectCopy {
	const isNeeded = pluginFilter(distribution);
	const copied = snapshot.files.filter(
		({role, path}) =>
			!path.endsWith('/.claude-plugin/plugin.json') &&
			(role === 'skill' || role === 'agent' || (role === 'plugin' && isNeeded(path))),
	);
	const copyOf = (file: SnapshotFile): [StagedFile, string] => {
		const path = placeOf(file, distribution);
		if (file.origin.endsWith('.md')) return [markedFile(path, shortened(file)), shapeOf(file.content).key];
		if (file.origin.endsWith('.json') && !file.link) return [plainFile(path, file), file.hash];
		return [plainFile(path, {hash: '', content: Buffer.alloc(0)}), ''];
	};
	const written = distribution.files.map((file): [StagedFile, string] => [
		plainFile(settingsPlace(file.origin, distribution) ?? posix.join(workFolder, file.origin), file),
		file.hash,
	]);
	const files = new Map([...copied.map(copyOf), ...written].map(([file, key]) => [file.path, {file, key}]));
	const contents = new Map(copied.map(({path, content}) => [path, content]));
	const hasCommand = ({staged}: Skill): boolean => shapeOf(contents.get(staged) ?? Buffer.alloc(0)).hasCommand;
	const {skills} = snapshot;
	const {marketplace, plugins} = distribution;
	return {
		key: hashOf(
			[...files].map(([path, {key}]) => [path, key]),
			skills.map(({name, file, hidden}) => [name, file, hidden]),
			marketplace,
			plugins,
		),
		files: [...files.values()].map(({file}) => file),
		names: skills.map(({name}) => name),
		withCommands: skills.filter(hasCommand).map(({name}) => name),
	};
}
