import type {Ablation} from '../commands/authoring/ablate.ts';
import type {ProjectContext} from '../commands/authoring/context.ts';
import type {Proposal} from '../commands/authoring/draft.ts';
import type {Evaluation} from '../commands/eval/evaluation.ts';
import type {Fitting} from '../commands/fit/fit.ts';
import type {Suggested} from '../commands/suggest/suggest.ts';
import type {Suggestion} from '../commands/suggest/suggestion.ts';
import type {Arm, ArmSpec} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import type {Problem} from '../core/problem.ts';
import type {Skill} from '../core/snapshot.ts';
import type {ListingBudget} from '../diagnose/listing-budget.ts';
import type {Progress, ShotStatus} from '../engine/batch.ts';
import type {TargetGroup} from '../engine/plan.ts';
import type {Scratch} from '../project/edit/write-description.ts';
import type {Project} from '../project/project.ts';
import type {PlanFigures} from '../session/json/plan.ts';
import {casesBySkill} from '../stats/rates.ts';
import type {Review} from './review/read.ts';

export type Notice = {
	readonly text: string;
	readonly level: 'info' | 'warning' | 'error';
	/** What to press. It is left out where there is no terminal. */
	readonly keys?: string;
	/** It announces a run, and goes when that ends. */
	readonly untilRunEnds?: boolean;
	/** The problem that it reports, which then need not be shown a second time. */
	readonly problem?: Problem;
};

export type Question = {
	readonly text: string;
	/** What it is about, one row each. They take the place of the panes. */
	readonly rows?: readonly string[];
	/** Above the rows, if they are not files. */
	readonly title?: string;
	/** What to do where there is no terminal to answer on, if `--yes` does not help. */
	readonly advice?: string;
	/** Answers to choose from by number. A plain yes takes the `preferred` one. */
	readonly choices?: readonly PlanChoice[];
	readonly preferred?: number;
};

export type PlanChoice = {readonly label: string; readonly plan: PlanFigures};

/** Some cases that the user has narrowed the list to. They stay the same while their results change. */
export type Narrowing = {
	readonly kind: 'failing' | 'search' | 'pair';
	readonly label: string;
	readonly ids: ReadonlySet<string>;
	/** Whether their results chose them. */
	readonly byResults: boolean;
};

/** The last save or scratch edit that the model can see. */
export type Edit = {readonly skills: readonly string[]; readonly scope: readonly Case[]};

/** What `check` would say, as far as the main screen shows it. */
export type Health = {readonly errors: number; readonly warnings: number; readonly budget: ListingBudget | undefined};

export type TaskProgress = Progress & {readonly cancelled?: boolean};

export type SideRunKind = 'tried' | 'deeper' | 'grid' | 'holdout';

/** Work that takes shots. Starting one cancels the earlier one of its kind. */
export type TaskKind = 'main' | 'answers' | 'authoring' | SideRunKind;

/** Arms that are run beside the main one. */
export type SideRun = {
	readonly arms: readonly Arm[];
	readonly cases: readonly Case[];
	readonly targets: readonly TargetGroup[];
	/** Only some of its cases may get shots. */
	readonly isSampled?: boolean;
	readonly retested?: boolean;
};

/** A draft, ablation, suggestion or fit. It has neither a result nor a failure while it runs. */
export type Authoring = {
	readonly title: string;
	/** The project as it was when the job began. */
	readonly context: ProjectContext & {readonly skill?: Skill};
	readonly failure?: string;
	/** The standings of a suggestion that is not over. */
	readonly standings?: Suggestion;
	readonly result?:
		| {readonly proposals: readonly Proposal[]}
		| {readonly ablation: Ablation}
		| Suggested
		| {readonly fitting: Fitting; readonly declined: ReadonlySet<string>};
};

export type Arms = {
	/** The files on disk. */
	readonly live: Arm;
	readonly shown: Arm;
	/** What `shown` is compared with. */
	readonly baseline: Arm;
	/** Whether `shown` was taken from the timeline, rather than from the files or a scratch edit. */
	readonly showsPast: boolean;
};

/** The watch loop's state. It is immutable: `reduce` makes the next one. Results are not in it, but queried from the store. */
export type WatchState = Arms & {
	readonly project: Project;
	readonly cases: readonly Case[];
	readonly holdouts: readonly Case[];
	/** The agent, hook, model and turns in use, which keys can change. */
	readonly choice: Pick<ArmSpec, 'hook' | 'model'> & Partial<Pick<ArmSpec, 'agent' | 'turns'>>;

	readonly selection: ReadonlySet<string>;
	/** Each is a part of the one before. */
	readonly narrowings: readonly Narrowing[];
	/** The arms that were on screen when the selection last changed, until a run acts on it. */
	readonly lookedAt: readonly Arm[];

	/** By case id, the earlier arm that last measured it. */
	readonly lastMeasuredBy: ReadonlyMap<string, Arm>;
	/** Prompts that a save added and that no run has taken yet. */
	readonly newPrompts: ReadonlySet<string>;
	readonly edit?: Edit;
	readonly health?: Health;
	readonly slashOnly?: readonly string[];
	/** The run that the last save or key started. */
	readonly running?: {readonly startedAt: number; readonly afterSave: boolean};
	readonly progress: Readonly<Partial<Record<TaskKind, TaskProgress>>>;
	readonly sideRuns: Readonly<Partial<Record<SideRunKind, SideRun>>>;
	readonly scratch?: Scratch;
	readonly authoring?: Authoring;
	readonly review?: Review;
	readonly answers?: {readonly evaluation: Evaluation; readonly ids: ReadonlySet<string>};
	/** While this is set, any save grades the answers again: a skill's body matters there. */
	readonly regradesOnSave: boolean;
	/** The editor or a suspension has been asked for, and waits for the running shots. */
	readonly opensEditor?: boolean;
	/** Finished shots, newest first. */
	readonly feed: readonly ShotStatus[];
	readonly notice?: Notice;
	readonly question?: Question;
};

/** What the user has selected, or else narrowed the list to, if anything. */
export function chosenCases({cases, selection, narrowings}: WatchState): readonly Case[] | undefined {
	const ids = selection.size > 0 ? selection : narrowings.at(-1)?.ids;
	return ids && cases.filter(({id}) => ids.has(id));
}

/** Whether the cases of the next run were picked one by one, or for their results. A whole skill is chosen for what it is. */
export function isChosenByResults({cases, selection, narrowings}: WatchState): boolean {
	if (selection.size === 0) return narrowings.some(({byResults}) => byResults);
	const whole = casesBySkill(cases).filter((own) => own.every(({id}) => selection.has(id)));
	return new Set(whole.flat()).size < selection.size;
}

export function isNarrowed({narrowings, selection}: WatchState): boolean {
	return narrowings.length > 0 || selection.size > 0;
}
