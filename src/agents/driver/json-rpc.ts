import {JSONRPCClient, JSONRPCErrorException} from 'json-rpc-2.0';
import * as z from 'zod';
import {clip, oneLine, parseJson} from '../../core/text.ts';
import type {Exit} from '../../platform/child.ts';
import {AgentProcess} from '../shared/agent-process.ts';

const messageSchema = z.object({
	id: z.union([z.string(), z.number()]).nullable().default(null),
	method: z.string().optional(),
	params: z.unknown().optional(),
	result: z.unknown().optional(),
	error: z.object({message: z.string(), code: z.number().default(0)}).optional(),
});

/** A notification, or with `respond` a request of the other side. */
export type Incoming = {
	readonly method: string;
	readonly params: unknown;
	readonly respond?: (result: unknown) => void;
};

/** The message of an error with which the other side answered a request. Any other error is thrown on. */
export function refusalIn(error: unknown): string {
	if (error instanceof JSONRPCErrorException) return error.message;
	throw error;
}

/** JSON-RPC with a process, one message a line. */
export abstract class JsonRpc extends AgentProcess {
	private readonly client = new JSONRPCClient((message: object) => this.write(message));

	request(method: string, params: unknown): Promise<unknown> {
		return this.whileAlive(this.client.request(method, params));
	}

	notify(method: string, params?: unknown): void {
		this.client.notify(method, params);
	}

	protected abstract onMessage(message: Incoming): void;

	/** For a line that is no message. */
	protected onText(_line: string): void {}

	protected errorOf({how, stderr}: Exit): Error {
		return new Error(`it ${how}${stderr ? `: ${clip(oneLine(stderr.slice(-300)), 300)}` : ''}`);
	}

	// Codex leaves out the "jsonrpc" field, so the library's own server would reject its messages.
	protected receive(line: string): void {
		const {data} = messageSchema.safeParse(parseJson(line));
		if (!data) return this.onText(line);
		const {id, method, params, result = null, error} = data;
		const answer = {jsonrpc: '2.0', id} as const;
		if (method === undefined) return this.client.receive(error ? {...answer, error} : {...answer, result});
		const respond = (value: unknown): void => this.write({...answer, result: value});
		this.onMessage({method, params, respond: id === null ? undefined : respond});
	}
}
