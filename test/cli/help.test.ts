import type {Command} from 'commander';
import {expect, test} from 'vitest';
import {makeProgram} from '../../src/cli/program.ts';
import {idleFlagWarnings} from '../../src/commands/definition.ts';
import {commands} from '../../src/commands/table.ts';

const withOffspring = (command: Command): Command[] => [command, ...command.commands.flatMap(withOffspring)];

function helpOf(command: Command): string {
	let text = '';
	command.configureOutput({writeOut: (part) => (text += part)}).outputHelp();
	return text;
}

test('every help has an example, whose flags that help lists', () => {
	for (const command of withOffspring(makeProgram()).slice(1)) {
		const [help = '', example = ''] = helpOf(command).split('\nExample:\n');
		expect(example).toMatch(new RegExp(`^  (?=skillwatch ).*${command.name()}`));
		expect((example.match(/ --?[\w-]+/g) ?? []).filter((flag) => !help.includes(flag))).toEqual([]);
	}
});

test('the main help fits 45 lines and names every command, and a command lists only the flags that it acts on', () => {
	const [main = '', ...others] = withOffspring(makeProgram()).map(helpOf);
	expect(main.split('\n').length).toBeLessThanOrEqual(45);
	expect(makeProgram().commands.filter((command) => !main.includes(command.name()))).toEqual([]);
	expect(others.find((help) => help.startsWith('Usage: skillwatch hook list'))).not.toContain('--shots');
});

test.each([
	[commands.draft, {model: 'opus'}, ['--model has no effect on "draft". Use --writer-model.']],
	[commands.draft, {skipTag: ['slow'], maxCost: 1, writerModel: 'opus'}, ['--skip-tag has no effect on "draft".']],
	[commands.run, {retest: false, reuse: false, shots: 1}, ['--no-retest has no effect on "run".']],
	[commands.check, {fresh: false, maxShots: 4, shots: undefined}, []],
])('a flag that has no effect is named: %#', (command, flags, warnings) => {
	expect(idleFlagWarnings(command, flags)).toEqual(warnings);
});
