import {dirname, resolve} from 'node:path';
import type {Arm, ArmSpec, Variant} from '../../core/arm.ts';
import {bareCase, type Case} from '../../core/case.ts';
import {mean, sum} from '../../core/lists.ts';
import type {Settings} from '../../core/settings.ts';
import {emptySnapshot} from '../../core/snapshot.ts';
import {onlyReads, toolName} from '../../core/task.ts';
import {defaultWriter, replyArm, requireAnswerer} from '../../engine/consult.ts';
import type {LaterStep} from '../../engine/forecast.ts';
import type {Measurer} from '../../engine/measurer.ts';
import {planShots, type TargetGroup} from '../../engine/plan.ts';
import type {Results} from '../../engine/results.ts';
import type {Sampler} from '../../engine/sampler.ts';
import {whyNoHistory} from '../../engine/shot-validity.ts';
import {isInside} from '../../platform/folders.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import {isMeasured} from '../../stats/rates.ts';
import {originalOf} from '../../store/originals.ts';
import {isJudged, readGraders, type Grader, type GraderReading} from './graders.ts';
import {judgeInstruction, questionFor, readVote, taskText, votesFor} from './judge.ts';
import {taskOf, toolsOf, type Grants} from './task-of.ts';

function looksAtFiles(grader: Grader): boolean {
	const subject = grader.type === 'regex' ? grader.target : grader.type === 'llm' ? grader.focus : undefined;
	return grader.type === 'file_exists' || subject === 'files' || typeof subject === 'object';
}

/** A local model gets the skills and nothing else, so a case that needs more would score low through no fault of theirs. */
function needOf(item: Case, graders: readonly Grader[]): string | undefined {
	const {files = [], settings = {}} = item.grading ?? {};
	const tool = toolsOf(item).find((rule) => !onlyReads(rule));
	if (tool !== undefined) return `the tool ${toolName(tool)}`;
	if (files.length > 0 || (settings.add_dirs ?? settings.scaffold_script) !== undefined) return 'input files';
	return graders.some(looksAtFiles) ? 'a working folder' : undefined;
}

export type EvaluationSetup = Grants & {
	readonly root: string;
	readonly current: Variant;
	/** What the skill is compared with: its absence, an older version, or nothing. */
	readonly baseline: 'without' | Variant | undefined;
	/** Each of these overrides what a case says. */
	readonly model?: string;
	readonly shots?: number;
	readonly turns?: number;
	readonly hook?: string;
	/** Undefined leaves the judged graders unscored. */
	readonly judgeModel: string | undefined;
};

export type ArmName = 'with' | 'without' | 'against';

export type EvalCase = {
	/** As it is sent, with its input files named. */
	readonly item: Case;
	readonly graders: readonly Grader[];
	readonly shots: number;
	readonly arms: readonly {readonly name: ArmName; readonly arm: Arm}[];
};

export type Evaluation = {
	readonly options: EvaluationSetup;
	readonly cases: readonly EvalCase[];
	readonly skipped: readonly {readonly item: Case; readonly reason: string}[];
	readonly judge?: Arm;
};

export const noGradersMessage =
	'No selected case has graders or expectations. Add "expectations: [a sentence that a good answer meets]" to one.';

/** A local model is chosen to keep off Claude, so its answers go to a judge only when one is named. */
export function defaultJudge({endpoint}: Settings): string | undefined {
	return endpoint === undefined ? defaultWriter : undefined;
}

export function gradersOf(item: Case, root: string): GraderReading {
	const folder = dirname(resolve(root, item.file));
	return readGraders(item, (name) =>
		isInside(resolve(folder, name), root) ? readIfThere(resolve(folder, name))?.toString() : undefined,
	);
}

function planCase(measurer: Measurer, item: Case, options: EvaluationSetup): EvalCase | string {
	const {graders, unsupported, faults} = gradersOf(item, options.root);
	const run = taskOf(item, options.root, options);
	if (item.skip && !item.needsMore) return item.skip;
	const isLocal = measurer.settings.endpoint !== undefined;
	const need = isLocal && needOf(item, graders);
	if (need) return `it needs ${need}, which a local model does not have`;
	if ('skip' in run) return run.skip;
	if (unsupported[0] ?? faults[0]) return [...unsupported.map((need) => `it needs ${need}`), ...faults].join('; ');
	if (graders.length === 0) return 'it has no graders or expectations';
	if (options.judgeModel === undefined && graders.every(isJudged))
		return 'all its graders need a judge; name one with --judge-model';

	const {task, inputs, prompt} = run;
	// A case's pin names a Claude model.
	const model = options.model ?? (isLocal ? undefined : run.model) ?? measurer.settings.model;
	requireAnswerer(measurer, model);
	const {current, baseline, hook = measurer.settings.hook, turns = run.turns} = options;
	const specs: (Partial<ArmSpec> & {poolKey: ArmName})[] = [{poolKey: 'with'}];
	if (baseline === 'without')
		specs.push({poolKey: 'without', snapshot: emptySnapshot, variant: 'without', hook: 'none'});
	else if (baseline) specs.push({...baseline, poolKey: 'against'});
	const arms = measurer
		.arms({poolKey: 'with', hook, ...current, task, inputs, model, turns}, specs)
		.map((arm, index) => ({arm, name: specs[index]?.poolKey ?? 'with'}));
	const noHistory = arms[0] && whyNoHistory(arms[0].arm, item);
	if (noHistory !== undefined) return noHistory;
	const shots = options.shots ?? run.shots ?? measurer.settings.shots;
	return {item: {...item, prompt, skip: undefined}, graders, arms, shots};
}

/** Makes the arms of each case that can be graded, and names the reason for each that cannot. It spends nothing. */
export function planEvaluation(measurer: Measurer, items: readonly Case[], options: EvaluationSetup): Evaluation {
	const planned = items.map((item) => ({item, plan: planCase(measurer, item, options)}));
	const cases = planned.flatMap(({plan}) => (typeof plan === 'string' ? [] : [plan]));
	const skipped = planned.flatMap(({item, plan}) => (typeof plan === 'string' ? [{item, reason: plan}] : []));
	const {judgeModel: model} = options;
	if (model === undefined || !cases.some(({graders}) => graders.some(isJudged))) return {options, cases, skipped};
	const judge = replyArm(measurer, model, 'judge', judgeInstruction, (reply) => readVote(reply) !== undefined);
	return {options, cases, skipped, judge};
}

/** A question to the judge is a prompt like any other, so its replies are stored, and asked for again only when it changes. */
export function asCase(question: string, about: Case): Case {
	return {...bareCase(`judge of ${about.id}`, question), tags: about.tags};
}

function judgeTargets(results: Results, {cases, judge}: Evaluation): TargetGroup[] {
	if (!judge) return [];
	const questions = new Map<string, TargetGroup>();
	for (const {item, arms, graders} of cases) {
		const transcripts = arms
			.flatMap(({arm}) => results.of(arm, item).shots.filter(isMeasured))
			.flatMap(({shot}) => originalOf(shot) ?? []);
		const asked = transcripts.flatMap((transcript) =>
			graders.flatMap((grader) => questionFor(grader, taskText(item), transcript) ?? []),
		);
		for (const {text, votes} of asked) questions.set(text, [{arm: judge, item: asCase(text, item), shots: votes}]);
	}
	return [...questions.values()];
}

// A judge is shown the task, the criterion and the answer.
const usualAnswerCharacters = 3000;

/** The judge's `known` replies, and those to answers still to come, of which `answers` gives the number in each arm. */
export function judgingStep(
	{cases, judge}: Evaluation,
	answers: (one: EvalCase, arm: Arm) => number,
	known = 0,
): LaterStep[] {
	if (!judge) return [];
	const questions = cases.flatMap((one) => {
		const times = sum(one.arms.map(({arm}) => answers(one, arm)));
		return one.graders.filter(isJudged).map((grader) => ({
			times,
			votes: votesFor(grader),
			characters: taskText(one.item).length + grader.criteria.length + usualAnswerCharacters,
		}));
	});
	const shots = known + sum(questions.map(({times, votes}) => times * votes));
	const prompts = known + sum(questions.map(({times}) => times));
	const promptCharacters = mean(questions.map(({characters}) => characters)) ?? 0;
	return [{name: 'judging', arm: judge, shots, prompts, promptCharacters}];
}

/** Sends each new answer to the judge as it arrives. Answers of another agent wait, since the judge's is not started yet. */
function judgeSampler(results: Results, evaluation: Evaluation): Sampler {
	const {cases, judge} = evaluation;
	const countAnswers = ({item, arms}: EvalCase): number => sum(arms.map(({arm}) => results.of(arm, item).measured));
	const counts = new Map(cases.map((one) => [one, countAnswers(one)]));
	const asked = new Set<string | undefined>();
	return () => {
		const answered = cases.filter(
			(one) => one.arms[0]?.arm.agent === judge?.agent && countAnswers(one) !== counts.get(one),
		);
		for (const one of answered) counts.set(one, countAnswers(one));
		const fresh = judgeTargets(results, {...evaluation, cases: answered}).filter(
			([target]) => !asked.has(target?.item.prompt),
		);
		for (const [target] of fresh) asked.add(target?.item.prompt);
		return planShots(results, fresh);
	};
}

/** Takes the answers that are missing, and the judge's replies to them. `after` are the caller's own later steps. */
export async function runEvaluation(
	measurer: Measurer,
	evaluation: Evaluation,
	after: readonly LaterStep[] = [],
): Promise<void> {
	const {results} = measurer;
	const answers = evaluation.cases.map(({item, arms, shots}) => arms.map(({arm}) => ({arm, item, shots})));
	const missing = ({item, shots}: EvalCase, arm: Arm): number => Math.max(0, shots - results.of(arm, item).measured);
	// Stored answers may lack a reply too, such as after a change to a grader.
	const unjudged = (): number => planShots(results, judgeTargets(results, evaluation)).length;
	const later = (): readonly LaterStep[] => [...judgingStep(evaluation, missing, unjudged()), ...after];
	const {stopped} = await measurer.measure(answers, {later, sample: () => judgeSampler(results, evaluation)});
	// Stored replies are found by the judge's probe, which an empty target waits for.
	const replies = judgeTargets(results, evaluation);
	const wanted = stopped ? replies.map((group) => group.map((target) => ({...target, shots: 0}))) : replies;
	await measurer.measure(wanted, {later: () => after});
}
