import pTimeout from 'p-timeout';
import {parseDocument} from 'yaml';
import * as z from 'zod';
import {workFolder} from '../../core/snapshot.ts';
import type {Command} from '../../sandbox/sandbox.ts';
import type {Launch, ListingFault, Question, Reply, Server} from '../driver/driver.ts';
import {JsonRpc, refusalIn, type Incoming} from '../driver/json-rpc.ts';
import {sendJson, type Incoming as HttpRequest} from '../shared/loopback-server.ts';
import {AcpShot} from './acp-shot.ts';
import {exportMs, noTelemetry, readRecords, telemetryVariables} from './request-log.ts';
import type {SettingsFile} from './settings.ts';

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

export function explainFault(text: string, fault: ListingFault, files: readonly SettingsFile[]): string {
	const frontmatter = frontmatterPattern.exec(text)?.[1];
	if (fault === 'dropped') return whyDropped(frontmatter, files);
	if (fault === 'name-only') return 'its "description" is empty: write one';
	return parseDocument(frontmatter ?? '').errors.length > 0
		? 'its frontmatter is not valid YAML, so the description ends at the first blank line or comment: fix the YAML'
		: 'it reads a shorter description than the file has: put the text in quotes';
}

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
	private onRecord = (): void => {};
	private readonly firstRecord = new Promise<void>((resolve) => (this.onRecord = resolve));

	private constructor(
		private readonly launch: Launch,
		command: Omit<Command, 'onLine'>,
		private readonly settingsFiles: readonly SettingsFile[],
	) {
		const telemetry = this.hasTelemetry ? launch.loopback.route((sent) => this.receiveTelemetry(sent)) : undefined;
		const env = {...command.env, ...(telemetry ? telemetryVariables(telemetry.url) : noTelemetry)};
		const onText = (line: string): void => {
			// It would take our messages for the code of a new login, and never answer.
			if (line.includes('URL to authorize'))
				this.onSignIn(new Error('its login is no longer valid. Run "gemini" and sign in again'));
		};
		this.rpc = new JsonRpc(launch.workspace, {...command, env}, (message) => this.receive(message), onText);
		void this.rpc.gone.then(() => telemetry?.close());
	}

	static async start(
		launch: Launch,
		command: Omit<Command, 'onLine'>,
		files: readonly SettingsFile[],
	): Promise<Server> {
		const server = new AcpServer(launch, command, files);
		await new Promise((resolve, reject) => {
			server.onSignIn = reject;
			server.rpc.request('initialize', {protocolVersion: 1, clientCapabilities: {}}).then(resolve, reject);
		});
		// The records of its start are waited for, so that nothing is spent on a reply that could not be read.
		const message = 'it sent no local telemetry, which skillwatch needs in order to see replies';
		if (server.hasTelemetry)
			await pTimeout(server.rpc.whileAlive(server.firstRecord), {milliseconds: exportMs, message});
		return server;
	}

	private get hasTelemetry(): boolean {
		return this.launch.loopbackUrl === undefined;
	}

	get isUsable(): boolean {
		return this.rpc.isAlive && this.sessions < mostSessions;
	}

	async ask(question: Question): Promise<Reply> {
		this.sessions++;
		let answer: unknown;
		try {
			answer = await this.rpc.request('session/new', {
				cwd: `${this.launch.workspace.root}/${workFolder}`,
				mcpServers: [],
			});
		} catch (error) {
			return {end: 'failed', message: refusalIn(error)};
		}
		const {sessionId: id, models} = sessionSchema.parse(answer);
		const shot = new AcpShot({rpc: this.rpc, id, hasTelemetry: this.hasTelemetry}, question);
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
		return explainFault(text, fault, this.settingsFiles);
	}

	// Nothing is stored or passed on.
	private receiveTelemetry({body, response}: HttpRequest): void {
		for (const record of readRecords(body)) {
			this.onRecord();
			this.shots.get(String(record['session.id']))?.addRecord(record);
		}
		sendJson(response, {});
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
