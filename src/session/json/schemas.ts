// The contract of `--json` and of the library. Fields may be added, and never renamed or removed. That holds for the
// fields that are taken from other types too: test/support/report-schemas.ts spells them all out.
import type {Provider} from '../../core/arm.ts';
import type {Case, Expectation} from '../../core/case.ts';
import type {History} from '../../core/history.ts';
import type {HookRun, InputTokens, Outcome, Shot} from '../../core/shot.ts';
import type {Finding} from '../../diagnose/explain-shots.ts';
import type {listingChangesBetween} from '../../diagnose/listing-changes.ts';
import type {NotShown} from '../../diagnose/not-shown.ts';
import type {ScopeReason} from '../../engine/scope.ts';
import type {Score, Verdict} from '../../stats/compare.ts';
import type {AlsoFired, ClassifiedShot, Summary} from '../../stats/rates.ts';
import type {Revisions} from '../find-variant.ts';
import type {Selection} from '../select-changed.ts';

export const schemaVersion = 1;

export type ReportHead = {schemaVersion: typeof schemaVersion; claudeVersion: string};
export type CaseHead = Pick<Case, 'id' | 'prompt' | 'tags' | 'guessed'>;

type MeasuredHead = ReportHead & {
	complete: boolean;
	costUsd: number;
	/** Of the shots that this command took. */
	inputTokens?: InputTokens;
	notes: readonly string[];
};

type ShotReport = Pick<ClassifiedShot, 'skills' | 'reason' | 'cached' | 'verified'> &
	Pick<Shot, 'latencyMs' | 'costUsd' | 'inputTokens' | 'outputTokens'> & {
		/** Null for a prompt that was tried with no expectation. */
		outcome: Outcome | null;
		cut: boolean;
		calls: readonly string[];
		/** The subagent that called a skill, by the skill's name as it was called. */
		subagents?: Record<string, string>;
		/** The SKILL.md files that it read without the Skill tool. */
		readDirectly?: readonly string[];
		hooks: readonly HookRun[];
	};

/** Its size, and the skills that it has loaded. Its messages may be private, and are in no report. */
type HistoryReport = Pick<History, 'tokens' | 'loaded' | 'file'> & {turns: number};

export type CaseReport = CaseHead & {
	history?: HistoryReport;
	/** Listed names. A case with neither `expect` nor `any` is a negative. Absent for a prompt tried with no expectation. */
	expectation?: Expectation;
	/** Where it is written, from the project's root. Absent for a prompt that was tried. */
	file?: string;
	line?: number;
	/** Why it failed or could not be measured, the most likely cause first. */
	triage?: Pick<Finding, 'cause' | 'evidence' | 'next'>[];
	passed: number | null;
	measured: number;
	rate: number | null;
	skipped?: string;
	/** Why the model did not get the whole description of a wanted skill. */
	notShown?: NotShown[];
	shots: ShotReport[];
};

export type SummaryReport = Omit<Summary, 'passed'> &
	Pick<AlsoFired, 'manyAtOnce' | 'mostAtOnce'> & {
		passed: number | null;
		/** Shots by the skill that they called without it being wanted. */
		alsoFired: Record<string, number>;
	};

type ArmReport = {
	variant: string;
	/** As `--agent` spells it, or "endpoint". */
	agent: string;
	agentVersion: string;
	hook: string;
	/** Only for Claude Code. */
	session?: 'interactive' | 'headless';
	effort?: string;
	/** Set by `--after`. */
	after?: HistoryReport;
	model: string;
	/** False when the model is skillwatch's default, and the user did not ask for it. */
	modelChosen: boolean;
	offline: boolean;
	local: boolean;
	endpoint?: string;
	note?: string;
	summary: SummaryReport;
	cases: CaseReport[];
};

/** Indexes into `arms`. */
type ArmPair = {baseline: number; arm: number};
type WonAndLost = Record<'won' | 'lost', readonly string[]>;

/** Set by `--retest`: the confirmed cases, those still open, and the skills that only the baseline lists. */
export type RetestReport = {confirmed?: WonAndLost; unclear?: readonly string[]; unlisted?: readonly string[]};

type ComparisonReport = ArmPair &
	WonAndLost &
	RetestReport & {
		/** Null for all cases together, and "none" for the negatives. */
		skill: string | null;
		verdict: Verdict;
		/** Cases that want a skill which the baseline lacks. They are in no other figure here. */
		new: readonly string[];
		takenBy: Record<string, string>;
		baselineRate: number | null;
		rate: number | null;
		pairs: Score;
	};

/** Of `run`, `try`, `compare` and the watch loop. */
export type RunReport = MeasuredHead &
	Pick<Provider, 'billing' | 'gateway'> & {
		/** False when the dollars leave out shots of an agent that reported only tokens. */
		costKnown: boolean;
		sandbox: string;
		stopped?: string;
		arms: ArmReport[];
		/** The result of a comparison, as its reports lead with it. */
		sentence?: string;
		comparisons?: ComparisonReport[];
		/** Case ids, when the baseline has its own cases. Those of `removed` are the baseline's. */
		caseChanges?: Record<'removed' | 'excluded' | 'relabelled' | 'added' | 'failingNew', string[]>;
		/** Set by `--changed`. */
		selection?: Omit<Selection, 'selected' | 'leftOut'> & {selected: {id: string; reason: ScopeReason}[]};
		/** The ids of the cases that `--changed` left out, or that a skill which is no longer listed made needless. */
		leftOut?: readonly string[];
		revisions?: Revisions;
		listingChanges?: (ArmPair & ReturnType<typeof listingChangesBetween>[number])[];
		renames?: (ArmPair & {from: string; to: string})[];
	};

export type GroupReport = {
	graders?: readonly {name: string; scored: boolean; arms: readonly {passed: number; of: number}[]}[];
	pairs: Score;
	delta: number | null;
	verdict?: Verdict;
	saturated: boolean;
	arms: Record<string, {score: number | null; runs: number; errors: number; loaded: number}>;
};

export type AnswerReport = Pick<Shot, 'latencyMs' | 'costUsd'> & {
	cached: boolean;
	loaded: boolean;
	score: number | null;
	error?: string;
	graders: {name: string; type: string; weight: number; passed: boolean | null; scored: boolean; evidence: string}[];
	answer?: string;
};

type GradedCaseReport = CaseHead & {
	passed: boolean | null;
	delta: number | null;
	/** By "with", "without" or "against". */
	arms: Record<string, {model: string; score: number | null; runs: AnswerReport[]}>;
};

export type EvalReport = MeasuredHead & {
	heading: string;
	local: boolean;
	judgeModel: string | null;
	threshold: number;
	summary: GroupReport;
	holdout?: GroupReport;
	cases: GradedCaseReport[];
	skipped: {id: string; reason: string}[];
};
