import type {Batch} from '../engine/batch.ts';
import type {Session} from '../app/session.ts';
import {bar, countdown} from '../report/text/figures.ts';
import {spending} from '../report/terminal/heading.ts';
import {cut} from '../report/text/line.ts';
import {plainText, say, widthFor} from '../report/text/print.ts';

const logEveryMs = 5000;
const shortWaitMs = 1500;

/** One line that redraws on a terminal, and a line every few seconds in a log. */
export async function showProgress(rig: Session, batch: Batch): Promise<void> {
	const {stderr} = process;
	const {engine} = rig;
	const words = (): string =>
		`${batch.finished}/${batch.total} shots${rig.budget.spentUsd > 0 ? `, ${spending(rig)}` : ''}${engine.wait ? `; ${countdown(engine.wait)}` : ''}`;
	let wasWaiting = false;
	const announceWait = (): void => {
		const isWaiting = (engine.wait?.until ?? 0) > Date.now() + shortWaitMs;
		if (isWaiting && !wasWaiting) say(words());
		wasWaiting = isWaiting;
	};
	if (!stderr.isTTY) engine.on('change', announceWait);
	const redraw = (): void => {
		const line = cut([...bar(batch.finished / batch.total, 20), ` ${words()}`], widthFor(stderr) - 1);
		stderr.write(`\r\u001B[K${plainText(line)}`);
	};
	const timer = stderr.isTTY ? setInterval(redraw, 100) : setInterval(() => say(words()), logEveryMs);
	await batch.done;
	clearInterval(timer);
	engine.off('change', announceWait);
	if (stderr.isTTY) stderr.write('\r\u001B[K');
}
