import type {ChildProcessWithoutNullStreams} from 'node:child_process';
import {createInterface} from 'node:readline';
import {setTimeout as sleep} from 'node:timers/promises';
import {Command} from './command.ts';
import {killAll, signalAll} from './family.ts';

export type Shell = {readonly child: ChildProcessWithoutNullStreams; readonly family: () => number[]};

const grace = 5000;

/** One shell, into which commands are sourced one after another. */
export class Session {
	readonly sessionId: string;
	readonly commands: Command[] = [];
	/** The shell has gone, so no exit code will be recorded again. */
	ended = false;
	readonly #shell: Shell;
	readonly #root: string;
	readonly #statuses: AsyncIterator<string>;
	#queue = Promise.resolve();

	constructor(sessionId: string, shell: Shell, root: string) {
		this.sessionId = sessionId;
		this.#shell = shell;
		this.#root = root;
		this.#statuses = createInterface({input: shell.child.stdout})[Symbol.asyncIterator]();
		shell.child.stderr.resume();
		shell.child.on('exit', () => (this.ended = true));
	}

	run(text: string, echo: boolean): Command {
		const command = new Command(text, echo, this.#root);
		this.commands.push(command);
		this.#queue = this.#queue.then(async () => {
			if (this.ended) return;
			this.#shell.child.stdin.write(command.shellText);
			const status = await this.#statuses.next();
			await command.drain();
			if (!status.done && !this.ended) command.finish(Number(status.value));
		});
		return command;
	}

	async terminate(): Promise<void> {
		const {family} = this.#shell;
		this.ended = true;
		signalAll(family(), 'SIGTERM');
		const deadline = Date.now() + grace;
		do await sleep(100);
		while (family().length > 0 && Date.now() < deadline);
		killAll(family);
		this.forget('close');
	}

	forget(followers: 'close' | 'drop'): void {
		this.ended = true;
		for (const command of this.commands) {
			command.log[followers]();
			command.release();
		}
	}

	toJSON(): {sessionId: string; commands: Command[]} {
		return {sessionId: this.sessionId, commands: this.commands};
	}
}
