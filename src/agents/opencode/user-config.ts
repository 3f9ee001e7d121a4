// OpenCode runs with a scratch home, so the settings that shape a shot are read here, in the order in which it reads them.
import {readFileSync} from 'node:fs';
import {dirname, join, resolve} from 'node:path';
import {parse} from 'jsonc-parser';
import * as z from 'zod';
import {mapStrings} from '../../core/credentials.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {currentEnv, fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {isFile} from '../../project/files/disk.ts';
import {asObject} from '../../project/files/json-file.ts';
import {foldersUp} from '../../project/git/status.ts';
import {findJsonError} from '../../rules/json-error.ts';

const action = z.enum(['allow', 'ask', 'deny']);
const rules = {
	permission: z
		.preprocess(
			(value) => (typeof value === 'string' ? {'*': value} : value),
			z.record(z.string(), z.union([action, z.record(z.string(), action)], 'expected "allow", "ask" or "deny"')),
		)
		.optional(),
	tools: z.record(z.string(), z.boolean()).optional(),
};

const providerSchema = z.looseObject({
	api: z.string().optional(),
	env: z.array(z.string()).optional(),
	options: z.looseObject({apiKey: z.string().optional(), baseURL: z.string().optional()}).optional(),
	models: z.record(z.string(), z.looseObject({})).optional(),
});

/** Any other key is left out, such as `mcp`, `plugin`, `instructions`, `skills` and `share`. */
const configSchema = z.object({
	...rules,
	model: z.string().optional(),
	provider: z.record(z.string(), providerSchema).optional(),
	enabled_providers: z.array(z.string()).optional(),
	disabled_providers: z.array(z.string()).optional(),
	default_agent: z.string().optional(),
	agent: z.record(z.string(), z.looseObject({...rules, model: z.string().optional()})).optional(),
	shell: z.string().optional(),
});

export type Config = z.infer<typeof configSchema>;

export type UserConfig = {
	/** Of the agents, it has only the one that answers. */
	readonly config: Config;
	/** The files and variables that it came from. */
	readonly sources: readonly string[];
	readonly agentName: string;
	/** The Markdown file that defines the agent, if one does. */
	readonly agentFile: string | undefined;
};

const jsonOptions = {allowTrailingComma: true};

/** One of OpenCode's folders in the user's real home. */
export function userFolder(variable: string, ...inHome: readonly string[]): string {
	return fromWorkingFolder(currentEnv()[variable] || join(homeFolder(), ...inHome), 'opencode');
}

/** Merges as OpenCode does. A key keeps its first place, which matters because the last matching permission wins. */
export function mergeConfigs(...layers: readonly object[]): Record<string, unknown> {
	const merged = new Map<string, unknown>();
	for (const [key, value] of layers.flatMap((layer) => Object.entries<unknown>({...layer}))) {
		const [before, after] = [asObject(merged.get(key)), asObject(value)];
		merged.set(key, before && after ? mergeConfigs(before, after) : value);
	}
	return Object.fromEntries(merged);
}

export function brokenConfig(source: string, fault: string): UserError {
	return new UserError(`OpenCode's config ${source} ${fault}. Correct it, and try again.`, {code: 'INVALID_FILE'});
}

function readText(path: string, source: string): string {
	try {
		return readFileSync(path, 'utf8');
	} catch (error) {
		throw brokenConfig(source, `${path === source ? '' : 'names a file that '}cannot be read (${messageOf(error)})`);
	}
}

/** Only the files that the kept settings name are read. */
function parseConfig(text: string, source: string, folder: string): Config {
	const expanded = text
		.replace(/^\uFEFF/, '')
		.replaceAll(/\{env:([^}]+)\}/g, (_, name: string) => currentEnv()[name] ?? '');
	if (expanded.trim() === '') return {};
	const error = findJsonError(expanded, jsonOptions);
	if (error) throw brokenConfig(`${source}:${error.line}`, error.fault);
	const {data, error: invalid} = configSchema.safeParse(parse(expanded, [], jsonOptions));
	const [issue] = invalid?.issues ?? [];
	if (!data) throw brokenConfig(source, `is not valid at "${issue?.path.join('.')}" (${issue?.message})`);
	const include = (_: string, path: string): string =>
		readText(path.startsWith('~/') ? join(homeFolder(), path.slice(2)) : resolve(folder, path), source).trim();
	return mapStrings(data, (value) => value.replaceAll(/\{file:([^}]+)\}/g, include));
}

const filesIn = (folder: string): string[] => [join(folder, 'opencode.json'), join(folder, 'opencode.jsonc')];

export function readUserConfig(root: string): UserConfig {
	const env = currentEnv();
	const named = (path: string | undefined): string[] => (path ? [fromWorkingFolder(path)] : []);
	const global = userFolder('XDG_CONFIG_HOME', '.config');
	const project = /^(?:1|true)$/i.test(env.OPENCODE_DISABLE_PROJECT_CONFIG ?? '') ? [] : foldersUp(root);
	const dotFolders = [...new Set([...project, homeFolder()])].map((folder) => join(folder, '.opencode'));
	const folders = [...dotFolders, ...named(env.OPENCODE_CONFIG_DIR)];
	const files = [
		join(global, 'config.json'),
		...filesIn(global),
		...named(env.OPENCODE_CONFIG),
		...project.toReversed().flatMap(filesIn),
		...folders.flatMap(filesIn),
	].filter(isFile);
	const variables = Object.entries({
		OPENCODE_CONFIG_CONTENT: env.OPENCODE_CONFIG_CONTENT,
		OPENCODE_PERMISSION: env.OPENCODE_PERMISSION && `{"permission": ${env.OPENCODE_PERMISSION}}`,
	}).flatMap(([name, text]) => (text ? [{name, text}] : []));

	const {agent = {}, ...rest} = configSchema.parse(
		mergeConfigs(
			...files.map((file) => parseConfig(readText(file, file), file, dirname(file))),
			...variables.map(({name, text}) => parseConfig(text, name, root)),
		),
	);
	const agentName = rest.default_agent ?? 'build';
	const own = agent[agentName];
	return {
		config: {...rest, ...(own && {agent: {[agentName]: own}})},
		sources: [...files, ...variables.map(({name}) => name)],
		agentName,
		agentFile: [global, ...folders]
			.flatMap((folder) => ['agent', 'agents'].map((name) => join(folder, name, `${agentName}.md`)))
			.findLast(isFile),
	};
}
