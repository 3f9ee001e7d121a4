import type {Arm} from '../../core/arm.ts';
import {type Case, isHoldout, wantedSkills} from '../../core/case.ts';
import {sum, unique, groupBy} from '../../core/lists.ts';
import {isFromParent, type Skill, writtenText} from '../../core/snapshot.ts';
import {oneLine} from '../../core/text.ts';
import {type ListingBudget, budgetOf, longestEntry, excessOf} from '../../diagnose/listing-budget.ts';
import {listingStatusOf, isSetToNameOnly} from '../../diagnose/listing-status.ts';
import {diffsFor} from '../../engine/drift.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import {targetsOf} from '../../engine/plan.ts';
import {forbidsByName} from '../../engine/scope.ts';
import {selectSkills} from '../../project/cases/select-cases.ts';
import {snapshotWith, descriptionEdit} from '../../project/edit/write-description.ts';
import {present} from '../../report/text/words.ts';
import {type CaseDiff, takerOf, mainTakerOf} from '../../stats/compare.ts';
import {bySkill} from '../../stats/rates.ts';
import {retestOf, likely} from '../../stats/retest.ts';
import {type ProjectContext, probe, hasWriter} from '../authoring/context.ts';
import {sampleAll} from '../authoring/settle.ts';
import {Workflow} from '../authoring/workflow.ts';
import {type Cuttable, removeClauses, repeatedPrice} from './cuts.ts';
import type {Fitting} from './fit.ts';
import {shorten, draftedPerSkill, draftUnseen, writingStep} from './writer.ts';

// Of the budget. It is an estimate, and Claude Code's own skills change between versions.
export const margin = 0.005;
const mostTests = 6;
const mostWidenings = 5;
const casesForWins = 6;

/** The descriptions as cut, in their arm. */
type Draft = {readonly texts: ReadonlyMap<string, string>; readonly arm: Arm};

function isUnseenIn(cases: readonly Case[]): (item: Case) => boolean {
	const unseen = bySkill(cases.map((item) => ({item}))).flatMap(([, rows]) => {
		const own = rows.map(({item}) => item);
		return own.some(isHoldout) ? own.filter(isHoldout) : own.filter((_item, index) => index % 3 === 2);
	});
	const prompts = new Set(unseen.map(({prompt}) => prompt));
	return ({prompt}) => prompts.has(prompt);
}

/** One run of `fit`: it cuts, tests all cuts together, and puts back what a lost case needed. */
export class Fitter {
	private readonly context: ProjectContext;
	private readonly workflow: Workflow;
	private readonly isUnseen: (item: Case) => boolean;
	private cases: readonly Case[];
	private worded = new Map<string, string>();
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
		const {results} = given.measurer;
		this.cases = given.cases.filter((item) => !results.skipOf(current, item) && !results.notLoaded(current, item));
		this.isUnseen = isUnseenIn(this.cases);
	}

	private budgetIn(arm: Arm): ListingBudget | undefined {
		return budgetOf(this.context.project, this.context.measurer.results.observe(arm));
	}

	/** A skill that has lost cases in two tests keeps its whole text. */
	private cuttable(texts: ReadonlyMap<string, string> = new Map()): Cuttable[] {
		const {project, measurer} = this.context;
		const listing = measurer.results.observe(this.whole).probe?.listing;
		return selectSkills(project.snapshot.skills, measurer.settings.skill).flatMap((skill) => {
			const {name, description, file, staged} = skill;
			const {prompts: needed = [], tests = 0} = this.needed.get(name) ?? {};
			const status = listing && listingStatusOf(skill, listing).status;
			const isOwn = !isFromParent(staged) && !file.includes('skills/synced/');
			if (
				!isOwn ||
				tests > 1 ||
				['hidden', 'missing', 'altered'].includes(status ?? '') ||
				isSetToNameOnly(project.snapshot, name)
			)
				return [];
			const own = this.cases.filter(
				(item) => wantedSkills(item).includes(name) || (forbidsByName(item) && item.forbid.includes(name)),
			);
			const prompts = own.filter((item) => !this.isUnseen(item)).map(({prompt}) => prompt);
			const hasCases = this.context.cases.some((item) => wantedSkills(item).includes(name));
			return [{name, description: texts.get(name) ?? description, prompts, needed, hasCases}];
		});
	}

	private savedBy(texts: ReadonlyMap<string, string>): number {
		const lengthOf = (skill: Skill): number => Math.min(longestEntry, writtenText(skill).length);
		return sum(
			this.context.project.snapshot.skills.map(
				(skill) => lengthOf(skill) - lengthOf({...skill, description: texts.get(skill.name) ?? skill.description}),
			),
		);
	}

	/** What many repeat goes first, then the writer's wordings are used, and then other clauses go. */
	private plan(): Map<string, string> {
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
			const snapshot = snapshotWith(
				project,
				[...texts].map(([name, text]) => descriptionEdit(project, name, text)),
			);
			const arm = measurer.arm({...choice, poolKey: 'trial 1', snapshot, variant: 'shorter'});
			await probe(measurer, [arm]);
			const budget = this.budgetIn(arm);
			if (!budget?.unsent.length || tries === mostWidenings || this.savedBy(texts) < this.excess) return {texts, arm};
			this.excess = this.savedBy(texts) + Math.max(excessOf(budget), Math.ceil(margin * budget.used * 2 ** tries));
		}
	}

	private async lostIn(before: Arm, {arm: after}: Draft, neighbours = this.cases): Promise<CaseDiff[]> {
		const pairing = {before, after, cases: this.cases};
		await sampleAll(this.context, [{...pairing, focus: [], deeper: [], neighbours, mostWins: 0}], 1);
		const diffs = diffsFor(this.context.measurer, pairing).filter((diff) => diff.after.measured > 0);
		const {lost, open} = retestOf(diffs, 1);
		return [
			...lost,
			...open.flatMap(({diff, direction, evidence}) => (direction === 'lost' && evidence > likely ? [diff] : [])),
		];
	}

	/** Returns the skills that were cut and have a part in these losses. */
	private putBack({texts}: Draft, lost: readonly CaseDiff[]): string[] {
		const blamed = groupBy(lost, ({item, after}) => {
			const wanted = wantedSkills(item).filter((name) => texts.has(name));
			return unique([...wanted, ...present(takerOf(after)).filter((name) => texts.has(name))]);
		});
		for (const [name, own] of blamed) {
			const {prompts = [], tests = 0} = this.needed.get(name) ?? {};
			this.needed.set(name, {prompts: [...prompts, ...own.map(({item}) => item.prompt)], tests: tests + 1});
		}
		return [...blamed.keys()];
	}

	private async write(steps: readonly LaterStep[]): Promise<void> {
		const repeated = removeClauses(this.cuttable(), this.excess, repeatedPrice);
		this.workflow.begin('writing shorter descriptions', steps);
		this.worded = await shorten(this.context, this.cuttable(repeated), this.excess - this.savedBy(repeated));
		const texts = this.plan();
		const unseenOf = (name: string): Case[] =>
			this.cases.filter((item) => this.isUnseen(item) && wantedSkills(item).includes(name));
		const lacking = this.context.project.snapshot.skills.filter(
			({name}) => texts.has(name) && unseenOf(name).length < draftedPerSkill,
		);
		this.workflow.begin('drafting unseen prompts', steps);
		this.cases = [...this.cases, ...(await draftUnseen(this.context, lacking))];
	}

	async run(unsent: readonly string[]): Promise<Omit<Fitting, 'fits' | 'excess'>> {
		const {measurer, project} = this.context;
		const {results} = measurer;
		let draft = await this.cut();
		const writes = hasWriter(this.context);
		const size = this.cases.length + (writes ? draftedPerSkill * draft.texts.size : 0);
		const steps = [
			{name: 'retests and a second test', arm: draft.arm, shots: Math.ceil(0.8 * size), mostShots: 3 * size},
		];
		if (writes) {
			await this.write([
				writingStep(this.context, draft.texts.size),
				{name: 'the test', arm: draft.arm, shots: size},
				...steps,
			]);
			draft = await this.cut();
		}
		let suspects: Case[] = [];
		// Today's listing lacks some descriptions, so only `whole` can show what the cuts themselves lose.
		for (let test = 1; test < mostTests; test++) {
			this.workflow.begin(`test ${test} of the cuts`, steps);
			// What has just been put back is tried first, since all cases are run again after any change.
			let lost = suspects.length > 0 ? await this.lostIn(this.whole, draft, suspects) : [];
			if (lost.length === 0) lost = await this.lostIn(this.whole, draft);
			if (this.putBack(draft, lost).length === 0) break;
			const before = draft;
			draft = await this.cut();
			// Where that has put nothing back, the case needed other words than its own.
			const same = new Map([...draft.texts].filter(([name, text]) => before.texts.get(name) === text));
			if (this.putBack({...draft, texts: same}, lost).length > 0) draft = await this.cut();
			const changed = [...draft.texts].flatMap(([name, text]) => (before.texts.get(name) === text ? [] : [name]));
			suspects = unique([
				...lost.map(({item}) => item),
				...this.cases.filter((item) => changed.some((name) => wantedSkills(item).includes(name))),
			]);
		}
		this.workflow.begin('comparing with the listing of today');
		const lost = await this.lostIn(this.current, draft);
		const lostCases = lost.map(({item}) => item);
		await measurer.measure(targetsOf([this.whole], lostCases, 1));
		const {arm, texts} = draft;
		const run = this.cases.filter((item) => results.of(arm, item).measured > 0);
		const passing = unsent.flatMap((name) =>
			run
				.filter((item) => wantedSkills(item).includes(name) && results.of(arm, item).rate === 1)
				.slice(0, casesForWins),
		);
		this.workflow.begin('counting what is won');
		await measurer.measure(targetsOf([this.current], passing, 1));
		this.workflow.end();
		// These shots chose the cuts, so they may not speak for them in a later verdict.
		measurer.log.markSeen(arm);
		const entryOf = (item: Case, takenBy?: string): Fitting['won'][number] => ({
			id: item.id,
			skill: wantedSkills(item)[0] ?? null,
			takenBy,
		});
		const lossOf = ({item, after}: CaseDiff): Fitting['lost'][number] => entryOf(item, mainTakerOf(after));
		const isDisplaced = ({item}: CaseDiff): boolean => results.of(this.whole, item).rate === 0;
		const isDrafted = (item: Case): boolean => !this.context.cases.includes(item);
		return {
			saved: this.savedBy(texts),
			unsent: [...unsent],
			stillUnsent: [...(this.budgetIn(arm)?.unsent ?? [])],
			skills: project.snapshot.skills.flatMap(({name, description: before}) => {
				const description = texts.get(name);
				const checked = run.filter((item) => wantedSkills(item).includes(name)).length;
				return description === undefined ? [] : [{name, before: oneLine(before), description, checked}];
			}),
			won: run
				.filter((item) => results.of(arm, item).rate === 1 && results.of(this.current, item).rate === 0)
				.map((item) => entryOf(item)),
			lost: lost.filter((diff) => !isDisplaced(diff)).map(lossOf),
			displaced: lost.filter(isDisplaced).map(lossOf),
			cases: {
				checked: run.length,
				unseen: run
					.filter((item) => isDrafted(item) || this.isUnseen(item))
					.filter(({prompt}) => ![...this.needed.values()].some(({prompts}) => prompts.includes(prompt))).length,
				drafted: run.filter(isDrafted).length,
			},
		};
	}
}
