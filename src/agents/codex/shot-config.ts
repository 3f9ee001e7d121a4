import {basename, dirname, join} from 'node:path';
import * as z from 'zod';
import {workFolder} from '../../core/snapshot.ts';
import {isInside, pathFrom} from '../../platform/folders.ts';
import {skillsFolder} from '../driver/stage.ts';
import type {Hook} from './server.ts';
import type {Table} from './toml.ts';

// Codex has no limit on turns, and it starts tools while a reply still streams, so an interrupt can come too late.
// Two hooks stop it from the inside instead. One blocks every tool. For the other, the limit on the context is one
// token: Codex then wants to compact before any second request, and the hook ends the turn there.
function printing(output: object): Table[] {
	return [{hooks: [{type: 'command', command: `echo '${JSON.stringify(output)}'`}]}];
}

const oneReplyConfig: Table = {
	model_auto_compact_token_limit: 1,
	model_auto_compact_token_limit_scope: 'total',
	hooks: {
		PreToolUse: printing({decision: 'block', reason: 'No tool runs in this session.'}),
		PreCompact: printing({continue: false}),
	},
};

/** The features that are turned off here give that limit another meaning. */
const oneReplyFeatures = {hooks: true, async_compaction: false, token_budget: false, context_management: false};

/** If a hook fails, commands and edits still wait for an approval, which is never given. */
export const oneReplyThread = {sandbox: 'read-only', approvalPolicy: 'untrusted', approvalsReviewer: 'user'} as const;

/** The settings of a thread that trust the two hooks, and no other. */
export function trustOwnHooks(hooks: readonly Hook[]): Table {
	const own = hooks.filter(({source, enabled}) => source === 'user' && enabled);
	if (!['preToolUse', 'preCompact'].every((event) => own.some(({eventName}) => eventName === event)))
		throw new Error(
			'it did not load the hooks that keep tools from running. A managed requirements.toml may forbid them',
		);
	return {hooks: {state: Object.fromEntries(own.map(({key, currentHash}) => [key, {trusted_hash: currentHash}]))}};
}

// The config.toml of a shot: those of the user's settings that shape the request, and none that adds something personal.
const stringsSchema = z.record(z.string(), z.string());
const tableSchema = z.record(z.string(), z.unknown());
const ruleSchema = z.looseObject({path: z.string().optional()});
const providerSchema = z.looseObject({
	name: z.string().optional(),
	base_url: z.string().optional(),
	env_key: z.string().optional(),
	experimental_bearer_token: z.string().optional(),
	supports_standalone_web_search: z.boolean().optional(),
	requires_openai_auth: z.boolean().optional(),
	http_headers: stringsSchema.optional(),
	env_http_headers: stringsSchema.optional(),
	query_params: stringsSchema.optional(),
	auth: z.looseObject({command: z.string(), args: z.array(z.string()).default([])}).optional(),
});

export const configSchema = z.looseObject({
	model_provider: z.string().default('openai'),
	model_providers: z.record(z.string(), providerSchema).default({}),
	model_catalog_json: z.string().optional(),
	chatgpt_base_url: z.string().optional(),
	openai_base_url: z.string().optional(),
	cli_auth_credentials_store: z.string().default('file'),
	features: tableSchema.default({}),
	mcp_servers: tableSchema.default({}),
	skills: z.looseObject({config: z.array(ruleSchema).default([])}).default({config: []}),
});

export type UserConfig = z.infer<typeof configSchema>;
export type ProviderTable = z.infer<typeof providerSchema>;
export type Places = {readonly userHome: string; readonly root: string};

const kept =
	/^(?:model|model_(?:context_window|catalog_json|reasoning_\w+|verbosity)|service_tier|personality|web_search|tools|code_mode|include_\w+|forced_\w+|chatgpt_base_url)$/;

/** No update check, telemetry or history. */
export const quietConfig: Table = {
	check_for_update_on_startup: false,
	analytics: {enabled: false},
	feedback: {enabled: false},
	otel: {exporter: 'none', trace_exporter: 'none', metrics_exporter: 'none'},
	history: {persistence: 'none'},
	// The workspace may lie below a repository, whose skills and AGENTS.md must not be found.
	project_root_markers: [],
	thread_unload_delay_secs: 0,
};

/** Each of these adds something personal, contacts another host, starts a program or retries without end. */
export const quietFeatures = {
	apps: false,
	plugins: false,
	remote_plugin: false,
	memories: false,
	shell_snapshot: false,
	skill_mcp_dependency_install: false,
	unbounded_connection_retries: false,
};

/** A rule that names a skill by its path must name the staged copy. Relative paths start at the scratch home. */
function stagedPath(path: string, {userHome, root}: Places): string | undefined {
	if (isInside(path, join(userHome, 'skills'))) return pathFrom(userHome, path);
	return isInside(path, root) ? `../${workFolder}/${skillsFolder}/${basename(dirname(path))}/SKILL.md` : undefined;
}

function skillRules({skills}: UserConfig, places: Places): Table[] {
	return skills.config.flatMap((rule) => {
		if (rule.path === undefined) return [rule];
		const path = stagedPath(rule.path, places);
		return path === undefined ? [] : [{...rule, path}];
	});
}

/** All but the provider. */
export function shotConfig(config: UserConfig, places: Places): Table {
	return {
		...Object.fromEntries(Object.entries(config).filter(([key]) => kept.test(key))),
		...quietConfig,
		...oneReplyConfig,
		features: {...config.features, ...quietFeatures, ...oneReplyFeatures},
		skills: {...config.skills, config: skillRules(config, places)},
	};
}
