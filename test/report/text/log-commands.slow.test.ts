import {stripVTControlCharacters} from 'node:util';
import fc from 'fast-check';
import {expect, test} from 'vitest';
import {escapeLogCommands, escapeLogCommandsInJson} from '../../../src/report/text/print.ts';
import {runCli, startCli} from '../../support/cli.ts';
import {pdfProject, positive} from '../../support/pdf-project.ts';
import {makeScratch} from '../../support/scratch.ts';
import {startModel} from '../../support/scripted-model.ts';
import {until} from '../../support/until.ts';

/** The lines that a CI runner would try to execute. */
function commandsIn(output: string): string[] {
	return stripVTControlCharacters(output)
		.split(/[\r\n]/)
		.filter((line) => /^[\s\u0085]*::|##\[|##vso\[/.test(line.replaceAll('\u2060', '')));
}

test.for([
	['::error::a', String.raw`\::error::a`],
	['a\n \u00A0::add-mask::b\r::stop-commands::c', 'a\n \u00A0\\::add-mask::b\r\\::stop-commands::c'],
	['\u001B[31m ::error::a', '\u001B[31m \\::error::a'],
	['a ##[error]b ##vso[task.complete]', String.raw`a ##\[error]b ##vso\[task.complete]`],
	['std::vector ## [a] #[b]', 'std::vector ## [a] #[b]'],
])('%j is written as %j', ([text = '', written]) => {
	expect(escapeLogCommands(text)).toBe(written);
});

test('no text becomes a command, and JSON keeps its values', () => {
	const pieces = fc.constantFrom('::', ':', '##', '#', '[', 'vso', 'a', ' ', '\t', '\u0085', '\n', '\r', '\\', '"');
	const property = fc.property(fc.array(pieces, {maxLength: 12}), (parts) => {
		const text = parts.join('');
		const json = escapeLogCommandsInJson(JSON.stringify({[text]: [text]}, null, 2));
		expect(commandsIn(`${escapeLogCommands(text)}\n${json}`)).toEqual([]);
		expect(escapeLogCommands(text).replaceAll('\\', '')).toBe(text.replaceAll('\\', ''));
		expect(JSON.parse(json)).toEqual({[text]: [text]});
	});
	fc.assert(property, {seed: 1, numRuns: 2000});
});

const tags = ['::error::tag', '##[error]tag'];
const project = {...pdfProject, 'cases/all.yaml': [{...positive, tags}]};
const offline = ['--model', 'offline', '--shots', '1'];

test('tags stay text in a report, and are unchanged in JSON', async () => {
	const [scratch, model] = [makeScratch(project), await startModel()];
	const text = await runCli(scratch, model, ['run', ...offline]);
	expect(text.stdout).toContain(String.raw`\::error::tag`);
	expect(commandsIn(text.stdout + text.stderr)).toEqual([]);

	const {stdout, json} = await runCli(scratch, model, ['run', ...offline, '--json']);
	expect(json).toMatchObject({arms: [{cases: [{tags}]}]});
	expect(commandsIn(stdout)).toEqual([]);
});

test('the JSON lines of the watch loop hold no command', async () => {
	const {output} = startCli(makeScratch(project), await startModel(), [...offline, '--json']);
	await until(() => output.stdout.includes('\n'));
	expect(JSON.parse(output.stdout.split('\n')[0] ?? '')).toMatchObject({arms: [{cases: [{tags}]}]});
	expect(commandsIn(output.stdout)).toEqual([]);
});

test.for([
	['an unknown flag', ['run', '--a\n::error::x ##[error]y']],
	['an unknown command', ['a\n::error::x ##[error]y']],
	['an error message', ['run', '--tag', 'a\n  ::error::x ##[error]y']],
] as const)('%s stays text on stderr', async ([, args]) => {
	const {exitCode, stderr} = await runCli(makeScratch(project), await startModel(), args);
	expect(exitCode).toBe(2);
	expect(stderr).toContain(String.raw`\::error::x ##\[error]y`);
	expect(commandsIn(stderr)).toEqual([]);
});
