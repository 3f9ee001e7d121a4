import {expect, test} from 'vitest';
import {skillFilesIn} from '../../src/stats/rates.ts';

test.for<[string, object, string[]]>([
	['Read', {file_path: '/p/.claude/skills/pdf/SKILL.md'}, ['pdf/SKILL.md']],
	['Read', {file_path: String.raw`C:\p\skills\pdf\SKILL.md`}, ['pdf/SKILL.md']],
	['Read', {file_path: '/p/NOT-SKILL.md'}, []],
	['Bash', {command: 'cd skills && cat "pdf/SKILL.md" 2>/dev/null | head'}, ['pdf/SKILL.md']],
	['Bash', {command: 'ls\nsed -n 1,40p SKILL.md'}, ['SKILL.md']],
	['Bash', {command: 'ls pdf/SKILL.md', description: 'Then cat pdf/SKILL.md'}, []],
	['Bash', {command: 'cat notes > pdf/SKILL.md'}, []],
	['Bash', {command: 'sed -i s/a/b/ pdf/SKILL.md'}, []],
	['Glob', {pattern: '**/SKILL.md'}, []],
])('%s %j', ([name, input, files]) => {
	expect(skillFilesIn({kind: 'tool', atMs: 0, name, input: JSON.stringify(input)})).toEqual(files);
});
