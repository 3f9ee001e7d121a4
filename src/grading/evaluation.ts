import {dirname, resolve} from 'node:path';
import {bareCase, type Case} from '../core/case.ts';
import {emptySnapshot, type Snapshot} from '../core/snapshot.ts';
import type {Arm} from '../engine/results.ts';
import {defaultWriter, replyArm, requireAnswerer} from '../engine/consult.ts';
import {planShots, type Job} from '../engine/plan.ts';
import {isMeasured} from '../stats/rates.ts';
import type {Session} from '../app/session.ts';
import {isInside} from '../platform/folders.ts';
import {readIfThere} from '../project/edit/write-file.ts';
import {isJudged, readGraders, type Grader} from './graders.ts';
import {judgeInstruction, questionFor, readVote} from './judge.ts';
import {lackOfLocalModel} from './local-limits.ts';
import {taskOf, type Grants} from './task-of.ts';

type Version = {readonly snapshot: Snapshot; readonly variant: string};

export type EvalOptions = Grants & {
	readonly root: string;
	readonly current: Version;
	/** What the skill is held against: its absence, an older version, or nothing. */
	readonly baseline: 'without' | Version | undefined;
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
	readonly options: EvalOptions;
	readonly cases: readonly EvalCase[];
	readonly skipped: readonly {readonly item: Case; readonly reason: string}[];
	readonly judge?: Arm;
};

export const noGradersMessage =
	'No selected case has graders or expectations. Add "expectations: [a sentence that a good answer meets]" to one.';

/** A local model is chosen to keep off Claude, so its answers go to a judge only when one is named. */
export function defaultJudge({settings}: Session): string | undefined {
	return settings.endpoint === undefined ? defaultWriter : undefined;
}

export function gradersOf(item: Case, root: string): ReturnType<typeof readGraders> {
	const folder = dirname(resolve(root, item.file));
	return readGraders(item, (name) =>
		isInside(resolve(folder, name), root) ? readIfThere(resolve(folder, name))?.toString() : undefined,
	);
}

function planCase(rig: Session, item: Case, options: EvalOptions): EvalCase | string {
	const {graders, unsupported, faults} = gradersOf(item, options.root);
	const run = taskOf(item, options.root, options);
	if (item.skip && !item.needsMore) return item.skip;
	const isLocal = rig.settings.endpoint !== undefined;
	const lack = isLocal ? lackOfLocalModel(item, graders) : undefined;
	if (lack !== undefined) return lack;
	if ('skip' in run) return run.skip;
	if (unsupported[0] ?? faults[0]) return [...unsupported.map((need) => `it needs ${need}`), ...faults].join('; ');
	if (graders.length === 0) return 'it has no graders or expectations';
	if (options.judgeModel === undefined && graders.every(isJudged))
		return 'all its graders need a judge; name one with --judge-model';

	const {task, inputs, prompt} = run;
	const shared = {
		task,
		inputs,
		// A case's pin names a Claude model.
		model: options.model ?? (isLocal ? undefined : run.model) ?? rig.settings.model,
		turns: options.turns ?? run.turns,
	};
	requireAnswerer(rig, shared.model);
	const {current, baseline} = options;
	const arms: EvalCase['arms'][number][] = [
		{name: 'with', arm: rig.arm({lane: 'with', hook: options.hook ?? rig.settings.hook, ...current, ...shared})},
	];
	if (baseline === 'without')
		arms.push({
			name: 'without',
			arm: rig.arm({lane: 'without', snapshot: emptySnapshot, variant: 'without', hook: 'none', ...shared}),
		});
	else if (baseline) arms.push({name: 'against', arm: rig.arm({lane: 'against', ...baseline, ...shared})});
	return {
		item: {...item, prompt, skip: undefined},
		graders,
		arms,
		shots: options.shots ?? run.shots ?? rig.settings.shots,
	};
}

/** Makes the arms of each case that can be graded, and names the reason for each that cannot. It spends nothing. */
export function planEvaluation(rig: Session, items: readonly Case[], options: EvalOptions): Evaluation {
	const planned = items.map((item) => ({item, plan: planCase(rig, item, options)}));
	const cases = planned.flatMap(({plan}) => (typeof plan === 'string' ? [] : [plan]));
	const skipped = planned.flatMap(({item, plan}) => (typeof plan === 'string' ? [{item, reason: plan}] : []));
	const {judgeModel: model} = options;
	if (model === undefined || !cases.some(({graders}) => graders.some(isJudged))) return {options, cases, skipped};
	return {
		options,
		cases,
		skipped,
		judge: replyArm(rig, model, 'judge', judgeInstruction, (reply) => readVote(reply) !== undefined),
	};
}

/** `again` is for a second round, which leaves alone what failed in the first. */
export async function answerJobs({cases}: Evaluation, again = false): Promise<Job[]> {
	await Promise.all(cases.flatMap(({arms}) => arms.map(({arm}) => arm.ready)));
	const jobs = cases.flatMap(({item, arms, shots}) =>
		planShots(
			arms.map(({arm}) => arm),
			[item],
			() => shots,
		),
	);
	return jobs.filter(({arm, item}) => !again || arm.result(item).shots.every(isMeasured));
}

/** A question to the judge is a prompt like any other, so its replies are stored, and asked for again only when it changes. */
export function asCase(question: string, about: Case): Case {
	return {...bareCase(`judge of ${about.id}`, question), tags: about.tags};
}

export async function judgeJobs({cases, judge}: Evaluation): Promise<Job[]> {
	if (!judge) return [];
	await judge.ready;
	const questions = new Map<string, {item: Case; votes: number}>();
	for (const {item, arms, graders} of cases) {
		const transcripts = arms
			.flatMap(({arm}) => arm.result(item).shots.filter(isMeasured))
			.flatMap(({shot}) => shot.transcript ?? []);
		for (const question of transcripts.flatMap((transcript) =>
			graders.flatMap((grader) => questionFor(grader, item.prompt, transcript) ?? []),
		)) {
			questions.set(question.text, {item: asCase(question.text, item), votes: question.votes});
		}
	}
	return planShots(
		[judge],
		[...questions.values()].map(({item}) => item),
		(_arm, {prompt}) => questions.get(prompt)?.votes ?? 0,
	);
}
