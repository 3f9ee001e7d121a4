import {resolve} from 'node:path';
import {setTimeout as delay} from 'node:timers/promises';
import type {Transport} from '@modelcontextprotocol/sdk/shared/transport.js';
import * as z from 'zod';
import {mapStrings} from '../../../core/credentials.ts';
import type {Recording} from '../../../core/staging.ts';
import {parseJson} from '../../../core/text.ts';
import type {Child, ProcessSpec} from '../../../platform/child.ts';
import {startProcess} from '../../../platform/process-tree.ts';
import type {Variables} from '../auth/environment.ts';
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

export type Place = {readonly cwd: string; readonly env: Variables; readonly signal: AbortSignal};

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
		const {command: program, args} = config;
		return processTransport(sdk, {
			program,
			args,
			folder: resolve(cwd, config.cwd ?? '.'),
			env: {...env, ...config.env},
		});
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
export async function record(config: unknown, place: Place): Promise<Recording | string> {
	const sdk = await import('./mcp-sdk.ts');
	const client = new sdk.Client({name: 'skillwatch', version: '1'});
	const timeoutMs = Number(place.env.MCP_TIMEOUT) || 30_000;
	// One limit for all requests. It comes before the SDK's own, and also covers a connection that never opens.
	const late = delay(timeoutMs, `it did not answer within ${timeoutMs / 1000} s`, {signal: place.signal, ref: false});
	late.catch(() => {});
	try {
		return await Promise.race([ask(client, transportOf(sdk, config, place), 2 * timeoutMs), late]);
	} catch (error) {
		return reasonOf(error);
	} finally {
		await client.close();
	}
}
