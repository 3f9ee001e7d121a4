import {randomUUID} from 'node:crypto';
import {basename, posix} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import * as z from 'zod';
import {unique} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import {messageOf, UserError} from '../../core/problem.ts';
import type {StagedFile} from '../../core/staging.ts';
import {parseJson} from '../../core/text.ts';
import type {Child, Exit} from '../../platform/child.ts';
import {splitLines} from '../../platform/process-tree.ts';
import {diffFiles, markUnknown, type Contents} from '../folder.ts';
import type {Command, Workspace} from '../sandbox.ts';
import {releaseSlot, takeSlot} from '../slots.ts';
import type {Box} from './box.ts';
import {exitMark, homeMark, numberLines, takeInOrder, type Launch, type SyncPlan} from './protocol.ts';
import {ignoreStatus, statusOf, withRetry} from './service.ts';

type Running = {readonly box: Box; readonly session: string; readonly command: string};

/** Chooses a sandbox for a process. */
type Place = (process: RemoteProcess) => Promise<Box>;

const reattachMs = 150;
const launchTries = 3;
const exitSchema = z.object({how: z.string(), ok: z.boolean(), stderr: z.string()});

/** A process in a session of its own. When the sandbox rather than the process fails, it exits as `lost`. */
export class RemoteProcess implements Child {
	readonly exited: Promise<Exit>;
	box: Box | undefined;
	private settle: ((exit: Exit) => void) | undefined;
	private readonly numbered = numberLines();
	private readonly take: (line: string) => void;
	private sending: Promise<Running | undefined>;
	private session: string | undefined;

	constructor(place: Place, prefix: string, {onLine, ...launch}: Launch & Pick<Command, 'onLine'>) {
		this.exited = new Promise((resolve) => (this.settle = resolve));
		this.take = takeInOrder((line) => {
			if (line.startsWith(exitMark)) this.finish(exitSchema.parse(parseJson(line.slice(1))));
			else if (this.settle) onLine(line.slice(1));
		});
		this.sending = this.launch(place, prefix).catch((error: unknown) => this.fail(error));
		this.write(JSON.stringify(launch));
	}

	readonly lose = (why: string): void => this.finish({how: `was lost: ${why}`, ok: false, stderr: '', lost: true});

	/** Call it as soon as the sandbox is chosen, so that the load is balanced. */
	assign(box: Box): Box {
		this.box = box;
		if (this.settle) box.processes.add(this.lose);
		return box;
	}

	private finish(exit: Exit): void {
		this.settle?.(exit);
		this.settle = undefined;
		this.box?.processes.delete(this.lose);
		if (this.session) this.box?.endSession(this.session);
		this.session = undefined;
	}

	private fail(error: unknown): undefined {
		if (!this.settle) return;
		this.box?.checkHealth();
		this.lose(error instanceof UserError ? error.message : `its sandbox did not answer (${messageOf(error)})`);
	}

	private async launch(place: Place, prefix: string): Promise<Running | undefined> {
		const box = await place(this);
		const {process} = box.handle;
		// A command whose response was lost may be running and would block a retry, so each attempt has its own session.
		for (let attempt = 1; this.settle; attempt++) {
			const session = `${prefix}-${randomUUID()}`;
			await withRetry(() => process.createSession(session)).catch(ignoreStatus(409));
			try {
				const request = {command: `${box.agent} launch 2>/dev/null`, runAsync: true, suppressInputEcho: true};
				const {cmdId: command} = await withRetry(() => process.executeSessionCommand(session, request), {only: [429]});
				if (!this.settle) {
					box.endSession(session);
					break;
				}
				this.session = session;
				this.follow({box, session, command}).catch((error: unknown) => this.fail(error));
				return {box, session, command};
			} catch (error) {
				box.endSession(session);
				if (attempt === launchTries || (statusOf(error) ?? 500) < 500) throw error;
			}
		}
		return undefined;
	}

	// An exit and a dropped connection both close the socket, and a replay may be partial, so each close is checked.
	private async follow({box: {handle}, session, command}: Running): Promise<void> {
		const {process} = handle;
		while (this.settle) {
			const lines = splitLines(this.take);
			const onOutput = (chunk: string): void => lines.push(Buffer.from(chunk));
			await process.getSessionCommandLogs(session, command, onOutput, () => {}).catch(() => {});
			if (!this.settle) return;
			const {exitCode} = await withRetry(() => process.getSessionCommand(session, command));
			const {stdout = ''} = await withRetry(() => process.getSessionCommandLogs(session, command));
			splitLines(this.take).push(Buffer.from(stdout));
			if (typeof exitCode === 'number') this.lose(`its agent exited with code ${exitCode}`);
			else await sleep(reattachMs);
		}
	}

	write(line: string): void {
		const data = this.numbered(line);
		this.sending = this.sending.then(async (running) => {
			if (!running || !this.settle) return undefined;
			const {box, session, command} = running;
			await withRetry(() => box.handle.process.sendSessionCommandInput(session, command, data))
				// 410 means that the process has exited. The log has the details.
				.catch(ignoreStatus(410))
				.catch((error: unknown) => this.fail(error));
			return running;
		});
	}

	kill(): void {
		this.finish({how: 'was ended', ok: false, stderr: ''});
	}
}

type Copy = {contents?: Contents; files?: readonly StagedFile[]; turn: Promise<unknown>};

const syncSeconds = 120;

/** One staged folder, kept in sync on every sandbox that runs a process for it. */
export class RemoteWorkspace implements Workspace {
	readonly root: string;
	// The local slot is the lock on the remote folder of the same name, since only this machine's launches share a sandbox.
	private readonly slot: string;
	private readonly name: string;
	private readonly copies = new Map<Box, Copy>();
	private readonly processes = new Set<RemoteProcess>();
	private files: readonly StagedFile[] = [];
	private isDisposed = false;

	constructor(
		project: string,
		private readonly choose: Place,
	) {
		this.slot = takeSlot(project);
		this.name = basename(this.slot);
		this.root = `${homeMark}/skillwatch/stages/${this.name}`;
	}

	// Sessions with this slot's name were left by a launch that was killed.
	private async endLeftovers(box: Box): Promise<void> {
		const sessions = await withRetry(() => box.handle.process.listSessions()).catch(() => []);
		for (const {sessionId} of sessions) if (sessionId.startsWith(`${this.name}-`)) box.endSession(sessionId);
	}

	private sync(box: Box): Promise<void> {
		const copy = memo(this.copies, box, () => ({turn: Promise.resolve()}));
		const mine = copy.turn.then(async () => {
			const {files} = this;
			if (copy.files === files) return;
			const {contents} = copy;
			if (!contents) await this.endLeftovers(box);
			// A link leads to a path on the user's machine.
			const copied = files.filter(({link}) => !link);
			const changes = diffFiles(contents ?? new Map(), copied);
			const write = changes.write.map(({path, hash, executable}) => ({path, hash, executable}));
			const plan: SyncPlan = {root: this.root, wipe: !contents, remove: changes.remove, write};
			const incoming = `${box.home}/skillwatch/incoming/${this.name}`;
			const sources = new Map(changes.write.map((file) => [file.hash, file.read()]));
			sources.set('plan.json', Buffer.from(JSON.stringify(plan)));
			const uploads = [...sources].map(([name, source]) => ({source, destination: `${incoming}/${name}`}));
			copy.files = undefined;
			copy.contents = contents && markUnknown(contents, changes);
			await withRetry(() => box.handle.fs.uploadFiles(uploads));
			const failure = await box.runAgent('sync', `${incoming}/plan.json`, syncSeconds);
			if (failure !== undefined) throw new Error(`the files could not be staged: ${failure}`);
			Object.assign(copy, {contents: changes.contents, files});
		});
		copy.turn = mine.catch(() => {});
		return mine;
	}

	async put(files: readonly StagedFile[]): Promise<void> {
		this.files = files;
		const update = (box: Box): Promise<void> =>
			this.sync(box).catch((error: unknown) => {
				// Prestarted processes would measure the old text.
				for (const process of this.processes)
					if (process.box === box) process.lose(`its files could not be updated (${messageOf(error)})`);
				box.checkHealth();
			});
		await Promise.all(unique([...this.processes].flatMap(({box}) => box ?? [])).map(update));
	}

	start(command: Command): Child {
		const place: Place = async (process) => {
			const box = await this.choose(process);
			await this.sync(box);
			return box;
		};
		const {root} = this;
		const process = new RemoteProcess(place, this.name, {...command, root, folder: posix.join(root, command.folder)});
		this.processes.add(process);
		void process.exited.then(() => this.processes.delete(process));
		return process;
	}

	async dispose(): Promise<void> {
		for (const process of this.processes) process.kill();
		if (!this.isDisposed) releaseSlot(this.slot);
		this.isDisposed = true;
	}
}
