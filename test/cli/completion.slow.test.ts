import {existsSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {findOnPath} from '../../src/platform/find-executable.ts';
import {addCommand} from '../support/cli.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {startInTerminal} from '../support/terminal.ts';
import {until} from '../support/until.ts';

const oddName = 'odd $(touch ran) `touch ran` "it\'s"; *!x';
const project = {
	...pdfProject,
	[`.claude/skills/${oddName}/SKILL.md`]: skill('Odd'),
	'plugins/shop/.claude-plugin/plugin.json': {name: 'shop'},
	'plugins/shop/skills/refunds/SKILL.md': skill('Refund an order'),
	'other app/.claude/skills/zebra/SKILL.md': skill('Stripes'),
	'other file.txt': '',
};

const shells = {
	bash: {flags: ['--norc', '-i'], setup: 'eval "$(skillwatch completion bash)"'},
	zsh: {flags: ['-f', '-i'], setup: 'autoload compinit; compinit -u -D; eval "$(skillwatch completion zsh)"'},
	fish: {flags: ['--no-config', '-i'], setup: 'skillwatch completion fish | source'},
};

// What is typed, and the arguments that the shell then passes.
const lines: [string, string[]][] = [
	['ho\tinst\tforc\t--repl\t', ['hook', 'install', 'forced-eval', '--replace']],
	['run --context=pe\t--skill shop:r\t', ['run', '--context=personal', '--skill', 'shop:refunds']],
	['compare --agents claude,gem\t', ['compare', '--agents', 'claude,gemini']],
	['draft od\t', ['draft', oddName]],
	["draft 'od\t", ['draft', oddName]],
	['draft "od\t', ['draft', oddName]],
	['run --cases cases/a\t--junit=cases/a\t', ['run', '--cases', 'cases/all.yaml', '--junit=cases/all.yaml']],
	['-C oth\t quiz ze\t', ['-C', expect.stringMatching(/^other app\/?$/) as string, 'quiz', 'zebra']],
];

test.for(Object.entries(shells))(
	'Tab completes in %s, and a name stays text',
	async ([name, {flags, setup}], {skip}) => {
		const [path] = findOnPath(name);
		if (!path) return skip();
		const [scratch, model] = [makeScratch(project), await startModel()];
		addCommand(scratch, model);
		// It stands in for the program when a line is entered, and records the arguments.
		writeFiles(scratch.top, {
			'record/skillwatch': `#!/bin/sh\n[ "$1" = completion ] && exec '${scratch.top}/bin/skillwatch' "$@"\nprintf '%s\\n' "$@" > ../args; mv ../args "../args-$(cat ../count)"\n`,
		});
		const env = {PATH: `${scratch.top}/record:${scratch.top}/bin:/usr/bin:/bin`};
		const terminal = startInTerminal(scratch, model, flags, {command: [path], env});
		terminal.type(`${setup}; echo is" ready"\r`);
		await terminal.shows(/is ready/);

		for (const [index, [keys, expected]] of lines.entries()) {
			const record = join(scratch.top, `args-${index}`);
			writeFiles(scratch.top, {count: String(index)});
			terminal.type(`skillwatch ${keys}\r`);
			await until(() => existsSync(record)).catch((cause: unknown) => {
				throw new Error(terminal.rows().join('\n'), {cause});
			});
			expect(readFileSync(record, 'utf8').trimEnd().split('\n')).toEqual(expected);
		}
		expect(existsSync(join(scratch.project, 'ran'))).toBe(false);
	},
);
