import type {Expectation} from '../../../core/case.ts';
import {unique} from '../../../core/lists.ts';
import type {Problem} from '../../../core/problem.ts';
import {only, type Known} from '../owner.ts';
import type {Clues, SkillPattern, WrittenCase} from '../written-case.ts';
import {guessLabel, type Guess} from './guess.ts';
import type {Names} from './skill-mentions.ts';
import {answerOrTruthIn} from './words.ts';

type Fault = Pick<Problem, 'id' | 'message'>;

export type Resolved = {
	readonly expectation: Expectation;
	readonly faults: readonly Fault[];
	/** The skill that the case is for, where it says so or its label depends on that. */
	readonly owner?: string;
	readonly guess?: Guess;
};

const noOwner =
	'does not say which skill it is for. Add "skill" to the file, or run it with --cases <file> --skill <name>.';

/** Of several skills that fit, those of the case's own plugin. */
function preferFamily(names: readonly string[], {family}: Known): readonly string[] {
	const own = names.length > 1 ? names.filter((name) => family.includes(name)) : [];
	return own.length > 0 ? own : names;
}

// "expect: no_trigger" is a label, unless a skill has that name.
function withLabelWord(item: WrittenCase, {lookUp}: Known): WrittenCase {
	const [word = '', ...more] = item.expect;
	const own = more.length === 0 && lookUp(word).length === 0 ? answerOrTruthIn(word) : undefined;
	return own ? {...item, expect: [], own} : item;
}

function matchesOf({pattern, glob}: SkillPattern, known: Known, faults: Fault[]): readonly string[] {
	const matches = known.match(pattern ?? '');
	const subject = glob
		? `has an assertion whose pattern (${glob})`
		: `has a Skill grader whose input_match (${pattern})`;
	if (matches === 'slow') {
		const message = `${subject} takes too long. Remove its nested repeats, such as (a+)+.`;
		faults.push({id: 'invalid-grader', message});
		return [];
	}
	if (matches.length === 0)
		faults.push({id: 'unknown-case-skill', message: `${subject} matches no skill. Check the name in it.`});
	// A suite is written for a session that has only its own plugin.
	return glob ? matches : preferFamily(matches, known);
}

// A file that has not changed gives the same clues on each save, and reading them takes longer than all the rest.
const guesses = new WeakMap<Clues, {readonly key: string; readonly guess: Guess}>();

function guessOf(clues: Clues, prompt: string, names: Names, {namesKey}: Known): Guess {
	const [key, last] = [`${names.own} ${namesKey}`, guesses.get(clues)];
	const guess = last?.key === key ? last.guess : guessLabel(clues, prompt, names);
	guesses.set(clues, {key, guess});
	return guess;
}

/** What a case expects, in listed names. */
export function expectationOf(written: WrittenCase, known: Known): Resolved {
	const item = withLabelWord(written, known);
	const faults: Fault[] = [];
	const find = (word: string): string | undefined => only(preferFamily(known.lookUp(word), known));
	const names = (verb: string, list: readonly string[]): string[] =>
		list.map((word) => {
			const found = find(word);
			const fault = found ? undefined : known.resolve(word).fault;
			if (fault) faults.push({id: 'unknown-case-skill', message: `${verb} ${fault}`});
			return found ?? word;
		});
	const expect = names('expects', item.expect);
	const any = names('expects', item.any);
	const forbid = names('forbids', item.forbid);
	for (const pattern of item.patterns ?? []) {
		const matches = matchesOf(pattern, known, faults);
		(pattern.wanted ? (matches.length > 1 ? any : expect) : forbid).push(...matches);
	}
	if (item.unclear) {
		const advice = 'Give it should_trigger: true or false, or a label in cases/labels.yaml.';
		faults.push({id: 'unclear-label', message: `${item.unclear} ${advice}`});
	}

	const owner = item.own && (item.skill === undefined ? known.owner : names('is for', [item.skill])[0]);
	const guess = item.clues && guessOf(item.clues, item.prompt, {own: owner, find}, known);
	expect.push(...(guess?.expect ?? []));
	any.push(...(guess?.any ?? []));
	forbid.push(...(guess?.forbid ?? []));
	const own = guess ? guess.own : item.own;
	if (own && owner) (own === 'yes' ? expect : forbid).push(owner);
	else if (own === 'yes' || own === 'no') faults.push({id: 'case-without-skill', message: noOwner});

	const wanted = new Set([...expect, ...any]);
	const conflict = forbid.find((name) => wanted.has(name));
	if (conflict)
		faults.push({id: 'unclear-label', message: `both expects and forbids "${conflict}". Remove one of the two.`});
	const isQuiet = own === 'quiet' && !owner && !(guess && wanted.size + forbid.length > 0);
	const quiet = isQuiet && guess && known.family.length > 0 ? known.family : known.everySkill;
	const silent = isQuiet || item.none || guess?.none ? quiet : [];
	const forbidden = forbid.length === 0 ? silent : unique([...silent, ...forbid]);
	return {
		expectation: {expect: unique(expect), any: unique(any), forbid: forbidden},
		faults,
		owner: owner ?? (item.skill === undefined ? undefined : find(item.skill)),
		guess,
	};
}
