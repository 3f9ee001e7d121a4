import type {Batch} from '../measure/batch.ts';
import type {Rig} from '../measure/rig.ts';
import {bar} from '../report/figures.ts';
import {spending} from '../report/heading.ts';
import {cut} from '../report/line.ts';
import {plainText, say, widthFor} from '../report/print.ts';

const logEveryMs = 5000;

/** One line that redraws on a terminal, and a line every few seconds in a log. */
export async function showProgress(rig: Rig, batch: Batch): Promise<void> {
	const {stderr} = process;
	const words = (): string =>
		`${batch.finished}/${batch.total} shots${rig.budget.spentUsd > 0 ? `, ${spending(rig)}` : ''}`;
	const redraw = (): void => {
		const line = cut([...bar(batch.finished / batch.total, 20), ` ${words()}`], widthFor(stderr) - 1);
		stderr.write(`\r\u001B[K${plainText(line)}`);
	};
	const timer = stderr.isTTY ? setInterval(redraw, 100) : setInterval(() => say(words()), logEveryMs);
	await batch.done;
	clearInterval(timer);
	if (stderr.isTTY) stderr.write('\r\u001B[K');
}
