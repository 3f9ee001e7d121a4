import {existsSync, renameSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {link, readTree} from '../support/links.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {startInTerminal} from '../support/terminal.ts';
import {until} from '../support/until.ts';
import {callByLastWord, wordProject} from '../support/word-project.ts';

test('a restore lists 40 files and a link at 80 by 24, and leaves the shared folder as it is', async () => {
	const scratch = makeScratch(wordProject);
	const shared = join(scratch.top, 'shared');
	writeFiles(shared, {'SKILL.md': skill('Can sum')});
	const before = [readTree(scratch.project), readTree(shared)];
	const names = Array.from({length: 40}, (_, index) => `.claude/skills/pdf/notes/${index + 10}.md`);
	const terminal = startInTerminal(scratch, await startModel(callByLastWord), ['--shots', '1', '-j', '1']);
	await terminal.shows(/watching/);
	link(scratch.project, '.claude/skills/sums', '../../../shared');
	await terminal.shows(/v1 → v2/);
	writeFiles(scratch.top, Object.fromEntries(names.map((name) => [`notes/${name.slice(-5)}`, name])));
	renameSync(join(scratch.top, 'notes'), join(scratch.project, '.claude/skills/pdf/notes'));
	await terminal.shows(/v3/);

	terminal.type('vGw');
	await terminal.shows(/1–\d+ of 41.*Restore v1\? It removes 40 files and changes 1 link\..*j k scroll/s);
	const seen = terminal.rows();
	terminal.type('\u001B[6~');
	await terminal.shows(/[1-9]\d–\d+ of 41/);
	seen.push(...terminal.rows());
	terminal.type('G');
	await terminal.shows(/unlink +\.claude\/skills\/sums → \.\.\/\.\.\/\.\.\/shared.*–41 of 41/s);
	seen.push(...terminal.rows());
	expect(names.filter((name) => !seen.some((row) => row.includes(`remove  ${name}`)))).toEqual([]);

	terminal.type('y');
	await until(() => !existsSync(join(scratch.project, '.claude/skills/pdf/notes')));
	expect([readTree(scratch.project), readTree(shared)]).toEqual(before);
});
