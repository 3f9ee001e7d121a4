import {dirname, join} from 'node:path';
import {parse} from 'jsonc-parser';
import {globSync} from 'tinyglobby';
import {parseDocument} from 'yaml';
import * as z from 'zod';
import {messageOf, UserError} from '../../core/problem.ts';
import {currentEnv} from '../../platform/environment.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import {findJsonError} from '../../rules/json-error.ts';
import type {Unlisted} from '../driver/driver.ts';

// Gemini CLI's settings files: which parts of the user's are kept, and what every shot needs.
const names = z.array(z.string()).optional();
const anyObject = z.record(z.string(), z.unknown());

// Only these keys are kept, so hooks, MCP servers and permissions stay out.
const projectSchema = z.object({
	skills: z.object({enabled: z.boolean().optional(), disabled: names}).optional(),
	model: z.object({name: z.string().optional()}).optional(),
	tools: z.object({exclude: names}).optional(),
	context: z.object({includeDirectoryTree: z.boolean().optional()}).optional(),
});

// A project has no say in where requests and credentials go, since the user may not have trusted it.
const userSchema = projectSchema.extend({
	security: z.object({auth: z.object({selectedType: z.string().optional()}).optional()}).optional(),
	billing: z.object({vertexAi: anyObject.optional()}).optional(),
	modelConfigs: anyObject.optional(),
});

type KeptSettings = z.infer<typeof userSchema>;
export type SettingsFile = {readonly path: string; readonly settings: KeptSettings};

/** Holds the way to sign in, which differs between a real shot and a probe. Gemini CLI expands variables in settings. */
export const authVariable = 'SKILLWATCH_GEMINI_AUTH';

/** A missing file counts as an empty one. */
function readSettings<T>(path: string, schema: z.ZodType<T>): T {
	const fail = (fault: string): UserError =>
		new UserError(`${path}${fault}. Gemini CLI reads its settings there: fix the file.`, {code: 'INVALID_FILE'});
	let text: string;
	try {
		text = readIfThere(path)?.toString() ?? '{}';
	} catch (error) {
		throw fail(` cannot be read (${messageOf(error)})`);
	}
	const syntax = findJsonError(text, {});
	if (syntax) throw fail(`:${syntax.line}: it ${syntax.fault}`);
	const {data, error} = schema.safeParse(parse(text));
	if (!error) return data;
	const [issue] = error.issues;
	throw fail(`: ${issue?.path.length ? `"${issue.path.join('.')}" is wrong` : 'it is wrong'} (${issue?.message})`);
}

/** The user's file, and then the project's. */
export function readSettingsFiles(home: string, root: string): readonly [SettingsFile, SettingsFile] {
	const read = (folder: string, schema: z.ZodType<KeptSettings>): SettingsFile => {
		const path = join(folder, '.gemini', 'settings.json');
		return {path, settings: readSettings(path, schema)};
	};
	return [read(home, userSchema), read(root, projectSchema)];
}

// `httpOptions` can hold a URL and headers, which would lead a probe to the provider.
function withoutHttpOptions(value: unknown): unknown {
	return value && JSON.parse(JSON.stringify(value, (key, part: unknown) => (key === 'httpOptions' ? undefined : part)));
}

/** Merges as Gemini CLI does: the project's values win, and lists are joined. */
export function shotSettings(user: KeptSettings, project: KeptSettings): object {
	return {
		skills: {
			...user.skills,
			...project.skills,
			disabled: [user, project].flatMap(({skills}) => skills?.disabled ?? []),
		},
		tools: {exclude: [user, project].flatMap(({tools}) => tools?.exclude ?? [])},
		context: {...user.context, ...project.context},
		billing: user.billing,
		modelConfigs: withoutHttpOptions(user.modelConfigs),
		// Loop detection would answer a repetitive reply with a second request.
		model: {...user.model, ...project.model, maxSessionTurns: 1, disableLoopDetection: true},
		security: {auth: {selectedType: `$${authVariable}`}},
		general: {maxAttempts: 1, retryFetchErrors: false, enableAutoUpdate: false, enableAutoUpdateNotification: false},
		privacy: {usageStatisticsEnabled: false},
	};
}

/**
 * Denies every call, also those that Gemini CLI would run without asking. A rule with no `argsPattern` would take the
 * tools out of the request as well. Loading a skill asks first, because ACP reports no denied call's arguments.
 */
export const policy = `[[rule]]
toolName = "activate_skill"
decision = "ask_user"
priority = 999

[[rule]]
toolName = "*"
argsPattern = "."
decision = "deny"
priority = 998
`;

// An administrator's settings and policies. They outrank ours, and stay in force.
const folders: Partial<Record<NodeJS.Platform, string>> = {
	darwin: '/Library/Application Support/GeminiCli',
	win32: String.raw`C:\ProgramData\gemini-cli`,
};

const managedSchema = z.looseObject({
	telemetry: z.looseObject({enabled: z.unknown().optional()}).optional(),
	model: z.looseObject({maxSessionTurns: z.unknown().optional()}).optional(),
	security: z.looseObject({auth: z.looseObject({selectedType: z.string().optional()}).optional()}).optional(),
	tools: z.looseObject({sandbox: z.unknown().optional()}).optional(),
	adminPolicyPaths: z.array(z.string()).optional(),
});

type ManagedFile = {readonly path: string; readonly text: string};

function refuse(path: string, fault: string): never {
	const message = `Gemini CLI cannot be measured on this machine: ${path} ${fault}. Ask its administrator, or use another agent.`;
	throw new UserError(message, {code: 'AGENT_UNSUPPORTED'});
}

function readAll(paths: readonly string[]): ManagedFile[] {
	return paths.flatMap((path) => {
		const text = readIfThere(path)?.toString();
		return text === undefined ? [] : [{path, text}];
	});
}

/** The managed files that exist. It refuses those under which a shot could run a tool, go on, or not be seen. */
export function readManaged(): ManagedFile[] {
	const env = currentEnv();
	const folder = folders[process.platform] ?? '/etc/gemini-cli';
	const path = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(folder, 'settings.json');
	const defaultsPath = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(path), 'system-defaults.json');
	const {telemetry, model, security, tools, adminPolicyPaths = []} = readSettings(path, managedSchema);
	const defaults = readSettings(defaultsPath, managedSchema);
	if (telemetry?.enabled !== undefined)
		refuse(path, 'sets "telemetry", which skillwatch needs in order to see replies');
	if ((model?.maxSessionTurns ?? 1) !== 1) refuse(path, 'sets "model.maxSessionTurns", so a shot would not stop');
	if (tools?.sandbox) refuse(path, 'sets "tools.sandbox", in which it cannot serve ACP');
	if ((security?.auth?.selectedType ?? 'gemini-api-key') !== 'gemini-api-key')
		refuse(path, 'sets "security.auth.selectedType", so a free probe would go to the provider');

	const places = [join(folder, 'policies'), ...adminPolicyPaths, ...(defaults.adminPolicyPaths ?? [])];
	const policies = readAll(
		places.flatMap((place) => (place.endsWith('.toml') ? place : globSync('*.toml', {cwd: place, absolute: true}))),
	);
	const allowing = policies.find(({text}) => /^[^#\n]*\bdecision\s*=\s*["']allow["']/m.test(text));
	if (allowing) refuse(allowing.path, 'lets tools run without asking, and none may run in a shot');
	return [...readAll([path, defaultsPath]), ...policies];
}

// Gemini CLI reports no skill that it leaves out, so the reason comes from the file and the settings.
const frontmatterPattern = /^\uFEFF?---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)/s;

function valueOf(key: string, frontmatter: string): string | undefined {
	const value = new RegExp(String.raw`^[ \t]*["']?${key}["']?[ \t]*:(.*)`, 'im').exec(frontmatter)?.[1];
	return value?.trim().replace(/^(["'])(.*)\1$/, '$2');
}

function whyDropped(frontmatter: string | undefined, files: readonly SettingsFile[]): string {
	const deciding = files.findLast(({settings}) => settings.skills?.enabled !== undefined);
	if (deciding?.settings.skills?.enabled === false) return `"skills.enabled" is false in ${deciding.path}: remove that`;
	if (frontmatter === undefined)
		return 'it does not start with frontmatter between two "---" lines: put that at the very top';
	const name = valueOf('name', frontmatter)?.replaceAll(/[:\\/<>*?"|]/g, '-');
	if (name === undefined) return 'its frontmatter has no "name": add one';
	if (valueOf('description', frontmatter) === undefined) return 'its frontmatter has no "description": add one';
	const disabling = files.find(({settings}) =>
		settings.skills?.disabled?.some((other) => other.toLowerCase() === name.toLowerCase()),
	);
	if (disabling) return `it is in "skills.disabled" in ${disabling.path}: remove it there`;
	return `it gives no reason, but keeps only one skill of a name: check that no other is named "${name}"`;
}

export function explainFault({text, fault}: Omit<Unlisted, 'file'>, files: readonly SettingsFile[]): string {
	const frontmatter = frontmatterPattern.exec(text)?.[1];
	if (fault === 'dropped') return whyDropped(frontmatter, files);
	if (fault === 'name-only') return 'its "description" is empty: write one';
	return parseDocument(frontmatter ?? '').errors.length > 0
		? 'its frontmatter is not valid YAML, so the description ends at the first blank line or comment: fix the YAML'
		: 'it reads a shorter description than the file has: put the text in quotes';
}
