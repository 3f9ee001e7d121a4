import {explicitReason, type Case, type Expectation, type Grading} from '../../core/case.ts';
import type {History} from '../../core/history.ts';
import {UserError} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {resolveCases} from './resolve-cases.ts';
import {limits} from './tree.ts';

/** A prompt that was typed rather than read from a file. `expect` holds skill names, or "none", or nothing. */
export function typedCase(
	prompt: string,
	expect: readonly string[],
	skills: readonly Skill[],
	forbid: readonly string[] = [],
): Case {
	if (prompt.trim() === '') throw new UserError('The prompt is empty. Give the words that a user would type.');
	if (prompt.length > limits.promptCharacters)
		throw new UserError(`The prompt has over ${limits.promptCharacters} characters. Shorten it.`);
	const explicit = explicitReason(prompt);
	if (explicit) throw new UserError(`The prompt was not run (${explicit}). Leave the command out.`);
	const none = expect.includes('none');
	if (none && expect.length > 1) throw new UserError('--expect none cannot be combined with an expected skill.');

	const written = {prompt, expect: none ? [] : expect, any: [], forbid, none, tags: [], line: 1};
	const {cases, problems} = resolveCases([{file: '', cases: [written]}], skills);
	const [item, problem] = [cases[0], problems[0]];
	if (!item || problem) throw new UserError(`The prompt ${problem?.message}`);
	return item;
}

/** A `tool_used` grader on Skill, from which the expected skill is recovered. */
export type SkillPattern = {
	readonly pattern?: string;
	readonly wanted: boolean;
	/** The glob of a promptfoo assertion, from which the pattern was made. */
	readonly glob?: string;
};

/** What the label of a case that states none is guessed from. */
export type Clues = {
	/** Its ids, tags and folders. */
	readonly names: readonly string[];
	/** Its expected output. */
	readonly outcome?: string;
	/** Its assertions and remarks. */
	readonly checks: readonly string[];
};

export type Label = Expectation & {
	/** None of the project's skills may fire. */
	readonly none: boolean;
	/** Whether the skill that the case belongs to should fire. `quiet` is a "no" that falls back to all skills. */
	readonly own?: 'yes' | 'no' | 'quiet';
};

/** A case as written: its skill names are not yet resolved, and it may not say which skill it is for. */
export type WrittenCase = Label & {
	readonly id?: string;
	readonly prompt: string;
	readonly tags: readonly string[];
	readonly line: number;
	/** The skill that it belongs to, if the case or its file names it. */
	readonly skill?: string;
	readonly patterns?: readonly SkillPattern[];
	/** What it needs that an activation shot does not have. */
	readonly needs?: string;
	readonly history?: History;
	/** The file that holds its history, which is read after the case's own. */
	readonly historyPath?: {readonly path: string; readonly line: number};
	/** Why it has no history, although it names one. */
	readonly unreadHistory?: string;
	readonly grading?: Grading;
	/** Set when it states no label. */
	readonly clues?: Clues;
	/** Why its label cannot be read, as a sentence about the case. */
	readonly unclear?: string;
	/** The keys or headings above it, outermost first. One may name its skill. */
	readonly groupNames?: readonly string[];
	/** A question of a quiz, which is no case. */
	readonly isQuestion?: boolean;
	/** Of cases with one id, the lowest rank keeps it: 0 in the usual formats, 1 in others, 2 in a file found by its content. */
	readonly idRank?: number;
};

/** An entry of cases/labels.yaml. `skip` is the reason, which may be empty. */
export type Correction = Pick<Case, 'id' | 'file' | 'skip'> & {readonly line: number; readonly label?: Label};

/** `strict` marks a file that the user named or put in cases/, in which no error is ignored. */
export type CaseFile = {
	readonly file: string;
	readonly cases: readonly WrittenCase[];
	readonly strict?: boolean;
	readonly named?: boolean;
	/** The plugin or skill folders that a suite's case says that it tests, relative to the project. */
	readonly homes?: readonly string[];
	/** Set for cases/labels.yaml, which has no cases of its own. */
	readonly corrections?: readonly Correction[];
};
