import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import type {Daytona, Sandbox as Handle} from '@daytonaio/sdk';
import {hashBytes} from '../../core/hash.ts';
import {clip, oneLine, quoteForShell} from '../../core/text.ts';
import {packageFolder} from '../../platform/folders.ts';
import {lookUp, withRetry} from './service.ts';

const startSeconds = 120;
const settleMs = 500;
const stoppedStates = new Set(['stopped', 'archived', 'paused']);
const broken = new Set(['error', 'build_failed']);

/** Starts a sandbox that has stopped. Undefined if it no longer exists or is broken. */
export async function wake(service: Daytona, id: string, onStart: () => void): Promise<Handle | undefined> {
	for (const deadline = Date.now() + startSeconds * 1000; Date.now() < deadline; await sleep(settleMs)) {
		const handle = await lookUp(service, id);
		if (!handle || broken.has(handle.state ?? '')) return undefined;
		if (handle.state === 'started') return handle;
		if (stoppedStates.has(handle.state ?? '')) {
			onStart();
			await withRetry(() => handle.start(startSeconds), {also: [409]});
			return handle;
		}
	}
	return undefined;
}

/** One Daytona sandbox with our agent on it. */
export class Box {
	dead = false;
	/** Set while it is being checked, or started again. */
	recovering: Promise<void> | undefined;
	/** For each running process, a callback that marks it as lost. */
	readonly processes = new Set<(why: string) => void>();
	/** Deleting a session can take five seconds, so only the fleet's close waits for these. */
	readonly endings = new Set<Promise<unknown>>();

	private constructor(
		readonly handle: Handle,
		readonly home: string,
		/** The shell text that starts the agent. */
		readonly agent: string,
		private readonly service: Daytona,
		private readonly tell: (message: string) => void,
	) {}

	static async setUp(service: Daytona, handle: Handle, tell: (message: string) => void): Promise<Box> {
		const [home = '', node] = await Promise.all([
			withRetry(() => handle.getUserHomeDir()),
			withRetry(() => handle.process.executeCommand('command -v node')),
		]);
		if (node.exitCode !== 0) throw new Error('the sandbox has no Node');
		const source = readFileSync(join(packageFolder(), 'dist', 'agent.cjs'));
		const destination = `${home}/skillwatch/agent-${hashBytes(source)}.cjs`;
		await withRetry(() => handle.fs.uploadFiles([{source, destination}]));
		const program = node.result.trim().split('\n').at(-1) ?? 'node';
		return new Box(handle, home, [program, destination].map(quoteForShell).join(' '), service, tell);
	}

	/** Runs one of the agent's short, idempotent commands. Returns the error text, if any. */
	async runAgent(verb: 'install' | 'reach' | 'sync', operand: string, seconds: number): Promise<string | undefined> {
		const command = `${this.agent} ${verb} ${quoteForShell(operand)}`;
		const {process} = this.handle;
		const {exitCode, result} = await withRetry(() => process.executeCommand(command, undefined, undefined, seconds));
		return exitCode === 0 ? undefined : clip(oneLine(result), 400) || `exit code ${exitCode}`;
	}

	endSession(id: string): void {
		const ending = withRetry(() => this.handle.process.deleteSession(id)).catch(() => {});
		this.endings.add(ending);
		void ending.then(() => this.endings.delete(ending));
	}

	/** After a request has failed: finds out whether the sandbox has stopped or died, and starts it if it can. */
	checkHealth(): void {
		if (this.dead) return;
		const loseAll = (why: string): void => {
			for (const lose of this.processes) lose(why);
		};
		const onStart = (): void => {
			loseAll('its sandbox had stopped');
			this.tell(`Daytona: ${this.handle.name} had stopped; starting it…`);
		};
		this.recovering ??= wake(this.service, this.handle.id, onStart)
			.catch(() => undefined)
			.then((handle) => {
				this.recovering = undefined;
				if (handle) return;
				this.dead = true;
				loseAll('its sandbox died');
				this.tell(`Daytona: ${this.handle.name} is gone; its shots move to another sandbox.`);
			});
	}
}
