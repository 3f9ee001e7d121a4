import type {Case, Expectation} from '../../core/case.ts';
import type {Skill} from '../../core/snapshot.ts';
import {expectsNoSkill} from './no-skill.ts';
import {nameShortener} from './skill-names.ts';
import {firstNames} from '../../core/names.ts';

// A plugin's negatives can forbid dozens of skills.
const mostForbidden = 5;

/** What follows "expects". With the project's `skills`, names lose a prefix that adds nothing. */
export function labelText(label: Expectation & Pick<Case, 'expectsNone'>, skills?: readonly Skill[]): string {
	if (skills ? expectsNoSkill(label, skills) : label.expectsNone) return "none of the project's skills";
	const shorten = nameShortener(skills ?? []);
	const part = (lead: string, names: readonly string[], separator: string): string[] =>
		names.length > 0 ? [lead + names.map(shorten).join(separator)] : [];
	const forbid = firstNames(label.forbid, mostForbidden);
	return [...part('', label.expect, ' and '), ...part('any of ', label.any, ', '), ...part('not ', forbid, ', ')].join(
		'; ',
	);
}
