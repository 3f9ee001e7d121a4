import {expect, test} from 'vitest';
import {complaints, readFrom, twoSkills} from '../../support/cases.ts';

const bomb = Array.from(
	{length: 12},
	(_, level) => `a${level}: &a${level} [${(level === 0 ? 'x,' : `*a${level - 1},`).repeat(9)}]`,
);

test.each<[string, string, string, string]>([
	['a file over 10 MB', 'json', ' '.repeat(10_000_001), 'over 10 MB'],
	['20,001 cases', 'yaml', '- prompt: A\n  expect: pdf\n'.repeat(20_001), 'more than 20000 cases'],
	['20,001 rows', 'csv', `prompt,expect\n${'A,pdf\n'.repeat(20_001)}`, 'more than 20000 cases'],
	['an alias bomb', 'yaml', bomb.join('\n'), 'aliases'],
	['deep JSON', 'json', '['.repeat(100_000), 'nested more than 32'],
	['deep JSON with an error further in', 'json', `${'['.repeat(200)}x`, 'nested more than 32'],
	['deep YAML', 'yaml', `a: ${'[a, '.repeat(20_000)}`, 'nested more than 32'],
	['a long prompt', 'yaml', `- prompt: ${'a'.repeat(100_001)}\n  expect: pdf`, 'over 100000 characters'],
])('%s is rejected, and the limit is named', (_excess, type, content, message) => {
	const project = readFrom({...twoSkills, [`cases/a.${type}`]: content});
	expect(project.cases).toEqual([]);
	expect(complaints(project)).toContain(message);
});

test('a project of 1,001 skills is rejected', () => {
	const files = Object.fromEntries(Array.from({length: 1001}, (_, index) => [`skills/s${index}/SKILL.md`, 'Text']));
	expect(() => readFrom(files)).toThrow('the limit is 1000');
});
