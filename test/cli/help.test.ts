import type {Command} from 'commander';
import {expect, test} from 'vitest';
import {makeProgram} from '../../src/cli/program.ts';

const withOffspring = (command: Command): Command[] => [command, ...command.commands.flatMap(withOffspring)];

function helpOf(command: Command): string {
	let text = '';
	command.configureOutput({writeOut: (part) => (text += part)}).outputHelp();
	return text;
}

test('every help has an example, whose flags that help lists', () => {
	for (const command of withOffspring(makeProgram(() => {}))) {
		const [help = '', example = ''] = helpOf(command).split('\nExample:\n');
		expect(example).toMatch(new RegExp(`^  (?=skillwatch ).*${command.name()}`));
		expect((example.match(/ --?[\w-]+/g) ?? []).filter((flag) => !help.includes(flag))).toEqual([]);
	}
});

test('the commands come before the flags, and a command lists only the flags that it acts on', () => {
	const [main = '', ...others] = withOffspring(makeProgram(() => {})).map(helpOf);
	expect(main).toMatch(/Commands:.*Options:.*--shots/s);
	expect(others.find((help) => help.startsWith('Usage: skillwatch hook list'))).not.toContain('--shots');
});
