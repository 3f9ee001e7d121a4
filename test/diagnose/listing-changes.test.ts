import {expect, test} from 'vitest';
import {describeListingChanges, listingChanges, type Listed} from '../../src/diagnose/listing-changes.ts';
import {readFrom} from '../support/cases.ts';
import {skill, type Files} from '../support/scratch.ts';

function listed(descriptions: Record<string, string>, dropped: string[] = [], more: Files = {}): Listed {
	const entries = Object.entries(descriptions);
	const files = Object.fromEntries(entries.map(([name, text]) => [`.claude/skills/${name}/SKILL.md`, skill(text)]));
	return {
		snapshot: readFrom({...files, ...more}).snapshot,
		listing: entries.map(([name, text]) => ({name, aliases: [], description: dropped.includes(name) ? null : text})),
	};
}

const said = (before: Listed, after: Listed): string[] => describeListingChanges(listingChanges(before, after));
const two = {ads: 'Run ads', tea: 'Brew tea'};

test('a longer description and the one that it pushed out are both named, in either direction', () => {
	const [short, long] = [listed(two), listed({...two, ads: 'Run ads on every network'}, ['tea'])];

	expect(said(short, long)).toEqual(['Lengthening ads pushed the description of tea out of the listing.']);
	expect(said(long, short)).toEqual(['Shortening ads brought the description of tea back into the listing.']);
});

test('an added skill is blamed, and one that got shorter in the same edit is not', () => {
	expect(listingChanges(listed(two), listed({...two, ads: 'Ads', seo: 'Rank pages'}, ['tea']))).toEqual([
		{skill: 'tea', change: 'pushed-out', causedBy: [{skill: 'seo', edit: 'added'}]},
	]);
});

test('a description can push itself out', () => {
	expect(said(listed(two), listed({...two, tea: 'Brew tea of any kind'}, ['tea']))).toEqual([
		'Lengthening tea pushed the description of tea out of the listing.',
	]);
});

test('skillOverrides pushes nothing out', () => {
	const settings = {'.claude/settings.json': {skillOverrides: {tea: 'name-only'}}};

	expect(said(listed(two), listed(two, ['tea'], settings))).toEqual([]);
});
