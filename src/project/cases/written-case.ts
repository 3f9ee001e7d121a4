import type {Grading} from '../../core/case.ts';

/** A `tool_used` grader on Skill, from which the expected skill is recovered. */
export type SkillPattern = {readonly pattern?: string; readonly wanted: boolean};

/** A case as written: its skill names are not yet resolved, and it may not say which skill it is for. */
export type WrittenCase = {
	readonly id?: string;
	readonly prompt: string;
	readonly expect: readonly string[];
	readonly any: readonly string[];
	readonly forbid: readonly string[];
	/** None of the project's skills may fire. */
	readonly none: boolean;
	readonly tags: readonly string[];
	readonly line: number;
	/** Whether the skill that the case belongs to should fire. `quiet` is a "no" that falls back to all skills. */
	readonly own?: 'yes' | 'no' | 'quiet';
	/** That skill, if the case or its file names it. */
	readonly skill?: string;
	readonly patterns?: readonly SkillPattern[];
	/** What it needs that an activation shot does not have. */
	readonly needs?: string;
	readonly grading?: Grading;
};

/** `strict` marks a file that the user named or put in cases/, in which no error is ignored. */
export type CaseFile = {
	readonly file: string;
	readonly cases: readonly WrittenCase[];
	readonly strict?: boolean;
	readonly named?: boolean;
};
