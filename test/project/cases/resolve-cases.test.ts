import {expect, test} from 'vitest';
import type {Skill} from '../../../src/core/snapshot.ts';
import {labelText} from '../../../src/project/cases/labels/words.ts';
import {nameResolver} from '../../../src/project/cases/skill-names.ts';
import {typedCase} from '../../../src/project/cases/written-case.ts';

function named(name: string): Skill {
	return {name, aliases: [], kind: 'skill', file: '', staged: '', description: '', surface: ''};
}

test('a bare name that two plugins own is ambiguous, and the message offers both', () => {
	const resolve = nameResolver(['docs:pdf', 'print:pdf', 'docs:sheets'].map(named));

	expect(resolve('pdf').fault).toMatch(/ambiguous.*"docs:pdf" or "print:pdf"/);
	expect(resolve('print:pdf')).toEqual({name: 'print:pdf'});
	expect(resolve('sheets')).toEqual({name: 'docs:sheets'});
});

test.for([
	['ab', ['none'], '', "none of the project's skills"],
	['abcdefghi', ['none'], '', "none of the project's skills"],
	['abcdefghi', [], 'abcd', 'not a, b, c, d'],
	['abcdefghi', [], 'abcdefgh', 'not a, b, c, d, e, 3 more'],
] as const)('of the skills %s, expecting %j and forbidding "%s" reads "%s"', ([skills, expects, forbids, text]) => {
	const item = typedCase('Hello', expects, skills.split('').map(named), forbids.split(''));
	expect(labelText(item)).toBe(text);
});
