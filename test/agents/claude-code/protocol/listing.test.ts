import {expect, test} from 'vitest';
import {parseListing} from '../../../../src/agents/claude-code/protocol/model-request.ts';

const listing = `The following skills are available for use with the Skill tool:

- sheets (excel): Use when: editing (any) tables
- docs:pdf: Read PDFs
- docs:bare
- api: First line
second line`;

test.for(["\n\nToday's date is 2026-01-01.\n- other: list", '\n</system-reminder>', ''])(
	'names, aliases and descriptions are read up to %j',
	(ending) => {
		expect(parseListing(`Before\n\n${listing}${ending}`)).toEqual([
			{name: 'sheets', aliases: ['excel'], description: 'Use when: editing (any) tables'},
			{name: 'docs:pdf', aliases: [], description: 'Read PDFs'},
			{name: 'docs:bare', aliases: [], description: null},
			{name: 'api', aliases: [], description: 'First line\nsecond line'},
		]);
	},
);

test('text without the heading lists nothing', () => {
	expect(parseListing('- pdf: Read PDFs')).toEqual([]);
});
