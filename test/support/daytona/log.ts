import type {Readable} from 'node:stream';
import {setTimeout as sleep} from 'node:timers/promises';
import type {WebSocket} from 'ws';

const markers = {stdout: '\u0001\u0001\u0001', stderr: '\u0002\u0002\u0002'};
const atomicWrite = 4096;
const frameSizes = [2, 1024, 61, 1024, 1, 509];
const lateClose = 1000;

type Channel = keyof typeof markers;

/** One command's output. It is kept as latin1, a character a byte, so that it can be cut anywhere. */
export class Log {
	readonly #followers = new Set<WebSocket>();
	#bytes = '';
	#frames = 0;
	#finished = false;
	#partialReplay = false;

	/** Holds output until a newline, and writes a long line in pieces, between which the other stream may write. */
	async copy(channel: Channel, stream: Readable): Promise<void> {
		let held = '';
		for await (const chunk of stream.setEncoding('latin1')) {
			const lines = (held + (chunk as string)).split('\n');
			held = lines.pop() ?? '';
			for (const line of lines) await this.#writeLine(channel, line);
		}
		if (held) await this.#writeLine(channel, held);
	}

	echo(text: string): void {
		this.#append(markers.stdout + Buffer.from(text).toString('latin1'));
	}

	read(): {output: string; stdout: string; stderr: string} {
		const decode = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
		const parts = this.#bytes.split(new RegExp(`(${markers.stdout}|${markers.stderr})`));
		const only = (channel: Channel): string =>
			decode(parts.filter((_, index) => parts[index - 1] === markers[channel]).join(''));
		return {output: decode(this.#bytes), stdout: only('stdout'), stderr: only('stderr')};
	}

	follow(socket: WebSocket): void {
		if (this.#partialReplay) {
			this.#partialReplay = false;
			this.#send(socket, this.#bytes.slice(0, this.#bytes.length >> 1));
			socket.close(1000);
			return;
		}
		this.#followers.add(socket);
		socket.on('close', () => this.#followers.delete(socket));
		this.#send(socket, this.#bytes);
		if (this.#finished) closeLate(socket);
	}

	finish(): void {
		this.#finished = true;
		for (const socket of this.#followers) closeLate(socket);
	}

	close(): void {
		for (const socket of this.#followers) socket.close(1000);
	}

	/** With `partialReplay`, the next follower gets half of the log and then a clean close. */
	drop(partialReplay = false): void {
		this.#partialReplay = partialReplay;
		for (const socket of this.#followers) socket.terminate();
	}

	async #writeLine(channel: Channel, line: string): Promise<void> {
		const bytes = `${markers[channel]}${line}\n`;
		for (let start = 0; start < bytes.length; start += atomicWrite) {
			if (start > 0) await sleep(5);
			this.#append(bytes.slice(start, start + atomicWrite));
		}
	}

	#append(bytes: string): void {
		this.#bytes += bytes;
		for (const socket of this.#followers) this.#send(socket, bytes);
	}

	#send(socket: WebSocket, bytes: string): void {
		for (let start = 0; start < bytes.length;) {
			const end = start + (frameSizes[this.#frames++ % frameSizes.length] ?? 1);
			socket.send(Buffer.from(bytes.slice(start, end), 'latin1'));
			start = end;
		}
	}
}

function closeLate(socket: WebSocket): void {
	setTimeout(() => socket.close(1000), lateClose).unref();
}
