// Which variables and settings belong to a provider.
import {existsSync} from 'node:fs';
import {join} from 'node:path';
import * as z from 'zod';
import {unique} from '../../core/lists.ts';
import {hostOf, parseJson} from '../../core/text.ts';
import {currentEnv, fromWorkingFolder} from '../../platform/environment.ts';
import {textIfReadable} from '../../project/files/disk.ts';
import {asObject} from '../../project/files/json-file.ts';
import type {Setup} from '../driver/driver.ts';
import {pickVariables, type Variables} from '../shared/variables.ts';
import {userFolder, type Config} from './user-config.ts';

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
