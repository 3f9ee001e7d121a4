import {expect, test} from 'vitest';
import {planInstall, planRemoval} from '../../../src/project/edit/install-hook.ts';
import {readProject} from '../../../src/project/project.ts';
import {readFrom} from '../../support/cases.ts';
import {readFiles, wiring, type Files} from '../../support/scratch.ts';

const settings = '.claude/settings.json';
const command = 'cat "${CLAUDE_PROJECT_DIR}/.claude/hooks/skillwatch-simple/instruction.txt"';

function open(files: Files) {
	const {options} = readFrom(files);
	return {
		install: (name: string, replace = false) =>
			planInstall(readProject(options).snapshot, name, options, replace).apply(),
		remove: (name: string) => planRemoval(readProject(options).snapshot, name, options).apply(),
		read: () => readFiles(options.root),
	};
}

const layouts: Readonly<Record<string, (value: object) => string>> = {
	tabs: (value) => `${JSON.stringify(value, null, '\t')}\n`,
	'four spaces and no final newline': (value) => JSON.stringify(value, null, 4),
	'a byte order mark, tabs and CRLF': (value) =>
		`\uFEFF${JSON.stringify(value, null, '\t')}\n`.replaceAll('\n', '\r\n'),
	'one line': (value) => JSON.stringify(value),
	'one line with spaces': (value) => `${JSON.stringify(value).replaceAll(/(?<=["\]}])[:,]/g, '$& ')}\n`,
};

test.for(Object.entries(layouts))('--replace changes only the command, in a file with %s', ([, write]) => {
	const shapes = [
		(text: string) => ({hooks: wiring({UserPromptSubmit: text})}),
		(text: string) => ({hooks: wiring({UserPromptSubmit: text, Stop: 'echo done'}), env: {A: '1'}}),
	];
	for (const shape of shapes) {
		const {install, read} = open({[settings]: write(shape('echo old'))});
		install('simple', true);
		expect(read()[settings]).toBe(write(shape(command)));
	}
});

test.for(Object.entries(layouts))('install follows a file with %s, and remove restores it', ([, write]) => {
	const files = {[settings]: write({env: {A: '1'}})};
	const {install, remove, read} = open(files);
	install('simple');
	expect(read()[settings]).toBe(write({env: {A: '1'}, hooks: wiring({UserPromptSubmit: command})}));
	remove('simple');
	expect(read()).toEqual(files);
});

test('a settings file that install created goes with the last hook', () => {
	const {install, remove, read} = open({});
	for (const name of ['simple', 'type-prompt']) install(name);
	remove('simple');
	expect(read()[settings]).toContain('"prompt"');
	remove('type-prompt');
	expect(read()).toEqual({});
});

test("an empty settings file that was the user's own stays", () => {
	const {install, remove, read} = open({[settings]: '{}\n'});
	install('simple');
	remove('simple');
	expect(read()).toEqual({[settings]: '{}\n'});
});
