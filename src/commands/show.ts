import type {Settings} from '../core/settings.ts';
import type {Line} from '../report/text/line.ts';
import {print, widthFor} from '../report/text/print.ts';

/** Prints what a person needs in order to answer the next question. With `--json`, stdout is kept for the result. */
export function show({json}: Pick<Settings, 'json'>, toText: (width: number) => readonly Line[]): void {
	const stream = json ? process.stderr : process.stdout;
	print(stream, toText(widthFor(stream)));
}
