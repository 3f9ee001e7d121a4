import {execFileSync} from 'node:child_process';
import {randomUUID} from 'node:crypto';
import {closeSync, constants, mkdtempSync, openSync, writeFileSync} from 'node:fs';
import {Socket} from 'node:net';
import {join} from 'node:path';
import {findTool, quote} from './image.ts';
import {Log} from './log.ts';

/** One command of a session, with a named pipe for each of its streams. */
export class Command {
	readonly id = randomUUID();
	readonly log = new Log();
	readonly command: string;
	/** What the session's shell is given to run it. */
	readonly shellText: string;
	/** Settles with the exit code recorded, or when the session is gone. */
	readonly over: Promise<void>;
	exitCode: number | undefined;
	readonly #echo: boolean;
	readonly #stdin: Socket;
	readonly #readers: Socket[] = [];
	readonly #writers: number[] = [];
	readonly #copied: Promise<unknown>;
	#settle = (): void => {};

	constructor(command: string, echo: boolean, root: string) {
		this.command = command;
		this.#echo = echo;
		this.over = new Promise((resolve) => (this.#settle = resolve));
		const folder = mkdtempSync(join(root, 'command-'));
		const word = (name: string): string => quote(join(folder, name));
		const open = (name: string, mode: number): number => openSync(join(folder, name), mode | constants.O_NONBLOCK);
		writeFileSync(join(folder, 'script'), `${command}\n`);
		execFileSync(findTool('mkfifo') ?? 'mkfifo', ['stdin', 'stdout', 'stderr'], {cwd: folder, env: {}});
		this.shellText = `{ . ${word('script')}; } <${word('stdin')} >${word('stdout')} 2>${word('stderr')}; echo $?\n`;
		this.#stdin = new Socket({fd: open('stdin', constants.O_RDWR), readable: false}).on('error', () => {});
		const copies = (['stdout', 'stderr'] as const).map((channel) => {
			const reader = new Socket({fd: open(channel, constants.O_RDONLY), writable: false});
			this.#readers.push(reader);
			// Keeps the pipe from reading as ended before the shell has opened it.
			this.#writers.push(open(channel, constants.O_WRONLY));
			return this.log.copy(channel, reader);
		});
		this.#copied = Promise.allSettled(copies);
	}

	input(data: string): void {
		const line = data.endsWith('\n') ? data : `${data}\n`;
		if (this.#echo) this.log.echo(line);
		this.#stdin.write(line);
	}

	/** Waits for whoever still holds the output, such as a background child. */
	async drain(): Promise<void> {
		for (const writer of this.#writers.splice(0)) closeSync(writer);
		await this.#copied;
	}

	finish(exitCode: number): void {
		this.exitCode = exitCode;
		this.log.finish();
		this.release();
	}

	release(): void {
		void this.drain();
		for (const pipe of [this.#stdin, ...this.#readers]) pipe.destroy();
		this.#settle();
	}

	toJSON(): {id: string; command: string; exitCode: number | undefined} {
		return {id: this.id, command: this.command, exitCode: this.exitCode};
	}
}
