// The secret values in a project's private files. A hook or a tool can print any of them.
import {basename, dirname, join, resolve} from 'node:path';
import {parse as parseJsonc} from 'jsonc-parser';
import {parseAllDocuments} from 'yaml';
import {unique, uniqueBy} from '../../core/lists.ts';
import {orUndefined} from '../../core/or-undefined.ts';
import {generatedSecretsIn, namesSecret, secretParts} from '../../core/redact.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {decodeData} from '../../core/text.ts';
import {isInside} from '../../platform/folders.ts';
import {expand} from '../hooks/hook-scripts.ts';
import {Disk, isFile} from './disk.ts';
import {findIgnored} from './ignored-files.ts';
import {environmentName, secretName} from './private-files.ts';

const pluginScript = /^plugins\/[^/]+\/(?:hooks|scripts|bin)\//;

/** The commands and the scripts of the hooks that run. */
function hookText({files, wirings, plugins, hookPaths}: Snapshot): string {
	const hooked = plugins.filter((plugin) => plugin.wirings.some(({hooks}) => hooks.length > 0));
	const own = wirings.some(({hooks}) => hooks.length > 0) ? hookPaths : [];
	const scripts = files.filter(
		({path}) =>
			own.includes(path) || (pluginScript.test(path) && hooked.some(({folder}) => path.startsWith(`${folder}/`))),
	);
	const commands = [...wirings, ...hooked.flatMap((plugin) => plugin.wirings)].flatMap(({hooks}) => hooks);
	const code = scripts.filter(({path}) => !path.endsWith('.md')).map(({content}) => content.toString());
	return commands.length === 0 ? '' : [JSON.stringify(commands), ...code].join('\n');
}

type Setting = readonly [name: string, value: string];

const variablesName = /^\.env\b|^\.(?:dev\.vars|npmrc|secrets)$/;
const templateName = /[._-](?:example|sample|template|dist)\b/i;
const codeOrProse = /\.(?:[cm]?[jt]sx?|map|md|html|css|lock)$|-lock\./;
const largestFile = 256_000;
// A larger file is data, in which an id or a hash is no secret.
const largestSettings = 32_000;

// Also in a comment, since a hook that prints the file prints that too.
const assignment =
	/^[ \t#;]*(?:(?:export|set|declare -x|readonly)[ \t]+|\$env:)?(?<name>[\w./@:-]+?)[ \t]*(?:=|:(?=[ \t]))[ \t]*(?<line>(?<quote>["'`])(?<quoted>(?:\\[^]|(?!\k<quote>)[^\\]){0,8192})\k<quote>|.*)/gm;

// Shells and dotenv libraries disagree about escapes and about where a comment starts, so each reading counts.
function readingsOf(line: string, quoted: string | undefined): string[] {
	if (quoted === undefined) return [line.replace(/\s#.*/, ''), line.replace(/#.*/, ''), line.replace(/[\s;].*/, '')];
	return [quoted, quoted.replaceAll(/\\(.)/g, (_, letter: string) => (letter === 'n' ? '\n' : letter))];
}

function assignmentsIn(text: string): Setting[] {
	return [...text.matchAll(assignment)].flatMap(({groups: {name = '', line = '', quoted} = {}}) =>
		readingsOf(line, quoted).map((value): Setting => [name, value.trim()]),
	);
}

function leavesOf(name: string, value: unknown): Setting[] {
	if (typeof value === 'string' || typeof value === 'number') return [[name, String(value).trim()]];
	if (Array.isArray(value)) return value.flatMap((item) => leavesOf(name.replace(/s$/, ''), item));
	return Object.entries(value ?? {}).flatMap(([key, item]) => leavesOf(key, item));
}

function settingsIn(file: string, text: string): Setting[] {
	if (/\.jsonc?$/.test(file) || text.trimStart().startsWith('{')) return leavesOf('', parseJsonc(text));
	// A file such as "token.txt" holds nothing but its value.
	const whole: Setting[] = /^[^\s=]+=*$/.test(text.trim()) ? [[file.replace(/(?<=.)\.\w+$/, ''), text.trim()]] : [];
	const parseYaml = (): Setting[] => parseAllDocuments(text).flatMap((document) => leavesOf('', document.toJS()));
	// If its aliases are broken or circular, its lines are still read as assignments.
	return [...whole, ...assignmentsIn(text), ...((/\.ya?ml$/.test(file) && orUndefined(parseYaml)) || [])];
}

/** The values to hide of one private file, given its name and content. */
export function privateValuesIn(file: string, content: Buffer): string[] {
	const text = decodeData(content);
	if (templateName.test(file) || text.includes('\0')) return [];
	const holdsSettings = secretName.test(file) || !codeOrProse.test(file);
	const settings = (holdsSettings ? settingsIn(file, text) : []).filter(
		([name]) => text.length <= largestSettings || namesSecret(name),
	);
	return unique([...settings.flatMap(([name, value]) => secretParts(name, value)), ...generatedSecretsIn(text)]);
}

function holdsVariables(path: string): boolean {
	return [variablesName, environmentName].some((name) => name.test(basename(path)));
}

// A hook can read a file that is not staged, by its real path. Outside the project, a login is never opened.
function namedByHooks(root: string, snapshot: Snapshot): string[] {
	// The path of the project may hold spaces.
	const text = hookText(snapshot)
		.replaceAll(root, '.')
		.replaceAll(/\\?["']/g, '');
	const words = unique(text.match(/[\w$~{}./-]{3,300}/g) ?? []);
	const staged = new Set(snapshot.files.map(({origin}) => resolve(root, origin)));
	const paths = words
		.filter((word) => /[./]/.test(word))
		.map((word) => resolve(root, expand(word.replace(/\}+$/, ''), root)))
		.filter((path) => !staged.has(path) && isFile(path));
	const others = paths.filter((path) => !holdsVariables(path) && isInside(path, root));
	return [...paths.filter(holdsVariables), ...findIgnored(root, others)];
}

function valuesAt(path: string): string[] {
	const file = new Disk(dirname(path)).load(path, largestFile);
	return file ? privateValuesIn(basename(path), file.content) : [];
}

function withoutSkillNames(values: readonly string[], {skills}: Snapshot): string[] {
	const names = new Set(skills.flatMap(({name, aliases}) => [name, ...aliases]));
	return unique(values).filter((value) => !names.has(value));
}

/** From the private files that are staged with a variant, which may be an older one or another folder's. */
export function stagedPrivateValues(snapshot: Snapshot): string[] {
	const files = snapshot.files.filter((file) => file.link ?? file.private === 'ignored');
	const values = uniqueBy(files, ({origin, hash}) => origin + hash).flatMap(({link, origin, content}) => {
		if (link) return valuesAt(link);
		return content.length <= largestFile ? privateValuesIn(basename(origin), content) : [];
	});
	return withoutSkillNames(values, snapshot);
}

/** Those, and the values in the project's files of variables and in the private files that its hooks name. */
export function readPrivateValues(root: string, snapshot: Snapshot): string[] {
	const disk = new Disk(root);
	const beside = [root, join(root, '.claude')].flatMap((folder) => disk.list(folder).map((name) => join(folder, name)));
	const paths = unique([...beside.filter(holdsVariables), ...namedByHooks(root, snapshot)]);
	return withoutSkillNames([...stagedPrivateValues(snapshot), ...paths.flatMap(valuesAt)], snapshot);
}
