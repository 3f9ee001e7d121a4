import type {Arm} from '../../core/arm.ts';
import {isHoldout, isPositive, wantedSkills, type Case} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import {mean, sum, unique} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import {contentWords, stem} from '../../core/relevance.ts';
import type {Skill} from '../../core/snapshot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {confusedWith} from '../../diagnose/confusion.ts';
import {listingChangesBetween} from '../../diagnose/listing-changes.ts';
import {spreadOverSkills, targetsOf} from '../../engine/plan.ts';
import {likelySkills, scopeOf, type ScopeReason} from '../../engine/scope.ts';
import {isMeasured, isPass} from '../../stats/rates.ts';
import {bodyOf, isOwn, probe, type AuthoringContext} from '../authoring/context.ts';
import {withoutDuplicates, type Proposal} from '../authoring/draft.ts';
import {unfinished} from '../authoring/workflow.ts';
import {differenceFor, wording, type FixCandidate} from './candidates.ts';

/** A candidate in its arm. The current text has none. */
export type Entrant = {readonly arm: Arm; readonly candidate?: FixCandidate; dropped?: string};

type Group = {readonly parent: Entrant; readonly entrants: readonly Entrant[]; readonly failing: readonly Case[]};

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

/** Whether the case wants another skill, and not this one. */
export function isOfNeighbour(item: Case, skill: Skill): boolean {
	return isPositive(item) && !isOwn(item, skill);
}

/** By prompt, since a holdout's twin without the tag would give it away. */
function trainingOf({project}: AuthoringContext, cases: readonly Case[]): Case[] {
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
		...near.filter((item) => isOfNeighbour(item, skill)).slice(0, mostInRace.neighbours),
	];
}

// A candidate first gets this many of the cases that its parent fails. Most are told apart there.
const firstCases = 5;
// Taking another skill's prompt is worse than a miss.
const neighbourWeight = 2;

/** The candidates' standings on the cases that may choose among them. Their shots here are no evidence for the winner. */
export class Race {
	readonly current: Entrant;
	readonly entrants: Entrant[] = [];

	constructor(
		private readonly context: AuthoringContext,
		arm: Arm,
		readonly cases: readonly Case[],
	) {
		this.current = {arm};
	}

	/** The skill's own description in the entrant's arm. */
	wordingOf({candidate}: Entrant): string {
		return candidate?.descriptions[0]?.description ?? this.context.skill.description;
	}

	get ownCases(): Case[] {
		return this.cases.filter((item) => isOwn(item, this.context.skill));
	}

	/** How often the skill acts rightly on a case. What another skill misses by itself is not its fault. */
	rateOf({arm, candidate}: Entrant, item: Case): number | null {
		const {skill, measurer} = this.context;
		const isEdited =
			isOwn(item, skill) || candidate?.descriptions.some((one) => wantedSkills(item).includes(one.skill));
		const shots = measurer.results.of(arm, item).shots.filter(isMeasured);
		return mean(shots.map((shot) => Number(isPass(shot) || (!isEdited && !shot.fired.includes(skill.name)))));
	}

	failing(entrant: Entrant): Case[] {
		return this.cases.filter((item) => (this.rateOf(entrant, item) ?? 1) < 1);
	}

	misses(entrant: Entrant): Case[] {
		return this.failing(entrant).filter((item) => isOwn(item, this.context.skill));
	}

	score(entrant: Entrant, cases = this.cases): number {
		const weightOf = (item: Case): number => (isOfNeighbour(item, this.context.skill) ? neighbourWeight : 1);
		return sum(cases.map((item) => weightOf(item) * (this.rateOf(entrant, item) ?? 0)));
	}

	/** Whether the current text fires where it should not. */
	get isTooWide(): boolean {
		return this.failing(this.current).length > this.misses(this.current).length;
	}

	/** How many words of this text the entrant has. */
	shared(entrant: Entrant, text: string): number {
		const [own, other] = [this.wordingOf(entrant), text].map((one) => new Set(contentWords(one).map(stem)));
		return [...(own ?? [])].filter((word) => other?.has(word)).length;
	}

	/**
	 * The best first. Cases cover only a part of what a skill is for, so of two equals the one that says more of the body
	 * wins, and the one that keeps more of the current text. If that text is too wide, the one that keeps less wins: a
	 * list of exceptions stops only the false fires that were seen.
	 */
	ranked(entrants: readonly Entrant[], cases = this.cases): Entrant[] {
		const [body, sign] = [bodyOf(this.context), this.isTooWide ? -1 : 1];
		const words = (one: Entrant): number =>
			this.shared(one, body) + sign * this.shared(one, this.context.skill.description);
		return entrants.toSorted((a, b) => this.score(b, cases) - this.score(a, cases) || words(b) - words(a));
	}

	/** Those that have had every case, and are ahead of the current text. */
	get finishers(): Entrant[] {
		const hasFinished = (one: Entrant): boolean => this.cases.every((item) => this.rateOf(one, item) !== null);
		return this.entrants.filter(
			(one) => !one.dropped && hasFinished(one) && this.score(one) > this.score(this.current),
		);
	}

	/** The best wording of the skill alone. */
	get leader(): Entrant {
		return this.ranked(this.finishers.filter(({candidate}) => candidate?.descriptions.length === 1))[0] ?? this.current;
	}

	/** An entrant that gives errors is dropped. Without the current text's results there is no race. */
	async look(runs: readonly (readonly [Entrant, readonly Case[]])[], shots = 1): Promise<void> {
		const {measurer} = this.context;
		await measurer.measure(runs.flatMap(([{arm}, cases]) => targetsOf([arm], cases, shots)));
		for (const [entrant, cases] of runs) {
			const unmeasured = cases.map((item) => measurer.results.of(entrant.arm, item)).filter(({rate}) => rate === null);
			if (unmeasured.length === 0) continue;
			if (entrant === this.current) throw unfinished(unmeasured);
			entrant.dropped = clip(unfinished(unmeasured).message, 200);
		}
	}

	/** Builds the arms of the candidates that are new. One that pushes a description out of the listing takes no shot. */
	async enter(candidates: readonly FixCandidate[]): Promise<Entrant[]> {
		const {measurer, project, choice, skill} = this.context;
		const keyOf = (one?: FixCandidate): string => hashOf({...one, name: ''});
		const known = new Set(
			[wording(skill, '', oneLine(skill.description)), ...this.entrants.map((one) => one.candidate)].map(keyOf),
		);
		const fresh = candidates.filter((candidate) => !known.has(keyOf(candidate)) && known.add(keyOf(candidate)));
		const added = fresh.map((candidate, index): Entrant => {
			// Each round uses the processes of the one before.
			const arm = measurer.arm({...choice, poolKey: `trial ${index + 1}`, ...differenceFor(project, candidate)});
			return {candidate, arm};
		});
		this.entrants.push(...added);
		const arms = added.map(({arm}) => arm);
		await probe(measurer, arms);
		const before = measurer.results.observe(this.current.arm);
		for (const entrant of added) {
			const changes = listingChangesBetween(before, measurer.results.observe(entrant.arm));
			const pushed = changes.flatMap(({skill: name, change}) => (change === 'pushed-out' ? [name] : []));
			if (pushed.length > 0) entrant.dropped = `it pushes the description of ${nameList(pushed, 3)} out of the listing`;
		}
		return added.filter(({dropped}) => !dropped);
	}

	/**
	 * Tries each group on some of the cases that its parent fails. Of those that do better there, `pick` says which get the
	 * other cases. It is given them with the best first.
	 */
	async heat(groups: readonly Group[], pick: (better: Entrant[]) => Entrant[]): Promise<Entrant[]> {
		const heats = groups.map((group) => ({...group, cases: spreadOverSkills(group.failing).slice(0, firstCases)}));
		await this.look(heats.flatMap(({entrants, cases}) => entrants.map((one) => [one, cases] as const)));
		const picked = heats.flatMap(({parent, entrants, cases}) => {
			const better = entrants.filter((one) => !one.dropped && this.score(one, cases) > this.score(parent, cases));
			return pick(this.ranked(better, cases));
		});
		await this.look(picked.map((one) => [one, this.cases]));
		return picked.filter(({dropped}) => !dropped);
	}
}
