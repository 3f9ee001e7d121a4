import type {Arm} from '../../core/arm.ts';
import {type Case, isHoldout, isPositive} from '../../core/case.ts';
import {unique} from '../../core/lists.ts';
import {confusedWith} from '../../diagnose/confusion.ts';
import {spreadOverSkills} from '../../engine/plan.ts';
import {likelySkills, type ScopeReason, scopeOf} from '../../engine/scope.ts';
import {type AuthoringContext, isOwn} from '../authoring/context.ts';
import {type Proposal, withoutDuplicates} from '../authoring/draft.ts';
import type {Entrant} from './race.ts';

// The cases that `suggest` works with: the user's, the prompt that was just tried, and drafted ones.

const fewest = {own: 4, others: 1};
const mostInRace = {own: 16, negatives: 5, neighbours: 7};
// Beyond those that the scope of an edit selects.
const mostFurther = 24;
const triedForMs = 15 * 60_000;

/** A prompt with no label counts as the skill's, unless its words are nearest to another skill. */
export function triedProposals({measurer, project, skill}: AuthoringContext): Proposal[] {
	const {tried} = measurer.saved;
	if (!tried || Date.now() - tried.at > triedForMs) return [];
	const {prompt, expect} = tried;
	const near = likelySkills(project.snapshot, prompt).slice(0, 3);
	const isOurs = expect.length > 0 ? expect.includes(skill.name) : near.length === 0 || near.includes(skill);
	return withoutDuplicates(project.cases, isOurs ? [{prompt, kind: 'tried', expect: skill.name, keep: true}] : []);
}

/** By prompt, since a holdout's twin without the tag would give it away. */
export function trainingOf({project}: AuthoringContext, cases: readonly Case[]): Case[] {
	const secret = new Set([...project.cases, ...cases].filter(isHoldout).map(({prompt}) => prompt));
	return cases.filter(({prompt}) => !secret.has(prompt));
}

export function lacksCases(context: AuthoringContext, cases: readonly Case[]): boolean {
	const training = trainingOf(context, cases);
	const own = training.filter((item) => isOwn(item, context.skill)).length;
	return own < fewest.own || training.length - own < fewest.others;
}

/** The scope of a change to the skill, and then further cases of the others, which a small project can afford. */
export function scopeFor(
	{skill, project, measurer}: AuthoringContext,
	cases: readonly Case[],
	{arm, candidate}: Entrant,
): Map<Case, ScopeReason> {
	const names = unique([skill.name, ...(candidate?.descriptions ?? []).map((one) => one.skill)]);
	const stored = measurer.results.ofArm(arm, cases).results;
	const subjects = names.map((name) => ({names: [name], confusedWith: confusedWith(stored, name)}));
	const reasons = new Map(scopeOf(cases, project.snapshot, arm.snapshot, subjects).reasons);
	const others = [...reasons.values()].filter((reason) => reason !== 'own').length;
	const further = spreadOverSkills(
		cases.filter((item) => !reasons.has(item) && (isPositive(item) || item.forbid.includes(skill.name))),
	);
	for (const item of further.slice(0, Math.max(0, mostFurther - others))) reasons.set(item, 'further');
	return reasons;
}

/** Those that are known to fail come first. */
export function raceCases(context: AuthoringContext, cases: readonly Case[], arm: Arm): Case[] {
	const {skill, measurer} = context;
	const near = [...scopeFor(context, trainingOf(context, cases), {arm}).keys()];
	const isKnown = (item: Case): boolean =>
		item.tags.includes('tried') || (measurer.results.of(arm, item).rate ?? 1) < 1;
	const own = near.filter((item) => isOwn(item, skill));
	return [
		...unique([...own.filter(isKnown), ...own]).slice(0, mostInRace.own),
		...near.filter((item) => !isPositive(item)).slice(0, mostInRace.negatives),
		...near.filter((item) => isPositive(item) && !isOwn(item, skill)).slice(0, mostInRace.neighbours),
	];
}
