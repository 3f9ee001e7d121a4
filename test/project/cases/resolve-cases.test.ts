import {expect, test} from 'vitest';
import type {Skill} from '../../../src/core/snapshot.ts';
import {nameResolver} from '../../../src/project/cases/skill-names.ts';

function named(name: string): Skill {
	return {name, aliases: [], kind: 'skill', file: '', staged: '', description: '', surface: ''};
}

test('a bare name that two plugins own is ambiguous, and the message offers both', () => {
	const resolve = nameResolver(['docs:pdf', 'print:pdf', 'docs:sheets'].map(named));

	expect(resolve('pdf').fault).toMatch(/ambiguous.*"docs:pdf" or "print:pdf"/);
	expect(resolve('print:pdf')).toEqual({name: 'print:pdf'});
	expect(resolve('sheets')).toEqual({name: 'docs:sheets'});
});
