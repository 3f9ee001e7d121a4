import {hashBytes} from './hash.ts';
import type {History} from './history.ts';
import {joiner} from './text.ts';

/** Names are the listed ones. A case with neither `expect` nor `any` is a negative. */
export type Expectation = {
	readonly expect: readonly string[];
	readonly any: readonly string[];
	readonly forbid: readonly string[];
};

/** What an answer test checks, kept as it was written. Activation does not use it. */
export type Grading = {
	readonly graders: readonly unknown[];
	readonly expectations: readonly unknown[];
	readonly reference?: string;
	readonly files: readonly string[];
	/** A suite's own model, turn limit, tools and so on. */
	readonly settings: Readonly<Record<string, unknown>>;
};

/** All that a case sends. Cases with the same input share their shots. */
export type CaseInput = {
	readonly prompt: string;
	readonly history?: History;
};

/** With several turns, a shot ends as soon as it has decided its `goal`, so it holds for that expectation only. */
export type ShotInput = CaseInput & {readonly goal?: Expectation};

export type Case = Expectation &
	CaseInput & {
		readonly id: string;
		readonly tags: readonly string[];
		readonly file: string;
		readonly line?: number;
		/** Set when `forbid` is all of the project's skills, as with `expect: none`. */
		readonly expectsNone?: boolean;
		/** Why the case is listed but not run. */
		readonly skip?: string;
		/** Set when it lacks only input files, a scaffold or a safe label, none of which stops a graded eval. */
		readonly needsMore?: boolean;
		readonly grading?: Grading;
		/** Set when the file does not state the label: what it was guessed from. Such a case has the tag `inferred`. */
		readonly guessed?: string;
	};

/** The tag of a case whose label was guessed. */
export const inferredTag = 'inferred';

/** A prompt of our own, of which no skill is expected. */
export function bareCase(id: string, prompt: string): Case {
	return {id, prompt, expect: [], any: [], forbid: [], tags: [], file: ''};
}

/** Use this, rather than the prompt, to key anything by what a case sends. */
export function inputKey({prompt, history}: CaseInput): string {
	return history ? `\0${history.key} ${prompt}` : prompt;
}

export function wantedSkills({expect, any}: Expectation): string[] {
	return [...expect, ...any];
}

export function isPositive({expect, any}: Expectation): boolean {
	return expect.length + any.length > 0;
}

/** Whether these skills are all that the case wants. */
export function isHeld({expect, any}: Expectation, skills: readonly string[]): boolean {
	return (
		expect.every((name) => skills.includes(name)) && (any.length === 0 || any.some((name) => skills.includes(name)))
	);
}

/** Whether a shot that has called these skills needs no more turns. */
export function isDecided(goal: Expectation, skills: readonly string[]): boolean {
	return (isPositive(goal) && isHeld(goal, skills)) || skills.some((name) => goal.forbid.includes(name));
}

/** The skills that a case is about: those that it wants, or for a negative those that it forbids. */
export function concernedSkills(expectation: Expectation): readonly string[] {
	return isPositive(expectation) ? wantedSkills(expectation) : expectation.forbid;
}

/** Whether the two ask for the same, in any order. */
export function isSameExpectation(one: Expectation, other: Expectation): boolean {
	const keyOf = ({expect, any, forbid}: Expectation): string =>
		JSON.stringify([expect, any, forbid].map((names) => names.toSorted()));
	return keyOf(one) === keyOf(other);
}

export function isHoldout({tags}: Case): boolean {
	return tags.includes('holdout');
}

/** Stable while the prompt is, wherever the case moves. `history` tells apart the cases of one prompt. */
export function deriveId(prompt: string, history = ''): string {
	const words =
		prompt
			.slice(0, 200)
			.toLowerCase()
			.replaceAll("'", '')
			.match(/[a-z\d]+/g) ?? [];
	return [...words.slice(0, 4).map((word) => word.slice(0, 12)), hashBytes(prompt + history).slice(0, 6)].join('-');
}

/** The ASCII punctuation that a prompt starts with, if any. An agent may take it for a command. */
export function leadingSign(prompt: string): string | undefined {
	return /^[!-/:-@[-`{-~]/.exec(prompt)?.[0];
}

/** Claude Code expands a leading `/name` itself, so the model never gets to choose. `/etc/hosts` is no command. */
export function explicitReason(prompt: string): string | undefined {
	const command = /^\/[\w:.-]+(?=\s|$)/.exec(prompt)?.[0];
	return command && `explicit: Claude Code runs ${command} as a command, with no Skill call to measure`;
}

/** An @-mention can put a file into the request and get a `paths:` skill listed. */
export function mentionsFile(prompt: string): boolean {
	return /(?:^|[^\w])@\S/.test(prompt);
}

/** Keeps Claude Code from putting the file that an @-mention names into the request. */
export function defuseMentions(text: string): string {
	return text.replaceAll(/(?<![\w\u2060])@/g, `${joiner}@`);
}
