import {join} from 'node:path';
import {expect, test} from 'vitest';
import {inline, tableRow} from '../../../src/report/markdown.ts';
import {runCli} from '../../support/cli.ts';
import {callPdf, pdfProject, positive} from '../../support/pdf-project.ts';
import {makeScratch, readFiles} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';

test.for([
	["Why doesn't it work (50%, 1/2)?", "Why doesn't it work (50%, 1/2)?"],
	['ask @octocat #12 GH-3 now', 'ask `@octocat #12 GH-3` now'],
	['see www.example.com or :tada:', 'see `www.example.com` or `:tada:`'],
	['a `b` *c*', 'a `` `b` *c* ``'],
	['1. first\n- second', '1\\. first `-` second'],
] as const)('%j is shown as it was typed', ([text, expected]) => {
	expect(inline(text)).toBe(expected);
});

test('no bar or line break ends a cell', () => {
	expect(tableRow(['a|b\nc', String.raw`d\|e`])).toBe('| `a\\|b` c | `d\\\u2060\\|e` |');
});

test('a report of many cases fits a comment, and counts what it left out', async () => {
	const many = Array.from({length: 1500}, (_, index) => ({prompt: `/pdf number ${index}`, expect: 'pdf'}));
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [positive, ...many]});
	await runCli(scratch, await startModel(callPdf), ['run', '--shots', '1', '--markdown', 'out/r.md']);
	const {'r.md': md = ''} = readFiles(join(scratch.project, 'out'));

	expect(md.length).toBeLessThan(65_536);
	expect(Number(/(\d+) more items left out/.exec(md)?.[1]) + (md.match(/explicit:/g)?.length ?? 0)).toBe(1500);
	expect(md).toMatch(/^## 1 of 1 case passed[^]*<\/details>/);
});
