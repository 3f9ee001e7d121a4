import {render} from 'ink-testing-library';
import stringWidth from 'string-width';
import {expect, onTestFinished, test} from 'vitest';
import {workbench} from '../../src/ui/workbench.tsx';
import {runGrid, scoreHoldouts} from '../../src/watch/side-runs.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {lastFrameOf} from '../support/screen.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startFakeWatch} from '../support/watch.ts';

const escape = '\u001B';
const awkward = `日本語のとても長い説明 👩‍👩‍👧‍👦🇯🇵❤️ ${escape}[2J${escape}[45m${escape}]0;title\u0007\ttab ${'unbroken'.repeat(30)}`;
const name = `a-${'very-long-'.repeat(5)}name`;
const file = `.claude/skills/${name}/SKILL.md`;

const sizes = [
	[200, 50],
	[80, 24],
	[56, 16],
] as const;

// The keys that open each view from the main screen, and what it then shows.
const views: [keys: string, shows: RegExp][] = [
	['\r', /╭ Why/],
	['d', /^╭ v1 → v2 /m],
	['v', /╭ Variants/],
	['u', /╭ Confusion/],
	['l', /╭ Listing/],
	['clast comparison\r', /╭ Comparison/],
	['c', /╭ Setup/],
	['\tL', /╭ Label/],
	['?', /╭ Keys/],
	[':', /╭ Commands/],
	['@', /╭ Go to skill/],
	['i', /↵ done/],
	['t日本語 👩‍👩‍👧‍👦\r', /╭ Try/],
];

test('every view fits the screen at every size, and no text of a user or a model acts on the terminal', async () => {
	const scratch = makeScratch({
		[file]: skill(`Before ${awkward}`),
		'cases/all.yaml': [
			{prompt: `Missed ${awkward}\nsecond line`, expect: name, tags: [awkward]},
			{prompt: `Taken ${awkward}`, expect: 'none'},
			{prompt: 'Held out', expect: name, tags: ['holdout']},
		],
	});
	const model = await startModel(({prompt}) => ({text: awkward, calls: prompt.startsWith('Taken') ? [name] : []}));
	const {loop, save, idle} = await startFakeWatch(scratch, model);
	await save({[file]: skill(`After ${awkward} 追加`)});
	await runGrid(loop, [{hook: 'project'}, {hook: 'none'}]);
	await scoreHoldouts(loop);
	await idle();
	loop.tell(awkward, 'warning');

	const app = render(workbench(loop, () => {}));
	onTestFinished(() => app.unmount());
	// Our own styles are bold, dim and the eight text colours.
	const frame = (): string => lastFrameOf(app).replaceAll(new RegExp(`${escape}\\[(?:[012]|22|3\\d)m`, 'g'), '');
	const fitsAtEverySize = async (): Promise<void> => {
		for (const [columns, rows] of sizes) {
			for (const [key, value] of Object.entries({columns, rows}))
				Object.defineProperty(app.stdout, key, {value, configurable: true});
			app.stdout.emit('resize');
			await until(() => frame().split('\n').length === rows);
			const lines = frame().split('\n');
			expect.soft(lines.filter((line) => stringWidth(line) > columns || /\p{Cc}/u.test(line))).toEqual([]);
			expect.soft(lines.filter((line) => /^[│╭╰]/.test(line) && stringWidth(line) !== columns)).toEqual([]);
			expect.soft(lines.at(-1)).toMatch(/\? help|↵ done/);
		}
	};

	await until(() => app.stdout.listenerCount('resize') > 0);
	await fitsAtEverySize();
	expect(frame()).toContain('␛[2J');
	for (const [keys, shows] of views) {
		app.stdin.write(keys);
		await until(() => shows.test(frame()));
		await idle();
		await fitsAtEverySize();
		app.stdin.write(escape);
		await until(() => /╭ Skills.*\? help/s.test(frame()));
	}
});
