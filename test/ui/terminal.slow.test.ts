import {join} from 'node:path';
import {expect, test} from 'vitest';
import {descendantsOf, survivors} from '../support/processes.ts';
import {makeScratch, skill, wiring, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {startInTerminal} from '../support/terminal.ts';
import {until} from '../support/until.ts';
import {callByLastWord, describePdf, wordProject} from '../support/word-project.ts';

const flags = ['--shots', '1', '-j', '1'];
const restored = {screen: 'normal', cursorShown: true};

test('rates appear, an edit moves them, and joined keys, a resize, the editor and q all work', async () => {
	const scratch = makeScratch(wordProject);
	writeFiles(scratch.top, {editor: `#!/bin/sh\ncat > "$1" <<'END'\n${skill('Can split')}END\n`});
	const model = await startModel(callByLastWord);
	const terminal = startInTerminal(scratch, model, flags, {env: {EDITOR: join(scratch.top, 'editor')}});
	await terminal.shows(/2 cases, not run.*watching/s);

	terminal.type('r');
	await terminal.shows(/y same as/);
	terminal.type('y');
	await terminal.shows(/pdf .* 50% +2 /);
	writeFiles(scratch.project, describePdf('Can merge split'));
	await terminal.shows(/Won 1, lost 0.*pdf .* 100%.*won +Please split +\d\/\d.* +\d\/\d/s);

	terminal.type('\t /spl\r');
	await terminal.shows(/Cases 1 selected · \/spl/);
	terminal.resize(120, 40);
	await terminal.shows(/^(?:.*\n){39}.*\? help *$/);
	expect(terminal.rows().filter((row) => /^╭.{118}╮$/.test(row))).toHaveLength(1);

	// The second line of the header is the same at these widths, and must be drawn again all the same.
	for (const columns of [64, 60]) {
		terminal.resize(columns, 24);
		await until(
			() => terminal.rows()[2]?.trimEnd().length === columns && terminal.rows()[1]?.startsWith(' claude-haiku'),
		);
	}
	terminal.resize(120, 40);

	terminal.type('e');
	await terminal.shows(/watching.*v1 → v3/s);

	const family = descendantsOf(terminal.pid);
	terminal.type('q');
	expect(await terminal.ended()).toEqual({exitCode: 0, ...restored});
	await until(() => survivors(family).length === 0);
});

test.for([
	['Ctrl-C', 6],
	['SIGTERM', 1],
] as const)(
	'%s after %i saves restores the terminal, and leaves no process, not even a child of a hook',
	async ([how, saves]) => {
		const hooks = wiring({UserPromptSubmit: 'sleep 600 & wait'});
		const scratch = makeScratch({...wordProject, '.claude/settings.json': {hooks}});
		const terminal = startInTerminal(scratch, await startModel(), [...flags, '--timeout', '600']);
		await terminal.shows(/watching/);

		const family = [];
		for (let save = 1; save <= saves; save++) {
			writeFiles(scratch.project, describePdf(`Can split ${save}`));
			await terminal.shows(new RegExp(`v1 → v${save + 1}`));
			family.push(...descendantsOf(terminal.pid));
		}
		const sleepers = (): number => descendantsOf(terminal.pid).filter(({command}) => command === 'sleep 600').length;
		await until(() => sleepers() === 1);
		family.push(...descendantsOf(terminal.pid));
		if (how === 'Ctrl-C') terminal.type('\u0003');
		else process.kill(terminal.pid, how);

		expect(await terminal.ended()).toEqual({exitCode: 130, ...restored});
		await until(() => survivors(family).length === 0);
	},
);
