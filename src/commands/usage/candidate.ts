import QuickLRU from 'quick-lru';
import {clearPicker} from '../../agents/shared/offline-picks.ts';
import {groupBy, unique} from '../../core/lists.ts';
import {writtenText, type Skill} from '../../core/snapshot.ts';
import {oneLine} from '../../core/text.ts';
import {mentionAt} from '../../project/cases/labels/skill-mentions.ts';
import {isListed} from '../../project/skills/skill-file.ts';
import {slashSkillOf, type OwnName, type Turn} from './turns.ts';

/** Why a prompt is worth a look, the strongest evidence first. None of these is a label. */
export const reasons = ['asked-in-words', 'loaded-by-hand', 'fired', 'resembles'] as const;
export type Reason = (typeof reasons)[number];

/** A prompt from the user's own sessions that may make a case. Its texts are as recorded, and may hold credentials. */
export type Candidate = {
	/** The `uuid` of the prompt's record. */
	readonly id: string;
	readonly prompt: string;
	/** An ISO date, or empty where the record has none. */
	readonly at: string;
	/** The absolute path of the session file, and the folder in which the session ran. */
	readonly file: string;
	readonly cwd: string;
	readonly reason: Reason;
	/** The skill that the reason is about, under the project's name for it. */
	readonly skill: string;
	/** The skills that the model called in this turn. */
	readonly fired: readonly string[];
	/** How many prompts and commands the model had before this one. With none, it has no history. */
	readonly earlierPrompts: number;
	/** For `loaded-by-hand` and `asked-in-words`: what the user typed next. */
	readonly next?: string;
};

/** For each skill and reason. */
export const mostCandidates = 25;
const slack = 1000;

// The last two keys make the order independent of the order of the files.
function compare(a: Candidate, b: Candidate): number {
	const order = (one: string, other: string): number => Number(one > other) - Number(one < other);
	return (
		reasons.indexOf(a.reason) - reasons.indexOf(b.reason) ||
		order(b.at, a.at) ||
		b.earlierPrompts - a.earlierPrompts ||
		order(a.file, b.file)
	);
}

/** Keeps the newest candidates of each skill and reason, and of equal prompts the best. */
class Shortlist {
	private readonly byPrompt = new Map<string, Candidate>();
	private limit = slack;

	add(candidate: Candidate): void {
		const key = oneLine(candidate.prompt).toLowerCase();
		const other = this.byPrompt.get(key);
		if (!other || compare(candidate, other) < 0) this.byPrompt.set(key, candidate);
		if (this.byPrompt.size < this.limit) return;
		const kept = new Set(this.best());
		for (const [prompt, one] of this.byPrompt) if (!kept.has(one)) this.byPrompt.delete(prompt);
		this.limit = kept.size + slack;
	}

	best(): Candidate[] {
		const groups = groupBy([...this.byPrompt.values()].sort(compare), ({skill, reason}) => [`${reason} ${skill}`]);
		return [...groups.values()].flatMap((group) => group.slice(0, mostCandidates)).sort(compare);
	}
}

// "Why didn't you use…" asks for a skill, and "don't use…" does not. "Edit the pdf skill" has none of these verbs.
const request = /\b(?:us(?:e|ed|ing)|load(?:ed)?|invoked?|run|call|try|apply|follow|activate) (?:my |your )?/g;
const refusal =
	/\b(?:don['’]?t|do not|never|without|stop|no need to|not to|should(?:n['’]?t| not)(?: have)?|why did you) $/;
// A plain word, as in "use pdf", may mean anything.
const namesSkill = /skill|[-:`'"/$]/i;
const searched = 1000;
const longestMention = 120;

/** The project's skill that a prompt asks for in English, as in "use the pdf skill". */
export function askedSkill(prompt: string, ownName: OwnName): string | undefined {
	if (!namesSkill.test(prompt)) return undefined;
	const text = prompt.slice(0, searched).toLowerCase().replaceAll('"', '`');
	for (const {index, 0: verb} of text.matchAll(request)) {
		if (refusal.test(text.slice(Math.max(0, index - 20), index))) continue;
		const rest = text.slice(index + verb.length, index + verb.length + longestMention).replaceAll(/[!?\n]/g, '.');
		const found = mentionAt(rest, {own: undefined, find: (word) => ownName(word)});
		if (found?.name !== undefined && !found.isPlain) return found.name;
	}
	return undefined;
}

/** A longer prompt is mostly pasted text, and makes a poor case. */
const longestPrompt = 4000;
const longestNext = 500;

// Half of a credential could not be recognised, so no word is cut. A slice would keep the whole text in memory.
function shortened(text: string): string {
	if (text.length <= longestNext) return text;
	return structuredClone(`${text.slice(0, longestNext).replace(/(?<!\S)\S*$/, '')}…`);
}

/** Looks at the turns of a file in their order, since what the user typed next is part of the evidence. */
export class CandidateFinder {
	private previous: Turn | undefined;
	private readonly seen = new QuickLRU<string, true>({maxSize: 10_000});
	private readonly resembled: (prompt: string) => string | undefined;
	private readonly hidden: ReadonlySet<string>;
	readonly shortlist = new Shortlist();

	constructor(
		skills: readonly Skill[],
		private readonly ownName: OwnName,
		private readonly isWanted: (candidate: Candidate) => boolean,
	) {
		this.resembled = clearPicker(skills.map((skill) => ({...skill, description: writtenText(skill)})));
		this.hidden = new Set(skills.flatMap((skill) => (isListed(skill) ? [] : [skill.name])));
	}

	addTurn(turn: Turn, file: string): void {
		const {input, origin, saw} = turn;
		const slash = slashSkillOf(turn, this.ownName);
		// A built-in command, such as /model, or the end of a task does not come between a prompt and its correction.
		if (input.kind === 'command' && slash === undefined && !saw.has('reply')) return;
		if (input.kind === 'automatic' && input.isNotification && turn.calls.length === 0) return;
		const isRepeat = this.seen.has(origin.id);
		if (origin.id !== '') this.seen.set(origin.id, true);
		if (input.kind === 'automatic' || isRepeat) this.judge(file);
		else {
			const byHand = slash === undefined ? undefined : this.ownName(slash, turn.context.listed);
			const skill = input.kind === 'prompt' ? askedSkill(input.text, this.ownName) : byHand;
			const reason = input.kind === 'prompt' ? 'asked-in-words' : 'loaded-by-hand';
			this.judge(file, skill === undefined ? undefined : {reason, skill, next: input.text});
		}
		this.previous = turn;
	}

	endFile(file: string): void {
		this.judge(file);
		this.seen.clear();
	}

	private judge(file: string, correction?: {reason: Reason; skill: string; next: string}): void {
		const turn = this.previous;
		this.previous = undefined;
		if (turn?.input.kind !== 'prompt' || turn.input.text.length > longestPrompt || turn.origin.id === '') return;
		const {input, origin, before, context, calls, saw} = turn;
		const own = (name: string): string | undefined => this.ownName(name, context.listed);
		const fired = unique(calls.map(({name}) => own(name) ?? name));
		const has = (names: Iterable<string>, skill: string): boolean => [...names].some((name) => own(name) === skill);
		// The model could have called it, and had a reason to.
		const isMissed = (skill: string): boolean =>
			!fired.includes(skill) &&
			!has(before.loaded, skill) &&
			(!this.hidden.has(skill) || has(context.listed ?? [], skill));
		const {id, at, cwd} = origin;
		const report = (reason: Reason, skill: string, next?: string): void => {
			const facts = {id, prompt: input.text, at, file, cwd, reason, skill, fired, earlierPrompts: before.prompts};
			const candidate = next === undefined ? facts : {...facts, next: shortened(next)};
			if (this.isWanted(candidate)) this.shortlist.add(candidate);
		};

		const [used] = calls.flatMap(({name, isRejected}) => (isRejected ? [] : (own(name) ?? [])));
		// After one skill has fired, a command for another is mostly the next step of the work.
		const isNextStep =
			used !== undefined && correction?.reason === 'loaded-by-hand' && this.resembled(input.text) !== correction.skill;
		if (correction && !isNextStep && isMissed(correction.skill))
			return report(correction.reason, correction.skill, correction.next);
		if (used !== undefined) return report('fired', used);
		if (!saw.has('reply') || saw.has('interrupt')) return;
		const alike = this.resembled(input.text);
		if (alike !== undefined && isMissed(alike) && (!context.listed || has(context.listed, alike)))
			report('resembles', alike);
	}
}
