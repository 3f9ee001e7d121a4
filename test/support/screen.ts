import {stripVTControlCharacters} from 'node:util';
import {render} from 'ink-testing-library';
import {onTestFinished} from 'vitest';
import {workbench} from '../../src/ui/workbench.tsx';
import type {WatchLoop} from '../../src/watch/loop.ts';
import {until} from './until.ts';

export type Screen = {
	readonly text: () => string;
	/** The part of the screen left or right of the edge of the Skills pane, without the header and the footer. */
	readonly side: (which: 'left' | 'right') => string;
	/** Waits until the screen shows it, and fails with the screen if it never does. */
	readonly shows: (pattern: RegExp, side?: 'left' | 'right') => Promise<void>;
	/** Each text arrives as one chunk. */
	readonly type: (...keys: string[]) => void;
	/** Presses Esc, and waits for what follows. In a field, a key sent with it would be read as Alt and that key. */
	readonly escape: (pattern: RegExp) => Promise<void>;
};

export const arrows = {up: '\u001B[A', down: '\u001B[B', right: '\u001B[C', left: '\u001B[D'};

/** After a resize Ink flushes with an empty write, which the test's stream records as a frame. */
export function lastFrameOf({frames}: ReturnType<typeof render>): string {
	return frames.findLast(Boolean) ?? '';
}

/** The workbench on a loop in this process. */
export async function showWorkbench(loop: WatchLoop, columns = 80, rows = 24): Promise<Screen> {
	const app = render(workbench(loop, () => {}));
	onTestFinished(() => app.unmount());
	const text = (): string => stripVTControlCharacters(lastFrameOf(app));
	await until(() => app.stdout.listenerCount('resize') > 0);
	for (const [key, value] of Object.entries({columns, rows}))
		Object.defineProperty(app.stdout, key, {value, configurable: true});
	app.stdout.emit('resize');
	await until(() => text().split('\n').length === rows && new RegExp(`^╰.{${columns - 2}}[╯│]$`, 'm').test(text()));

	const side: Screen['side'] = (which) => {
		const body = text()
			.split('\n')
			.filter((line) => /^[╭│╰]/.test(line));
		const edge = (body[0]?.indexOf('╮') ?? 0) + 1;
		return body.map((line) => (which === 'left' ? line.slice(0, edge) : line.slice(edge))).join('\n');
	};
	const shows: Screen['shows'] = async (pattern, which) => {
		await until(() => pattern.test(which ? side(which) : text())).catch((cause: unknown) => {
			throw new Error(`The screen never showed ${pattern}:\n${text()}`, {cause});
		});
	};
	return {
		text,
		side,
		shows,
		type(...keys) {
			for (const chunk of keys) app.stdin.write(chunk);
		},
		escape(pattern) {
			app.stdin.write('\u001B');
			return shows(pattern);
		},
	};
}
