import type {Arm} from '../../core/arm.ts';
import {type Case, wantedSkills, isPositive} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import {mean, sum} from '../../core/lists.ts';
import {nameList} from '../../core/names.ts';
import {contentWords, stem} from '../../core/relevance.ts';
import {clip, oneLine} from '../../core/text.ts';
import {listingChangesBetween} from '../../diagnose/listing-changes.ts';
import {targetsOf, spreadOverSkills} from '../../engine/plan.ts';
import {isMeasured, isPass} from '../../stats/rates.ts';
import {type AuthoringContext, isOwn, bodyOf, probe} from '../authoring/context.ts';
import {unfinished} from '../authoring/settle.ts';
import {wording, differenceFor, type FixCandidate} from './candidates.ts';

/** A candidate in its arm. The current text has none. */
export type Entrant = {readonly arm: Arm; readonly candidate?: FixCandidate; dropped?: string};

// A candidate first gets this many of the cases that its parent fails. Most are told apart there.
const firstCases = 5;
// Taking another skill's prompt is worse than a miss.
const neighbourWeight = 2;

export function wordingOf({skill}: AuthoringContext, {candidate}: Entrant): string {
	return candidate?.descriptions[0]?.description ?? skill.description;
}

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
		const weightOf = (item: Case): number =>
			isPositive(item) && !isOwn(item, this.context.skill) ? neighbourWeight : 1;
		return sum(cases.map((item) => weightOf(item) * (this.rateOf(entrant, item) ?? 0)));
	}

	/** Whether the current text fires where it should not. */
	get isTooWide(): boolean {
		return this.failing(this.current).length > this.misses(this.current).length;
	}

	/** How many words of this text the entrant has. */
	shared(entrant: Entrant, text: string): number {
		const [own, other] = [wordingOf(this.context, entrant), text].map((one) => new Set(contentWords(one).map(stem)));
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
		return this.entrants.filter(
			(one) =>
				!one.dropped &&
				this.cases.every((item) => this.rateOf(one, item) !== null) &&
				this.score(one) > this.score(this.current),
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
			const unmeasured = cases
				.map((item) => measurer.results.of(entrant.arm, item))
				.filter(({measured}) => measured === 0);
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
		const added = candidates
			.filter((candidate) => !known.has(keyOf(candidate)) && known.add(keyOf(candidate)))
			.map((candidate, index): Entrant => {
				// Each round uses the processes of the one before.
				const arm = measurer.arm({...choice, poolKey: `trial ${index + 1}`, ...differenceFor(project, candidate)});
				return {candidate, arm};
			});
		this.entrants.push(...added);
		await probe(
			measurer,
			added.map(({arm}) => arm),
		);
		for (const entrant of added) {
			const changes = listingChangesBetween(
				measurer.results.observe(this.current.arm),
				measurer.results.observe(entrant.arm),
			);
			const pushed = changes.flatMap(({skill: name, change}) => (change === 'pushed-out' ? [name] : []));
			if (pushed.length > 0) entrant.dropped = `it pushes the description of ${nameList(pushed, 3)} out of the listing`;
		}
		return added.filter(({dropped}) => !dropped);
	}

	/**
	 * Tries each group on some of the cases that its parent fails. Of those that do better there, `pick` says which get the
	 * other cases. It is given them with the best first.
	 */
	async heat(
		groups: readonly {
			readonly parent: Entrant;
			readonly entrants: readonly Entrant[];
			readonly failing: readonly Case[];
		}[],
		pick: (better: Entrant[]) => Entrant[],
	): Promise<Entrant[]> {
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
