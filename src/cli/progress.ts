import type {ProgressEvent} from '../app/events.ts';
import {hasSpent, spendingText} from '../report/terminal/heading.ts';
import {bar, countdown} from '../report/text/figures.ts';
import {cut} from '../report/text/line.ts';
import {plainText, say, widthFor} from '../report/text/print.ts';

const redrawMs = 100;
const logEveryMs = 5000;
const shortWaitMs = 1500;

function describe({finished, total, spending, wait}: ProgressEvent): string {
	const spent = hasSpent(spending) ? `, ${spendingText(spending)}` : '';
	return `${finished}/${total} shots${spent}${wait && wait.until > Date.now() ? `; ${countdown(wait)}` : ''}`;
}

function isWaiting(progress: ProgressEvent | undefined): boolean {
	return (progress?.wait?.until ?? 0) > Date.now() + shortWaitMs;
}

/** One line that redraws on a terminal, and a line every few seconds in a log. */
export class ProgressLine {
	private latest: ProgressEvent | undefined;
	private timer: NodeJS.Timeout | undefined;

	update(progress: ProgressEvent): void {
		if (progress.finished >= progress.total) return this.stop();
		const {isTTY} = process.stderr;
		if (!isTTY && isWaiting(progress) && !isWaiting(this.latest)) say(describe(progress));
		this.latest = progress;
		this.timer ??= setInterval(() => this.draw(), isTTY ? redrawMs : logEveryMs);
	}

	/** Makes room for a message. The next redraw brings the line back. */
	clear(): void {
		if (this.timer && process.stderr.isTTY) process.stderr.write('\r\u001B[K');
	}

	stop(): void {
		this.clear();
		clearInterval(this.timer);
		this.timer = this.latest = undefined;
	}

	private draw(): void {
		const {stderr} = process;
		const {latest} = this;
		if (!latest) return;
		if (!stderr.isTTY) return say(describe(latest));
		const line = cut([...bar(latest.finished / latest.total, 20), ` ${describe(latest)}`], widthFor(stderr) - 1);
		stderr.write(`\r\u001B[K${plainText(line)}`);
	}
}
