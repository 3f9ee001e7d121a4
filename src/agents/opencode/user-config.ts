// OpenCode runs with a scratch home, so the settings that shape a shot are read here, in the order in which it reads them.
import {existsSync, readFileSync} from 'node:fs';
import {dirname, join, resolve} from 'node:path';
import {parse} from 'jsonc-parser';
import * as z from 'zod';
import {mapStrings} from '../../core/credentials.ts';
import {unique} from '../../core/lists.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import {hostOf, parseJson} from '../../core/text.ts';
import {currentEnv, fromWorkingFolder, homeFolder} from '../../platform/environment.ts';
import {isFile, textIfReadable} from '../../project/files/disk.ts';
import {asObject} from '../../project/files/json-file.ts';
import {foldersUp} from '../../project/git/status.ts';
import {findJsonError} from '../../rules/json-error.ts';
import type {Setup} from '../driver/driver.ts';
import {pickVariables, type Variables} from '../shared/variables.ts';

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

// Which variables and settings belong to a provider.

const catalogueSchema = z.record(z.string(), z.object({env: z.array(z.string()).catch([])}));

/** The login file has an entry for each provider. Only those with a refresh token expire. */
export const dueTimesSchema = z
	.record(z.string(), z.object({expires: z.number().optional()}))
	.transform((logins) => Object.values(logins).flatMap(({expires}) => expires ?? []));

/** The clouds read more variables than the catalogue names, and keep their logins in these folders of the home. */
export const clouds = [
	{providers: /^amazon-bedrock/, variables: /^AWS_/, folder: '.aws'},
	{providers: /^google-vertex/, variables: /^(?:GOOGLE|GCP|GCLOUD|VERTEX)_/, folder: '.config/gcloud'},
	{providers: /^azure/, variables: /^AZURE_/, folder: '.azure'},
] as const;

// For a home without a catalogue. Most other providers start their variables with their own name.
const otherNames: Readonly<Record<string, readonly string[]>> = {
	google: ['GEMINI_API_KEY'],
	'github-copilot': ['GITHUB_TOKEN'],
	huggingface: ['HF_TOKEN'],
	togetherai: ['TOGETHER_API_KEY'],
	moonshotai: ['MOONSHOT_API_KEY'],
	vercel: ['AI_GATEWAY_API_KEY'],
	zai: ['ZHIPU_API_KEY'],
};

const secretName = /key|token|secret|password|authorization/i;
const shortestSecret = 8;

/** The settings with each credential taken out, and the credentials. */
export function splitSecrets(settings: object): {readonly rest: object; readonly secrets: string[]} {
	const secrets: string[] = [];
	const text = JSON.stringify(settings, (key, value: unknown) => {
		// A header of any name may hold one.
		const found = (key === 'headers' && asObject(value)) || {[key]: value};
		for (const [name, item] of Object.entries(found))
			if (typeof item === 'string' && secretName.test(name)) secrets.push(item.replace(/^Bearer /, ''));
		return key === 'headers' || (typeof value === 'string' && secretName.test(key)) ? undefined : value;
	});
	const rest = z.looseObject({}).parse(JSON.parse(text));
	return {rest, secrets: secrets.filter(({length}) => length >= shortestSecret)};
}

export class Credentials {
	readonly loginFile = join(userFolder('XDG_DATA_HOME', '.local', 'share'), 'auth.json');
	readonly hasLogin = existsSync(this.loginFile);
	/** The list of models that the user's OpenCode has fetched, which is newer than the one in the program. */
	readonly catalogueFile: string | undefined;
	private readonly catalogue: z.infer<typeof catalogueSchema>;

	constructor(private readonly config: Config) {
		const named = currentEnv().OPENCODE_MODELS_PATH;
		const file = named ? fromWorkingFolder(named) : join(userFolder('XDG_CACHE_HOME', '.cache'), 'models.json');
		const catalogue = catalogueSchema.safeParse(parseJson(textIfReadable(file))).data;
		this.catalogue = catalogue ?? {};
		this.catalogueFile = catalogue && file;
	}

	/** The variables of one provider, or else all that may make OpenCode choose a provider. */
	variablesOf(provider: string | undefined): Variables {
		const {config, catalogue} = this;
		const ids = provider ? [provider] : [catalogue, otherNames, config.provider ?? {}].flatMap(Object.keys);
		const names = new Set(ids.flatMap((id) => [config.provider?.[id]?.env, catalogue[id]?.env, otherNames[id]].flat()));
		const prefix = provider?.split('-')[0]?.toUpperCase().replaceAll(/\W/g, '_') ?? String.raw`\w+`;
		const usual = new RegExp(`^${prefix}_(?:\\w+_)?(?:API_KEY|API_TOKEN|AUTH_TOKEN|BASE_URL|ACCOUNT_ID|GATEWAY_ID)$`);
		const ofClouds = clouds.filter(({providers}) => provider === undefined || providers.test(provider));
		const isOwn = (name: string): boolean =>
			names.has(name) || usual.test(name) || ofClouds.some(({variables}) => variables.test(name));
		return pickVariables((name, value) => value !== '' && isOwn(name));
	}

	/** `provider` is that of the default model, where the config names one. */
	describe(provider: string | undefined): Pick<Setup, 'billing' | 'account' | 'gateway' | 'secrets' | 'identity'> {
		const {config, hasLogin} = this;
		const ownVariables = this.variablesOf(provider);
		const variables = {...this.variablesOf(undefined), ...ownVariables};
		const {secrets} = splitSecrets({providers: config.provider, variables});
		const own = provider === undefined ? undefined : config.provider?.[provider];
		const urls = Object.entries(variables).filter(([name]) =>
			/_(?:BASE_URL|REGION|LOCATION|RESOURCE_NAME)$/.test(name),
		);
		const url = own?.options?.baseURL ?? own?.api ?? urls.find(([name]) => provider && name in ownVariables)?.[1];
		const facts = {
			secrets: unique(secrets),
			identity: urls.toSorted(([a], [b]) => a.localeCompare(b)),
			gateway: hostOf(url),
		};
		const hasKey = (among: object): boolean => Object.keys(among).some((name) => secretName.test(name));
		if (clouds.some(({providers}) => providers.test(provider ?? '')))
			return {...facts, billing: 'cloud', account: provider ?? ''};
		if (own?.options?.apiKey || (provider && hasKey(ownVariables)))
			return {...facts, billing: 'key', account: 'API key'};
		if (hasLogin) return {...facts, billing: 'login', account: 'OpenCode login'};
		if (hasKey(variables)) return {...facts, billing: 'key', account: 'API key'};
		// A local server needs no key, and nor do the free models of OpenCode's own service.
		if (config.provider !== undefined || provider === 'opencode')
			return {...facts, billing: 'key', account: 'configured provider'};
		return {...facts, billing: 'none', account: 'no credential'};
	}
}
