import {isPositive, type Expectation} from '../../core/case.ts';
import type {Skill} from '../../core/snapshot.ts';
import {expectsNoSkill} from './no-skill.ts';
import {nameShortener} from './skill-names.ts';

/**
 * What follows "expects". With the project's `skills`, names lose a prefix that adds nothing. Without them, a long
 * list of forbidden skills is taken for all of them.
 */
export function labelText(label: Expectation, skills?: readonly Skill[]): string {
	if (skills ? expectsNoSkill(label, skills) : label.forbid.length > 3 && !isPositive(label))
		return "none of the project's skills";
	const shorten = nameShortener(skills ?? []);
	const part = (lead: string, names: readonly string[], separator: string): string[] =>
		names.length > 0 ? [lead + names.map(shorten).join(separator)] : [];
	return [
		...part('', label.expect, ' and '),
		...part('any of ', label.any, ', '),
		...part('not ', label.forbid, ', '),
	].join('; ');
}
