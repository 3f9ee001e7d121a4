import {randomUUID} from 'node:crypto';
import {setTimeout as sleep} from 'node:timers/promises';
import * as z from 'zod';
import {messageOf, UserError} from '../../core/problem.ts';
import {parseJson} from '../../core/text.ts';
import type {Child, Exit} from '../../platform/child.ts';
import {splitLines} from '../../platform/process-tree.ts';
import type {Command} from '../sandbox.ts';
import type {Box} from './box.ts';
import {exitMark, numberLines, takeInOrder, type Launch} from './protocol.ts';
import {ignoreStatus, statusOf, withRetry} from './service.ts';

type Running = {readonly box: Box; readonly session: string; readonly command: string};

/** Chooses a sandbox, calls `onChosen` at once so that the load is balanced, and syncs its files. */
export type Place = (onChosen: (box: Box) => void) => Promise<Box>;

const reattachMs = 150;
const launchTries = 3;
const exitSchema = z.object({how: z.string(), ok: z.boolean(), stderr: z.string()});

/** A process in a session of its own. When the sandbox rather than the process fails, it exits as `lost`. */
export class RemoteProcess implements Child {
	readonly exited: Promise<Exit>;
	private settle: ((exit: Exit) => void) | undefined;
	private readonly numbered = numberLines();
	private readonly take: (line: string) => void;
	private sending: Promise<Running | undefined>;
	private box: Box | undefined;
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
		const box = await place((chosen) => {
			this.box = chosen;
			if (this.settle) chosen.processes.add(this.lose);
		});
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
