import * as z from 'zod';
import type {Command, Workspace} from '../../sandbox/sandbox.ts';
import type {ListingFault, Question, Reply, Server} from '../driver/driver.ts';
import {JsonRpc, RpcError, type Incoming} from '../driver/json-rpc.ts';
import {AcpShot} from './acp-shot.ts';
import {explainFault} from './explain.ts';
import type {SettingsFile} from './settings.ts';
import {noTelemetry, Telemetry} from './telemetry.ts';

type Options = {
	readonly workspace: Workspace;
	readonly command: Omit<Command, 'onLine'>;
	readonly settingsFiles: readonly SettingsFile[];
	readonly isLoopback: boolean;
};

const sessionSchema = z.object({sessionId: z.string(), models: z.object({currentModelId: z.string()})});
const updateSchema = z.object({sessionId: z.string(), update: z.unknown()});

// A session cannot be closed, and with 50 skills each adds about 10 MB to the 260 MB of a new process.
const mostSessions = 40;

/** One `gemini --acp`, with a session for each shot. */
export class AcpServer implements Server {
	private readonly rpc: JsonRpc;
	private readonly shots = new Map<string, AcpShot>();
	/** Updates that were read together with the answer that names their session. */
	private readonly early = new Map<string, unknown[]>();
	private sessions = 0;
	private onSignIn: (error: Error) => void = () => {};

	private constructor(
		private readonly options: Options,
		private readonly telemetry: Telemetry | undefined,
	) {
		const {workspace, command} = options;
		const env = {...command.env, ...(telemetry?.variables ?? noTelemetry)};
		this.rpc = new JsonRpc(
			workspace,
			{...command, env},
			(message) => this.receive(message),
			(line) => {
				// It would take our messages for the code of a new login, and never answer.
				if (line.includes('URL to authorize'))
					this.onSignIn(new Error('its login is no longer valid. Run "gemini" and sign in again'));
			},
		);
	}

	static async start(options: Options): Promise<AcpServer> {
		const telemetry = options.isLoopback ? undefined : await Telemetry.start();
		try {
			const server = new AcpServer(options, telemetry);
			void server.rpc.gone.then(() => telemetry?.close());
			await new Promise((resolve, reject) => {
				server.onSignIn = reject;
				server.rpc.request('initialize', {protocolVersion: 1, clientCapabilities: {}}).then(resolve, reject);
			});
			await telemetry?.confirm();
			return server;
		} catch (error) {
			telemetry?.close();
			throw error;
		}
	}

	get isUsable(): boolean {
		return this.rpc.isAlive && this.sessions < mostSessions;
	}

	async ask(question: Question): Promise<Reply> {
		const {workspace, command} = this.options;
		this.sessions++;
		let answer: unknown;
		try {
			answer = await this.rpc.request('session/new', {cwd: `${workspace.root}/${command.folder}`, mcpServers: []});
		} catch (error) {
			if (error instanceof RpcError) return {end: 'failed', message: error.message};
			throw error;
		}
		const {sessionId: id, models} = sessionSchema.parse(answer);
		const shot = new AcpShot({rpc: this.rpc, id, telemetry: this.telemetry}, question);
		this.shots.set(id, shot);
		for (const update of this.early.get(id) ?? []) shot.receive(update);
		this.early.delete(id);
		const reply = await shot.take().finally(() => this.shots.delete(id));
		// "auto" picks a model for each prompt. That choice is part of what is measured, and no change of model.
		return /^auto\b/.test(models.currentModelId) ? {...reply, model: models.currentModelId} : reply;
	}

	// Each session reads the skills again.
	async reload(): Promise<void> {}

	async explain({text}: {readonly text: string}, fault: ListingFault): Promise<string> {
		return explainFault(text, fault, this.options.settingsFiles);
	}

	private receive({method, params, respond}: Incoming): void {
		// It may ask only for permission, since no capability was offered.
		if (respond) return respond({outcome: {outcome: 'cancelled'}});
		const {data} = updateSchema.safeParse(params);
		if (method !== 'session/update' || !data) return;
		const shot = this.shots.get(data.sessionId);
		if (shot) shot.receive(data.update);
		else this.early.set(data.sessionId, [...(this.early.get(data.sessionId) ?? []), data.update]);
	}
}
