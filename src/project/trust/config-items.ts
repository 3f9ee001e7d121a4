// What needs trust in Claude Code's JSON files, and in skillwatch.yaml.
import {posix, resolve} from 'node:path';
import {settingsSchema, type Settings} from '../../core/settings.ts';
import {parseJson} from '../../core/text.ts';
import {trustItem, type TrustItem} from '../../core/trust.ts';
import {isInside, realPath} from '../../platform/folders.ts';
import {commandSetting} from '../claude-settings.ts';
import {Disk, statOf} from '../files/disk.ts';
import {asObject, stringsIn, type JsonObject} from '../files/json-file.ts';
import {expand, shellWord} from '../hooks/hook-scripts.ts';
import {writtenHookItems} from './hook-items.ts';

// The value of any other variable may be a secret, and so may all of a URL but its origin.
const shownVariable = /^(?:\w*(?:PATH|HOST|HOME|_DIR|OPTIONS|PRELOAD|SHELL|PREFIX)|BASH_ENV|CLAUDE_CODE_USE_\w+)$/i;
const largestHashed = 20_000_000;

export function originOf(value: unknown): string | undefined {
	return typeof value === 'string' && /^\w+:\/\//.test(value) && URL.canParse(value)
		? `${new URL(value).protocol}//${new URL(value).host}`
		: undefined;
}

function variableItem(file: string, name: string, value: unknown): TrustItem {
	const kind = /_BASE_URL$|(?:HTTPS?|ALL)_PROXY$/i.test(name) ? 'endpoint' : 'variable';
	// A proxy may be written without its scheme.
	const origin = originOf(value) ?? (kind === 'endpoint' ? originOf(`http://${String(value)}`) : undefined);
	const shown = shownVariable.test(name) ? JSON.stringify(value) : origin;
	return trustItem(kind, file, `sets ${name}${shown === undefined ? '' : ` to ${shown}`}`, [name, value]);
}

/** A program runs outside the sandbox or gives the credential, so a change to its files in the project counts too. */
function programItem(root: string, file: string, name: string, command: string, paths: readonly string[]): TrustItem {
	const own = paths.map((path) => realPath(resolve(root, path))).filter((path) => isInside(path, root));
	const hashes = own.map((path) => {
		const {size = 0, mtimeMs} = statOf(path) ?? {};
		return size > largestHashed ? [size, mtimeMs] : new Disk(root).load(path)?.hash;
	});
	return trustItem('program', file, `${name} runs ${command}`, [name, command, hashes]);
}

export function serverItems(file: string, key: string, servers: unknown): TrustItem[] {
	const kind = key === 'mcpServers' ? 'MCP server' : 'program';
	const entries = [servers ?? []].flat().flatMap((value): [string, unknown][] => {
		const byName = asObject(value);
		return byName && !('command' in byName) ? Object.entries(byName) : [['', value]];
	});
	return entries.map(([name, server]) => {
		const {command, args, url, headersHelper} = asObject(server) ?? {command: server};
		const words = [command, args, originOf(url) ?? url, headersHelper].flatMap(stringsIn);
		return trustItem(kind, file, `${key} ${name}: ${words.join(' ')}`, [name, server]);
	});
}

/** The keys of a settings file, a manifest or frontmatter. Add a new key that runs or redirects here. */
export function keyItems(
	root: string,
	file: string,
	values: JsonObject,
	skippedEvents?: readonly string[],
): TrustItem[] {
	return Object.entries(values).flatMap(([key, value]): TrustItem[] => {
		if (key === 'hooks') return writtenHookItems(file, value, skippedEvents);
		if (['mcpServers', 'lspServers', 'monitors'].includes(key)) return serverItems(file, key, value);
		if (key === 'env') return Object.entries(asObject(value) ?? {}).map((entry) => variableItem(file, ...entry));
		// A status line and the like are objects with a command.
		const command = asObject(value)?.command ?? (commandSetting.test(key) ? value : undefined);
		if (typeof command !== 'string' || command === '') return [];
		const words = [...command.matchAll(shellWord)].map(({2: word = ''}) => expand(word, root));
		return [programItem(root, file, key, command, words)];
	});
}

/** A JSON file of a plugin or a project, by its name. It is read without the limits that our other readers have. */
export function valuesOf(path: string, content: Buffer): JsonObject {
	const value = parseJson(content.toString().replace(/^\uFEFF/, ''));
	const name = posix.basename(path).toLowerCase();
	if (name === '.mcp.json') return {mcpServers: asObject(value)?.mcpServers ?? value};
	if (name === '.lsp.json') return {lspServers: value};
	return name === 'monitors.json' ? {monitors: value} : (asObject(value) ?? {});
}

const defaults = settingsSchema.parse({});
// The cap that holds for an agent that reports no prices.
const defaultCapShots = 200;

/** The settings that need trust, among those that come from skillwatch.yaml and not from a flag. */
export function settingItems(root: string, settings: Settings): (TrustItem & {readonly setting: string})[] {
	const {claude, endpoint, with: folders, passEnv, sandboxes, keepWarm, maxCost, maxShots = 0} = settings;
	const {file = '', names = [], yes = false} = settings.config ?? {};
	const isDaytona = settings.sandbox === 'daytona';
	const spending = (text: string): TrustItem => trustItem('spending setting', file, text);
	const items: Partial<Record<keyof Settings, TrustItem | false>> = {
		claude: claude !== undefined && programItem(root, file, 'claude', claude, [claude]),
		endpoint:
			endpoint !== undefined && trustItem('endpoint', file, `sends the prompts, and your key for it, to ${endpoint}`),
		with: folders.length > 0 && trustItem('program', file, `with loads ${folders.join(', ')}`),
		passEnv:
			passEnv.length > 0 &&
			trustItem('variable', file, `passEnv gives the agent and its hooks your ${passEnv.join(', ')}`),
		sandbox: isDaytona && spending('sends your credential to paid Daytona sandboxes'),
		sandboxes: isDaytona && sandboxes > defaults.sandboxes && spending(`sandboxes: ${sandboxes}`),
		keepWarm: isDaytona && keepWarm && spending('keepWarm: true'),
		yes: yes && spending('yes: spends and writes without asking'),
		maxCost: maxCost > defaults.maxCost && spending(`maxCost raises the cap from $${defaults.maxCost} to $${maxCost}`),
		maxShots:
			maxShots > defaultCapShots && spending(`maxShots raises the cap of an unpriced agent to ${maxShots} shots`),
	};
	return Object.entries(items).flatMap(([setting, item]) =>
		item && names.includes(setting) ? {...item, setting} : [],
	);
}

export function withoutSettingItems(root: string, settings: Settings): Settings {
	const unset: JsonObject = defaults;
	const entries = settingItems(root, settings).map(({setting}) => [setting, unset[setting]] as const);
	return {...settings, ...Object.fromEntries(entries)};
}
