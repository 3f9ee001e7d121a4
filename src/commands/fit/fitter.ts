import type {Arm} from '../../core/arm.ts';
import {isHoldout, wantedSkills, type Case} from '../../core/case.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {isFromParent} from '../../core/snapshot.ts';
import {present} from '../../core/text.ts';
import {budgetOf, excessOf} from '../../diagnose/listing-budget.ts';
import {isSetToNameOnly, listingStatusOf} from '../../diagnose/listing-status.ts';
import {diffsFor} from '../../engine/drift.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import {targetsOf} from '../../engine/plan.ts';
import {forbidsByName} from '../../engine/scope.ts';
import {selectSkills} from '../../project/cases/select-cases.ts';
import {descriptionEdit, snapshotWith} from '../../project/edit/write-description.ts';
import {takerOf, type CaseDiff} from '../../stats/compare.ts';
import {casesBySkill} from '../../stats/rates.ts';
import {likely, retestOf} from '../../stats/retest.ts';
import {probe, runnableIn, type ProjectContext} from '../authoring/context.ts';
import {sampleAll, Workflow} from '../authoring/workflow.ts';
import {hasWriter} from '../authoring/writer.ts';
import {listedLength, removeClauses, repeatedPrice, type Cuttable, type Texts} from './cuts.ts';
import {draftedPerSkill, draftUnseen, shorten, writingStep} from './writer.ts';

// Of the budget. It is an estimate, and Claude Code's own skills change between versions.
export const margin = 0.005;
const mostTests = 6;
const mostWidenings = 5;
const casesForWins = 6;

/** The descriptions as cut, in their arm. */
type Draft = {readonly texts: Texts; readonly arm: Arm};

/** The last cuts, with the cases that were run with them, and those that they lose against `current`. */
export type TestedCuts = Draft & {
	readonly current: Arm;
	readonly whole: Arm;
	readonly run: readonly Case[];
	readonly lost: readonly CaseDiff[];
	/** Whether a case has had no part in choosing the cuts. */
	readonly isUnseen: (item: Case) => boolean;
};

export function casesFor(cases: readonly Case[], skills: readonly string[]): Case[] {
	return cases.filter((item) => wantedSkills(item).some((name) => skills.includes(name)));
}

function isUnseenIn(cases: readonly Case[]): (item: Case) => boolean {
	const unseen = casesBySkill(cases).flatMap((own) =>
		own.some(isHoldout) ? own.filter(isHoldout) : own.filter((_item, index) => index % 3 === 2),
	);
	const prompts = new Set(unseen.map(({prompt}) => prompt));
	return ({prompt}) => prompts.has(prompt);
}

/** One run of `fit`: it cuts, tests all cuts together, and puts back what a lost case needed. */
export class Fitter {
	private readonly context: ProjectContext;
	private readonly workflow: Workflow;
	private readonly isUnseen: (item: Case) => boolean;
	private cases: readonly Case[];
	private worded: Texts = new Map();
	/** By skill: the prompts that its cuts have lost, and how many tests have lost one. */
	private readonly needed = new Map<string, {prompts: string[]; tests: number}>();

	/** `whole` has the descriptions as they are, with room for all of them. */
	constructor(
		given: ProjectContext,
		private readonly current: Arm,
		private readonly whole: Arm,
		private excess: number,
	) {
		this.workflow = new Workflow(given.measurer);
		this.context = {...given, measurer: this.workflow.measurer};
		this.cases = runnableIn(given.measurer, current, given.cases);
		this.isUnseen = isUnseenIn(this.cases);
	}

	/** A skill that has lost cases in two tests keeps its whole text. */
	private cuttable(texts: Texts = new Map()): Cuttable[] {
		const {project, measurer, cases} = this.context;
		const listing = measurer.results.observe(this.whole).probe?.listing;
		return selectSkills(project.snapshot.skills, measurer.settings.skill).flatMap((skill) => {
			const {name, description, file, staged} = skill;
			const {prompts: needed = [], tests = 0} = this.needed.get(name) ?? {};
			const isShown = !listing || !['hidden', 'missing', 'altered'].includes(listingStatusOf(skill, listing).status);
			const isOwn = !isFromParent(staged) && !file.includes('skills/synced/');
			if (!isOwn || !isShown || tests > 1 || isSetToNameOnly(project.snapshot, name)) return [];
			const own = this.cases.filter(
				(item) => wantedSkills(item).includes(name) || (forbidsByName(item) && item.forbid.includes(name)),
			);
			const prompts = own.filter((item) => !this.isUnseen(item)).map(({prompt}) => prompt);
			const hasCases = casesFor(cases, [name]).length > 0;
			return [{name, description: texts.get(name) ?? description, prompts, needed, hasCases}];
		});
	}

	private savedBy(texts: Texts): number {
		const {skills} = this.context.project.snapshot;
		return listedLength(skills) - listedLength(skills, texts);
	}

	/** What many repeat goes first, then the writer's wordings are used, and then other clauses go. */
	private plan(): Texts {
		const texts = removeClauses(this.cuttable(), this.excess, repeatedPrice);
		for (const [name, text] of this.worded)
			if (this.savedBy(texts) < this.excess && !this.needed.has(name)) texts.set(name, text);
		// The end of a very long description is not sent, so a cut may save less than it removes.
		for (let more; (more = removeClauses(this.cuttable(texts), this.excess - this.savedBy(texts))).size > 0;)
			for (const [name, text] of more) texts.set(name, text);
		return texts;
	}

	/** Cuts until the agent itself sends every description. That takes no shot. */
	private async cut(): Promise<Draft> {
		const {project, measurer, choice} = this.context;
		for (let tries = 1; ; tries++) {
			const texts = this.plan();
			const edits = [...texts].map(([name, text]) => descriptionEdit(project, name, text));
			const arm = measurer.arm({
				...choice,
				poolKey: 'trial 1',
				snapshot: snapshotWith(project, edits),
				variant: 'shorter',
			});
			await probe(measurer, [arm]);
			const budget = budgetOf(project, measurer.results.observe(arm));
			if (!budget?.unsent.length || tries === mostWidenings || this.savedBy(texts) < this.excess) return {texts, arm};
			this.excess = this.savedBy(texts) + Math.max(excessOf(budget), Math.ceil(margin * budget.used * 2 ** tries));
		}
	}

	private async lostIn(before: Arm, {arm: after}: Draft, neighbours = this.cases): Promise<CaseDiff[]> {
		const pairing = {before, after, cases: this.cases};
		await sampleAll(this.context, [{...pairing, focus: [], deeper: [], neighbours, mostWins: 0}], 1);
		const diffs = diffsFor(this.context.measurer, pairing).filter((diff) => diff.after.measured > 0);
		const {lost, open} = retestOf(diffs, 1);
		const likelyLost = open.filter(({direction, evidence}) => direction === 'lost' && evidence > likely);
		return [...lost, ...likelyLost.map(({diff}) => diff)];
	}

	/** Returns whether a skill among those that were `cut` has a part in these losses. */
	private putBack(cut: readonly string[], lost: readonly CaseDiff[]): boolean {
		const blamed = groupBy(lost, ({item, after}) =>
			unique(present(...wantedSkills(item), takerOf(after))).filter((name) => cut.includes(name)),
		);
		for (const [name, own] of blamed) {
			const {prompts = [], tests = 0} = this.needed.get(name) ?? {};
			this.needed.set(name, {prompts: [...prompts, ...own.map(({item}) => item.prompt)], tests: tests + 1});
		}
		return blamed.size > 0;
	}

	private async write(steps: readonly LaterStep[]): Promise<void> {
		const repeated = removeClauses(this.cuttable(), this.excess, repeatedPrice);
		this.workflow.begin('writing shorter descriptions', steps);
		this.worded = await shorten(this.context, this.cuttable(repeated), this.excess - this.savedBy(repeated));
		const [texts, unseen] = [this.plan(), this.cases.filter(this.isUnseen)];
		const lacking = this.context.project.snapshot.skills.filter(
			({name}) => texts.has(name) && casesFor(unseen, [name]).length < draftedPerSkill,
		);
		this.workflow.begin('drafting unseen prompts', steps);
		this.cases = [...this.cases, ...(await draftUnseen(this.context, lacking))];
	}

	/** Cuts and tests until the cuts lose no case. */
	private async settle(): Promise<Draft> {
		let draft = await this.cut();
		const writes = hasWriter(this.context);
		const size = this.cases.length + (writes ? draftedPerSkill * draft.texts.size : 0);
		const retests = {
			name: 'retests and a second test',
			arm: draft.arm,
			shots: Math.ceil(0.8 * size),
			mostShots: 3 * size,
		};
		if (writes) {
			const test = {name: 'the test', arm: draft.arm, shots: size};
			await this.write([writingStep(this.context, draft.texts.size), test, retests]);
			draft = await this.cut();
		}
		let suspects: Case[] = [];
		// Today's listing lacks some descriptions, so only `whole` can show what the cuts themselves lose.
		for (let test = 1; test < mostTests; test++) {
			this.workflow.begin(`test ${test} of the cuts`, [retests]);
			// What has just been put back is tried first, since all cases are run again after any change.
			let lost = suspects.length > 0 ? await this.lostIn(this.whole, draft, suspects) : [];
			if (lost.length === 0) lost = await this.lostIn(this.whole, draft);
			const before = draft.texts;
			if (!this.putBack([...before.keys()], lost)) break;
			const isSame = (name: string): boolean => before.get(name) === draft.texts.get(name);
			draft = await this.cut();
			// Where that has put nothing back, the case needed other words than its own.
			if (this.putBack([...draft.texts.keys()].filter(isSame), lost)) draft = await this.cut();
			const changed = [...draft.texts.keys()].filter((name) => !isSame(name));
			suspects = unique([...lost.map(({item}) => item), ...casesFor(this.cases, changed)]);
		}
		return draft;
	}

	/** `unsent` are the skills whose cases may be won. */
	async run(unsent: readonly string[]): Promise<TestedCuts> {
		const {current, whole, workflow} = this;
		const {measurer, cases: given} = this.context;
		const draft = await this.settle();
		workflow.begin('comparing with the listing of today');
		const lost = await this.lostIn(current, draft);
		const lostCases = lost.map(({item}) => item);
		await measurer.measure(targetsOf([whole], lostCases, 1));
		const run = this.cases.filter((item) => measurer.results.of(draft.arm, item).measured > 0);
		const passing = run.filter((item) => measurer.results.of(draft.arm, item).rate === 1);
		const mayBeWon = unsent.flatMap((name) => casesFor(passing, [name]).slice(0, casesForWins));
		workflow.begin('counting what is won');
		await measurer.measure(targetsOf([current], mayBeWon, 1));
		workflow.end();
		// These shots chose the cuts, so they may not speak for them in a later verdict.
		measurer.log.markSeen(draft.arm);
		const needed = [...this.needed.values()].flatMap(({prompts}) => prompts);
		const isUnseen = (item: Case): boolean =>
			(!given.includes(item) || this.isUnseen(item)) && !needed.includes(item.prompt);
		return {...draft, current, whole, run, lost, isUnseen};
	}
}
