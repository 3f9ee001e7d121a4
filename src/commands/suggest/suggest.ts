import type {Arm} from '../../core/arm.ts';
import type {Case} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import {unique} from '../../core/lists.ts';
import {describeProblem, UserError} from '../../core/problem.ts';
import {longestDescription, type Skill} from '../../core/snapshot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {explainStatus, listingStatusOf} from '../../diagnose/listing-status.ts';
import {Unfinished} from '../../engine/consult.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import {installErrorOf} from '../../engine/halt.ts';
import type {Observed} from '../../engine/results.ts';
import {currentArm, inOwnPlugin, isOwn, runnableIn, type AuthoringContext} from '../authoring/context.ts';
import {casesOf, draftCases, withoutDuplicates, type Proposal} from '../authoring/draft.ts';
import {labelsOf, storedOr, Workflow} from '../authoring/workflow.ts';
import {descriptionText, hasWriter} from '../authoring/writer.ts';
import {isOfNeighbour, lacksCases, Race, raceCases, scopeFor, triedProposals, type Entrant} from './race.ts';
import {chooseFinalist, raceFurther, raceWordings, rewritingStep, type Search, type SearchOptions} from './search.ts';
import {
	fixOf,
	standingsOf,
	suggestionSchema,
	testFinalist,
	type Standing,
	type Suggestion,
	type Trial,
} from './suggestion.ts';

// For the plan, as the benchmark finds them.
const raceShots = {eachCase: 1, eachRound: 8};
const testShots = {eachCase: 1.5, retests: 30};
const draftedCases = {training: 14, all: 21};
const freshCases = 18;
// With fewer, the test cannot tell whether a fix is general, or whether it is safe.
const fewestUnseen = {own: 3, neighbours: 12};
const mostFinalists = 2;

const freshRequest =
	'This time write 18 prompts for a second test: 6 "generic" or "indirect", and 12 "sibling" that cover all that the nearest neighbours are for. With no neighbours, write 6 near misses in their place.';

export function suggestOutline(context: AuthoringContext): string {
	const [tried] = triedProposals(context);
	const drafts = hasWriter(context) && lacksCases(context, context.cases) ? 'draft cases, ' : '';
	const own = tried ? ` The prompt that you tried counts as a case: "${clip(oneLine(tried.prompt), 60)}".` : '';
	return `Fix ${context.skill.name}: ${drafts}race fixes, and test the best. It stops sooner if nothing helps.${own}`;
}

/** What no wording fixes. */
function cureOf({arm, probe: probed, installProblems}: Observed, skill: Skill): string | undefined {
	const error = installErrorOf(installProblems, skill.name);
	if (error) return `${skill.name} cannot load. ${describeProblem(error)}`;
	const status = probed && listingStatusOf(skill, probed.listing);
	const isBlocked = status && ['hidden', 'missing', 'name-only', 'altered'].includes(status.status);
	// A skill with no description is listed with the start of its body, and a description does fix that.
	if (!isBlocked || (status.status === 'altered' && skill.description === '')) return undefined;
	return `No wording can fix ${skill.name}: ${explainStatus(status, arm.snapshot)}`;
}

/** The race, and then the test. `raced` and `all` are numbers of cases. */
function stepsOf(context: AuthoringContext, arm: Arm, options: SearchOptions, raced: number, all: number): LaterStep[] {
	const {rounds, candidates} = options;
	const written = hasWriter(context) ? Math.min(rounds, 3) : 0;
	const race = (candidates.length + 1 + written * raceShots.eachCase) * raced + written * raceShots.eachRound;
	const test = Math.round(testShots.eachCase * (all - raced + (written > 0 ? freshCases : 0)) + testShots.retests);
	return [
		...(written > 0 ? [rewritingStep(context, written + 1)] : []),
		{name: 'the race', arm, shots: race, mostShots: Math.round(1.5 * race)},
		{name: 'the test', arm, shots: test, mostShots: 2 * test},
	];
}

/** A hash of all that the result depends on. */
function keyOf(context: AuthoringContext, {fingerprint}: Observed, options: SearchOptions): string | undefined {
	const {project, skill, cases, writer, measurer} = context;
	const {shots, threshold, retest} = measurer.settings;
	const settings = [options, writer, shots, threshold, retest !== false, triedProposals(context)];
	return fingerprint && hashOf('fix', fingerprint, project.snapshot.id, skill.name, labelsOf(cases), settings);
}

/** The user's cases, and those that the suggestion has drafted. */
export function allCasesOf({skill, cases}: AuthoringContext, found: Pick<Suggestion, 'drafted' | 'fresh'>): Case[] {
	const fresh = casesOf(skill, found.fresh).map((item) => ({...item, tags: ['holdout']}));
	return [...cases, ...casesOf(skill, found.drafted), ...fresh];
}

export function movedBy(context: AuthoringContext, suggestion: Suggestion, {trial}: Standing): Case[] {
	return allCasesOf(context, suggestion).filter(({id}) => trial?.moved.some((one) => one.id === id));
}

async function findFix(
	given: AuthoringContext,
	current: Arm,
	options: SearchOptions,
	onUpdate?: (suggestion: Suggestion) => void,
): Promise<Suggestion> {
	const workflow = new Workflow(given.measurer, 1.1);
	const context = {...given, measurer: workflow.measurer};
	const {skill, measurer} = context;
	const found = {drafted: triedProposals(context), fresh: [] as Proposal[], notes: [] as string[]};
	const runnable = (): Case[] => runnableIn(measurer, current, allCasesOf(context, found));
	const draft = async (request?: string): Promise<Proposal[]> => {
		const drafted = await draftCases(context, request);
		if (drafted instanceof Unfinished) found.notes.push(drafted.message);
		return drafted instanceof Unfinished ? [] : drafted;
	};
	const inScope = (): number => scopeFor(context, runnable(), {arm: current}).size;
	if (hasWriter(context) && lacksCases(context, runnable())) {
		const raced = raceCases(context, runnable(), current).length + draftedCases.training;
		const later = stepsOf(context, current, options, raced, inScope() + draftedCases.all);
		workflow.begin('drafting cases', [{name: 'the current text', arm: current, shots: raced}, ...later]);
		found.drafted = withoutDuplicates([], [...found.drafted, ...(await draft())]);
	}
	const race = new Race(context, current, raceCases(context, runnable(), current));
	if (race.ownCases.length === 0) {
		if (found.notes[0]) throw new Unfinished(found.notes[0]);
		const advice = 'Write some, try a prompt with "skillwatch try", or name a --writer-model to draft them.';
		throw new UserError(`${skill.name} has no cases outside the holdout. ${advice}`, {code: 'NO_CASES'});
	}
	const steps = stepsOf(context, current, options, race.cases.length, inScope());
	const trials = new Map<Entrant, Trial>();
	const state = (): Suggestion => ({...found, notes: unique(found.notes), ...standingsOf(search, trials)});
	const begin = (step: string, later = steps): void => {
		workflow.begin(step, later);
		onUpdate?.(state());
	};
	const search: Search = {...context, workflow, race, begin, note: (text) => void found.notes.push(text)};
	begin('measuring the current text');
	await race.look([[race.current, race.cases]]);
	await raceWordings(search, options, (steps.at(-1)?.shots ?? 0) - 2 * raceShots.eachRound);
	await raceFurther(search);

	let mayDraft = hasWriter(context);
	const draftFresh = async (): Promise<void> => {
		begin('drafting prompts for the test', steps.slice(-1));
		mayDraft = false;
		found.fresh = withoutDuplicates(runnable(), await draft(freshRequest));
	};
	const test = (finalist: Entrant): Promise<Trial> => {
		begin(`testing ${finalist.candidate?.name} on new shots`, steps.slice(-1));
		const cases = runnable().map((item) => race.cases.find(({id}) => id === item.id) ?? item);
		return testFinalist(search, finalist, cases);
	};
	for (let tested = 0; tested < mostFinalists; tested++) {
		const finalist = chooseFinalist(search);
		if (!finalist) break;
		// The shots that chose it may not speak for it in any verdict.
		measurer.log.markSeen(finalist.arm);
		const own = runnable().filter((item) => isOwn(item, skill) && !race.cases.some(({id}) => id === item.id));
		const neighbours = runnable().filter((item) => isOfNeighbour(item, skill));
		const lacksNeighbours = current.snapshot.skills.length !== 1 && neighbours.length < fewestUnseen.neighbours;
		if (mayDraft && (own.length < fewestUnseen.own || lacksNeighbours)) await draftFresh();
		let trial = await test(finalist);
		if (mayDraft && !trial.harm && !trial.moved.some(({unseen}) => unseen)) {
			await draftFresh();
			trial = await test(finalist);
		}
		trials.set(finalist, trial);
		if (trial.confidence) break;
		finalist.dropped = trial.harm ?? 'new shots did not show a gain';
		if (!trial.harm || workflow.left < testShots.retests) break;
	}
	workflow.end();
	return state();
}

export type Suggested = {readonly suggestion: Suggestion; readonly observed: Observed};

/** Finds the least intrusive fix that makes the skill fire, and tests it. `onUpdate` gets the standings on the way. */
export async function suggest(
	given: AuthoringContext,
	options: SearchOptions,
	{onStart, onUpdate}: {onStart?: () => void; onUpdate?: (suggestion: Suggestion) => void} = {},
): Promise<Suggested> {
	const {measurer, skill} = given;
	const tooLong = options.candidates.find((text) => !descriptionText.safeParse(text).success);
	if (tooLong !== undefined)
		throw new UserError(
			`A --candidate must have a word, and at most ${longestDescription} characters. One has ${tooLong.length}.`,
		);
	const context = await inOwnPlugin(given);
	const current = await currentArm(context);
	const observed = measurer.results.observe(current);
	const cure = cureOf(observed, skill);
	if (cure) return {observed, suggestion: {cure, candidates: [], drafted: [], fresh: [], notes: []}};
	// A writer that has failed may do better next time.
	const isLasting = (found: Suggestion): boolean => fixOf(found) !== undefined || found.notes.length === 0;
	const saved = {key: keyOf(context, observed, options), schema: suggestionSchema, isLasting};
	const {result, stored} = await storedOr(measurer, saved, () => {
		onStart?.();
		return findFix(context, current, options, onUpdate);
	});
	return {observed: measurer.results.observe(current), suggestion: {...result, stored}};
}
