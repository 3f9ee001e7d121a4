import * as z from 'zod';
import {clip, oneLine, parseJson} from '../../core/text.ts';
import type {Child} from '../../platform/child.ts';
import type {Command, Workspace} from '../../sandbox/sandbox.ts';

const idSchema = z.union([z.string(), z.number()]);
const messageSchema = z.object({
	id: idSchema.nullish(),
	method: z.string().optional(),
	params: z.unknown().optional(),
	result: z.unknown().optional(),
	error: z.object({message: z.string()}).optional(),
});

/** A notification, or with `respond` a request of the other side. */
export type Incoming = {
	readonly method: string;
	readonly params: unknown;
	readonly respond?: (result: unknown) => void;
};

/** The other side answered a request with an error. */
export class RpcError extends Error {}

/** JSON-RPC with a process, one message a line. */
export class JsonRpc {
	/** Settles with the error that pending and later requests are rejected with. */
	readonly exited: Promise<Error>;
	private exit: Error | undefined;
	private lastId = 0;
	private readonly child: Child;
	private readonly pending = new Map<string | number, {resolve(result: unknown): void; reject(error: Error): void}>();

	constructor(
		workspace: Workspace,
		command: Omit<Command, 'onLine'>,
		private readonly onMessage: (message: Incoming) => void,
		private readonly onText: (line: string) => void = () => {},
	) {
		this.child = workspace.start({...command, onLine: (line) => this.receive(line)});
		this.exited = this.child.exited.then(({how, stderr}) => {
			const error = new Error(`it ${how}${stderr ? `: ${clip(oneLine(stderr.slice(-300)), 300)}` : ''}`);
			this.exit = error;
			for (const waiting of this.pending.values()) waiting.reject(error);
			this.pending.clear();
			return error;
		});
	}

	get isRunning(): boolean {
		return this.exit === undefined;
	}

	request(method: string, params: unknown): Promise<unknown> {
		if (this.exit) return Promise.reject(this.exit);
		const id = ++this.lastId;
		this.send({id, method, params});
		return new Promise((resolve, reject) => this.pending.set(id, {resolve, reject}));
	}

	notify(method: string, params?: unknown): void {
		this.send({method, params});
	}

	/** Ends the process, and leaves its workspace in place. */
	async close(): Promise<void> {
		this.child.kill();
		await this.exited;
	}

	private send(message: object): void {
		this.child.write(JSON.stringify({jsonrpc: '2.0', ...message}));
	}

	private receive(line: string): void {
		const {data} = messageSchema.safeParse(parseJson(line));
		if (!data) return this.onText(line);
		const {id, method, params, result, error} = data;
		const hasId = id !== undefined && id !== null;
		if (method !== undefined)
			return this.onMessage({method, params, respond: hasId ? (answer) => this.send({id, result: answer}) : undefined});
		const waiting = hasId ? this.pending.get(id) : undefined;
		if (hasId) this.pending.delete(id);
		return error ? waiting?.reject(new RpcError(error.message)) : waiting?.resolve(result);
	}
}
