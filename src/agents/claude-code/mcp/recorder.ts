import {join, resolve} from 'node:path';
import type {Transport} from '@modelcontextprotocol/sdk/shared/transport.js';
import pTimeout from 'p-timeout';
import * as z from 'zod';
import {mapStrings} from '../../../core/credentials.ts';
import {hashOf} from '../../../core/hash.ts';
import {memo} from '../../../core/memo.ts';
import {messageOf} from '../../../core/problem.ts';
import {workFolder, type Snapshot, type SnapshotFile} from '../../../core/snapshot.ts';
import {toStaged, type Recording, type StagedServers} from '../../../core/staging.ts';
import {parseJson} from '../../../core/text.ts';
import {visible} from '../../../core/trust.ts';
import {sharedController} from '../../../platform/abort.ts';
import type {Child, ProcessSpec} from '../../../platform/child.ts';
import {currentEnv} from '../../../platform/environment.ts';
import {startProcess} from '../../../platform/process-tree.ts';
import {isAllowed, serversOf, type Server} from '../../../project/context/servers.ts';
import type {Project} from '../../../project/project.ts';
import {LocalSandbox} from '../../../sandbox/local.ts';
import {withWorkspace} from '../../../sandbox/sandbox.ts';
import {filesKey} from '../../shared/staged-files.ts';
import {pickVariables, type Variables} from '../../shared/variables.ts';
import type {Policy} from '../auth/policy.ts';
import type * as Sdk from './mcp-sdk.ts';

const texts = z.record(z.string(), z.coerce.string()).default({});
const configSchema = z.union([
	z.object({
		type: z.literal('stdio').default('stdio'),
		command: z.string(),
		args: z.array(z.string()).default([]),
		env: texts,
		cwd: z.string().optional(),
	}),
	z.object({type: z.enum(['http', 'streamable-http', 'sse']), url: z.string(), headers: texts}),
]);
// A tool keeps the fields that the SDK does not know, since Claude Code may read them.
const pageSchema = z.object({tools: z.array(z.looseObject({name: z.string()})), nextCursor: z.string().optional()});

type Place = {readonly cwd: string; readonly env: Variables; readonly signal: AbortSignal};

/** A reason that quotes nothing of the configuration. The errors of the SDK and of a server may hold its secrets. */
class Unusable extends Error {}

function expand(text: string, env: Variables): string {
	return text.replaceAll(/\$\{([\w.]+)(?::-([^}]*))?\}/g, (_all, name: string, fallback: string | undefined) => {
		const value = env[name] ?? fallback;
		if (value === undefined) throw new Unusable(`it needs the variable ${name}`);
		return value;
	});
}

// The SDK's own transport ends only the process that it started, which for npx or uvx is not the server.
function processTransport(sdk: typeof Sdk, spec: Omit<ProcessSpec, 'onLine'>): Transport {
	let child: Child | undefined;
	const onLine = (line: string): void => {
		const message = sdk.JSONRPCMessageSchema.safeParse(parseJson(line)).data;
		if (message) transport.onmessage?.(message);
	};
	const transport: Transport = {
		async start() {
			child = startProcess({...spec, onLine});
			void child.exited.then(() => transport.onclose?.());
		},
		send: async (message) => child?.write(JSON.stringify(message)),
		async close() {
			child?.kill();
			await child?.exited;
		},
	};
	return transport;
}

function transportOf(sdk: typeof Sdk, written: unknown, {cwd, env}: Place): Transport {
	const parsed = configSchema.safeParse(written).data;
	if (!parsed) throw new Unusable('its configuration has neither a command, nor a URL of the type http or sse');
	const config = mapStrings(parsed, (text) => expand(text, env));
	if (config.type === 'stdio') {
		const folder = resolve(cwd, config.cwd ?? '.');
		return processTransport(sdk, {program: config.command, args: config.args, folder, env: {...env, ...config.env}});
	}
	const Remote = config.type === 'sse' ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport;
	return new Remote(new URL(config.url), {requestInit: {headers: config.headers}});
}

function reasonOf(error: unknown): string {
	if (error instanceof Unusable) return error.message;
	const {code} = z.object({code: z.unknown()}).safeParse(error).data ?? {};
	if (code === 401 || code === 403) return 'it needs a login';
	return 'it could not be started or reached, or gave no valid answer';
}

async function ask(client: Sdk.Client, transport: Transport, timeout: number): Promise<Recording> {
	await client.connect(transport, {timeout});
	const {tools, resources} = client.getServerCapabilities() ?? {};
	const list = async (cursor?: string): Promise<Recording['tools']> => {
		const page = await client.request({method: 'tools/list', params: {cursor}}, pageSchema, {timeout});
		return [...page.tools, ...(page.nextCursor ? await list(page.nextCursor) : [])];
	};
	return {instructions: client.getInstructions(), tools: tools ? await list() : [], hasResources: Boolean(resources)};
}

/** Starts a server, asks for its instructions and tools, and ends it. A string says why it did not answer. */
async function record(config: unknown, place: Place): Promise<Recording | string> {
	const sdk = await import('./mcp-sdk.ts');
	const client = new sdk.Client({name: 'skillwatch', version: '1'});
	const timeoutMs = Math.max(1, Number(place.env.MCP_TIMEOUT) || 30_000);
	const message = new Unusable(`it did not answer within ${timeoutMs / 1000} s`);
	try {
		// One limit for all requests. It comes before the SDK's own, and also covers a connection that never opens.
		const asked = ask(client, transportOf(sdk, config, place), 2 * timeoutMs);
		return await pTimeout(asked, {milliseconds: timeoutMs, message, signal: place.signal});
	} catch (error) {
		return reasonOf(error);
	} finally {
		await client.close();
	}
}

type Answer = ReturnType<typeof record>;

const modelCredential = /^(?:ANTHROPIC_|CLAUDE_CODE_OAUTH_)/;

function folderOf({plugins}: Snapshot, {plugin}: Server): string | undefined {
	return plugins.find(({name}) => name === plugin?.name)?.folder;
}

function pluginFiles(snapshot: Snapshot, server: Server): SnapshotFile[] {
	const folder = folderOf(snapshot, server);
	return snapshot.files.filter(({path}) => folder !== undefined && path.startsWith(`${folder}/`));
}

// A save of a skill or of documentation does not start the server again.
function codeKey(snapshot: Snapshot, server: Server): string {
	return filesKey(pluginFiles(snapshot, server).filter(({role, path}) => role === 'plugin' && !path.endsWith('.md')));
}

/** Asks each MCP server once, and again only when its configuration or its plugin's code changes. */
export class ServerRecorder {
	private readonly answers = new Map<string, Answer>();
	private readonly reasons = new Map<string, string>();
	private readonly closing = sharedController();

	/** Nothing starts until `record` is called, which is after the arm has been trusted. */
	stage(snapshot: Snapshot, project: Project, policy: Policy): StagedServers | undefined {
		const all = serversOf(snapshot);
		const disabled = all.length > 0 ? project.disabledServers() : [];
		const servers = all
			.filter((server) => !disabled.includes(server.name) && isAllowed(server, policy))
			.map((server) => ({server, key: hashOf(server, codeKey(snapshot, server), project.access.env)}));
		if (servers.length === 0) return undefined;
		const recordOne = async (server: Server, key: string): Promise<[string, Recording][]> => {
			const answer = await memo(this.answers, key, () => this.ask(server, snapshot, project).catch(messageOf));
			if (typeof answer !== 'string') return [[server.name, answer]];
			this.reasons.set(key, answer);
			return [];
		};
		return {
			key: hashOf(servers.map(({key}) => key)),
			names: servers.map(({server}) => server.name),
			record: async () => new Map((await Promise.all(servers.map(({server, key}) => recordOne(server, key)))).flat()),
			failures: () =>
				servers.flatMap(({server: {name}, key}) => {
					const reason = this.reasons.get(key);
					return reason === undefined ? [] : [{name: visible(name), reason}];
				}),
		};
	}

	private ask(server: Server, snapshot: Snapshot, {options: {root}, access, snapshot: today}: Project): Answer {
		return withWorkspace(new LocalSandbox(root, false), async (scratch) => {
			// Another version of a plugin is asked in a copy of its own code.
			const isCopy = codeKey(snapshot, server) !== codeKey(today, server);
			if (isCopy) await scratch.put(pluginFiles(snapshot, server).map(toStaged));
			const own = pickVariables((name) => !modelCredential.test(name), {...currentEnv(), ...access.env});
			const copy = join(scratch.root, folderOf(snapshot, server) ?? '');
			const ofPlugin = server.plugin && {
				CLAUDE_PLUGIN_ROOT: isCopy ? copy : resolve(root, server.plugin.origin),
				CLAUDE_PLUGIN_DATA: join(scratch.root, workFolder),
			};
			const env = {...own, CLAUDE_PROJECT_DIR: root, ...ofPlugin};
			return record(server.config, {cwd: root, env, signal: this.closing.signal});
		});
	}

	async close(): Promise<void> {
		this.closing.abort();
		await Promise.allSettled(this.answers.values());
	}
}
