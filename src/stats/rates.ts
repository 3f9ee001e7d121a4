import {inputKey, isPositive, wantedSkills, type Case} from '../core/case.ts';
import type {Listing} from '../core/listing.ts';
import {groupBy, mean, sum, tally, unique} from '../core/lists.ts';
import {addTokens, noTokens, tokensOf, totalTokens, type InputTokens, type Shot, type Step} from '../core/shot.ts';
import type {Classification} from './classify.ts';

const printsFile = /(?:^|[\s"(])(?:cat|bat|head|tail|less|more|nl|sed(?! -i)|type|Get-Content)\s/;

/** The SKILL.md files that a step reads without the Skill tool, each with its folder: `pdf/SKILL.md`. */
export function skillFilesIn(step: Step): string[] {
	if (step.kind !== 'tool' || !step.input.includes('SKILL.md')) return [];
	// The input is JSON that may have been cut short, so it is searched as text.
	const script = /^(?:Bash|PowerShell)$/.test(step.name) ? /"command":"((?:[^"\\]|\\.)*)/.exec(step.input)?.[1] : '';
	const commands = (script ?? '').split(/[;&|]|(?<!\\)\\n/);
	const reads =
		step.name === 'Read'
			? [step.input]
			: commands.map((command) => command.split(/(?<!2)>/)[0] ?? '').filter((command) => printsFile.test(command));
	return reads.flatMap((text) =>
		Array.from(text.matchAll(/(?:([^\s"'/\\]+)[/\\]+|[\s"'])SKILL\.md(?![\w.])/g), ([, folder]) =>
			folder === undefined ? 'SKILL.md' : `${folder}/SKILL.md`,
		),
	);
}

export function skillFilesRead(steps: readonly Step[]): string[] {
	return unique(steps.flatMap(skillFilesIn));
}

export type Interval = readonly [low: number, high: number];

const z = 1.959964;

/** The 95% Wilson score interval. */
export function wilson(rate: number, trials: number): Interval {
	if (trials === 0) return [0, 1];
	const weight = z ** 2 / trials;
	const centre = (rate + weight / 2) / (1 + weight);
	const half = (z * Math.sqrt((rate * (1 - rate) + weight / 4) / trials)) / (1 + weight);
	return [rate === 0 ? 0 : centre - half, rate === 1 ? 1 : centre + half];
}

/**
 * The mean of the cases' rates, so that extra shots add no weight. Its interval is Wilson's for the number of shots
 * that a plain proportion would need to have the same variance. Cases with one `sampleOf` have the same shots.
 */
export function meanRate<Counts extends {passed: number; measured: number}>(
	cases: readonly Counts[],
	sampleOf?: (item: Counts) => string,
): {rate: number | null; interval: Interval} {
	const measured = cases.filter((item) => item.measured > 0);
	const rate = mean(measured.map((item) => item.passed / item.measured));
	if (rate === null) return {rate, interval: [0, 1]};
	const samples = sampleOf
		? [...groupBy(measured, (item) => [sampleOf(item)]).values()]
		: measured.map((item) => [item]);
	const spread = sum(samples.map((same) => same.length ** 2 / Math.min(...same.map((item) => item.measured))));
	return {rate, interval: wilson(rate, measured.length ** 2 / spread)};
}

export type ClassifiedShot = Classification & {
	readonly shot: Shot;
	/** Taken before this process started, or by another. */
	readonly cached: boolean;
	/** Looked at in choosing cases, and so excluded from verdicts. */
	readonly seen: boolean;
	/** Its real request is known to be the arm's. */
	readonly verified: boolean;
};

export type CaseResult = {
	readonly item: Case;
	/** The measured shots, then the errors of the latest try. */
	readonly shots: readonly ClassifiedShot[];
	readonly passed: number;
	readonly measured: number;
	readonly rate: number | null;
	/** Names its arm in the shots that other arms take for a pair with it. */
	readonly armKey?: string;
	/** The listing that its latest verified shot really had. */
	readonly listing?: Listing;
	/** The wanted skills that its arm does not have. */
	readonly absent?: readonly string[];
	/** What its arm calls the skills that have since been renamed, by their new names. */
	readonly renames?: ReadonlyMap<string, string>;
};

export type Summary = {
	/** Those that the rate rests on. */
	readonly cases: number;
	readonly passed: number;
	readonly measured: number;
	readonly errors: number;
	readonly rate: number | null;
	readonly interval: Interval;
	readonly activation: number | null;
	readonly falseFires: number;
	readonly meanLatencyMs: number | null;
	/** The rate over the negative cases alone. */
	readonly trueNegatives: number | null;
	readonly invented: number;
	readonly explored: number;
	readonly asked: number;
	/** The lowest and highest rate that more turns for the shots that explored could give. Null without such a shot. */
	readonly reach: Interval | null;
	/** Shots that read a SKILL.md without the Skill tool. */
	readonly readDirectly: number;
	/** Cases, not shots, whose label is a guess. */
	readonly guessed: number;
	readonly cut: number;
	readonly unverified: number;
	readonly costUsd: number;
	/** The tokens of the shots whose agent reported no dollars, if there are such shots. */
	readonly unpricedTokens?: number;
	/** The share of input tokens that was read from the prompt cache. Null when no shot has a count of them. */
	readonly cacheReadShare: number | null;
};

/** The group of cases that want no skill in particular. The space keeps it apart from any skill's name. */
export const negatives = 'must not fire';

export function isMeasured({outcome}: ClassifiedShot): boolean {
	return outcome !== 'error';
}

export function isPass(classified: ClassifiedShot | undefined): boolean {
	return classified?.outcome === 'pass';
}

export function toResult(item: Case, shots: readonly ClassifiedShot[]): CaseResult {
	const passed = shots.filter(isPass).length;
	const measured = shots.filter(isMeasured).length;
	return {item, shots, passed, measured, rate: measured === 0 ? null : passed / measured};
}

export function isFailing({rate}: CaseResult, threshold: number): boolean {
	return rate !== null && rate < threshold;
}

function distinctShots(
	results: readonly CaseResult[],
	kindOf: (classified: ClassifiedShot) => string = () => '',
): ClassifiedShot[] {
	return [...groupBy(results, ({item}) => [inputKey(item)]).values()].flatMap((group) => {
		const shots = group.flatMap((result) => result.shots);
		return group.length === 1 ? shots : [...new Map(shots.map((one) => [one.shot.id + kindOf(one), one])).values()];
	});
}

// After exploring, a positive may still get its skill, and a negative may still call one that it forbids.
function reachOf(results: readonly CaseResult[]): Interval | null {
	const rateWith = (change: (item: Case, one: ClassifiedShot) => number): number | null =>
		meanRate(
			results.map(({item, shots, passed, measured}) => ({
				measured,
				passed: passed + sum(shots.map((one) => change(item, one))),
			})),
		).rate;
	const low = rateWith(({forbid}, {explored, outcome}) => -Number(explored && outcome === 'pass' && forbid.length > 0));
	const high = rateWith((_item, {outcome}) => Number(outcome === 'explored'));
	return low === null || high === null || low === high ? null : [low, high];
}

export function cacheReadShare(tokens: InputTokens): number | null {
	return totalTokens(tokens) === 0 ? null : tokens.cacheRead / totalTokens(tokens);
}

export function summarize(results: readonly CaseResult[]): Summary {
	// Cases with one input share their shots. Each counts once, or once for each outcome that the cases give it.
	const all = distinctShots(results, ({outcome}) => outcome);
	const shots = all.filter(isMeasured);
	const howMany = (test: (classified: ClassifiedShot) => boolean): number => shots.filter(test).length;
	const activated = results
		.filter(({item}) => isPositive(item))
		.map((result) => ({
			...result,
			passed: result.shots.filter((classified) => isMeasured(classified) && classified.fired.length > 0).length,
		}));
	const paid = distinctShots(results).map(({shot}) => shot);
	const unpriced = paid.filter(({costUsd, outputTokens}) => costUsd === 0 && outputTokens !== undefined);
	const latency = mean(shots.map(({shot}) => shot.latencyMs));
	return {
		cases: results.filter(({measured}) => measured > 0).length,
		passed: howMany(({outcome}) => outcome === 'pass'),
		measured: shots.length,
		errors: all.length - shots.length,
		...meanRate(results, ({item}) => inputKey(item)),
		activation: meanRate(activated).rate,
		falseFires: howMany(({outcome}) => outcome === 'false-fire'),
		meanLatencyMs: latency === null ? null : Math.round(latency),
		trueNegatives: meanRate(results.filter(({item}) => !isPositive(item))).rate,
		invented: howMany(({outcome}) => outcome === 'invented'),
		explored: howMany(({explored}) => explored),
		asked: howMany(({outcome}) => outcome === 'asked'),
		reach: shots.some(({explored}) => explored) ? reachOf(results) : null,
		readDirectly: howMany(({shot}) => skillFilesRead(shot.steps).length > 0),
		guessed: results.filter(({item}) => item.guessed !== undefined).length,
		cut: howMany(({shot}) => shot.end === 'cut'),
		unverified: howMany(({verified}) => !verified),
		costUsd: sum(paid.map(({costUsd}) => costUsd)),
		unpricedTokens: unpriced.length > 0 ? sum(unpriced.map(tokensOf)) : undefined,
		cacheReadShare: cacheReadShare(paid.reduce((all, {inputTokens}) => addTokens(all, inputTokens), noTokens)),
	};
}

/** A case counts for each skill that it wants; the negatives form one more group, which comes last. */
export function bySkill<T extends {readonly item: Case}>(rows: readonly T[]): [string, T[]][] {
	const groups = [...groupBy(rows, ({item}) => (isPositive(item) ? wantedSkills(item) : [negatives]))];
	return groups.sort(([a], [b]) => Number(a === negatives) - Number(b === negatives) || a.localeCompare(b));
}

/** The same groups, of the cases themselves. */
export function casesBySkill(cases: readonly Case[]): Case[][] {
	return bySkill(cases.map((item) => ({item}))).map(([, rows]) => rows.map(({item}) => item));
}

export function byTag<T extends {readonly item: Case}>(rows: readonly T[]): [string, T[]][] {
	return [...groupBy(rows, ({item}) => item.tags)];
}

/** Calls that no case wanted, whether or not their shots passed. */
export type AlsoFired = {
	/** The shots with such a call. */
	readonly shots: number;
	/** The same for each skill, the most frequent first. */
	readonly bySkill: ReadonlyMap<string, number>;
	/** The shots that called at least `manySkills` skills, more than one of them unwanted. */
	readonly manyAtOnce: number;
	/** The most skills that one shot called. */
	readonly mostAtOnce: number;
};

export const manySkills = 3;

export function alsoFiredIn(results: readonly CaseResult[]): AlsoFired {
	// Cases with one input share their shots, so a skill that one of them wants is wanted.
	const calls = [...groupBy(results, ({item}) => [inputKey(item)]).values()].flatMap((same) => {
		const wanted = new Set(same.flatMap(({item}) => wantedSkills(item)));
		const shots = new Map(same.flatMap((result) => result.shots.filter(isMeasured)).map((one) => [one.shot.id, one]));
		return [...shots.values()].map(({fired}) => ({fired, unwanted: fired.filter((name) => !wanted.has(name))}));
	});
	return {
		shots: calls.filter(({unwanted}) => unwanted.length > 0).length,
		bySkill: new Map(tally(calls.flatMap(({unwanted}) => unwanted))),
		manyAtOnce: calls.filter(({fired, unwanted}) => fired.length >= manySkills && unwanted.length > 1).length,
		mostAtOnce: calls.reduce((most, {fired}) => Math.max(most, fired.length), 0),
	};
}
