import type {Case} from '../core/case.ts';
import {memo} from '../core/memo.ts';
import {bareName} from '../core/names.ts';
import {contentWords, stem} from '../core/relevance.ts';
import {fileTextOf, writtenText, type Skill, type Snapshot} from '../core/snapshot.ts';
import {readFrontmatter} from '../project/skills/frontmatter.ts';
import type {CaseResult} from './rates.ts';

/** The old name of each renamed skill, by its new name. */
export type Renames = ReadonlyMap<string, string>;

type Content = {
	readonly name: string;
	readonly description: string;
	readonly body: string;
	readonly descriptionWords: ReadonlySet<string>;
	readonly bodyWords: ReadonlySet<string>;
};

const similarDescription = 0.6;
const similarBody = 0.8;
// A shorter body may be a placeholder.
const leastBodyWords = 10;

function contentOf(snapshot: Snapshot, skill: Skill): Content {
	const {body} = readFrontmatter(fileTextOf(snapshot, skill));
	const description = writtenText(skill);
	const words = (text: string): Set<string> => new Set(contentWords(text.slice(0, 20_000)).map(stem));
	return {name: skill.name, description, body, descriptionWords: words(description), bodyWords: words(body)};
}

/** The share of all their words that both have. */
function overlap(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
	const shared = [...one].filter((word) => other.has(word)).length;
	return shared === 0 ? 0 : shared / (one.size + other.size - shared);
}

function pluginOf(name: string): string {
	return name.slice(0, name.indexOf(':') + 1);
}

function onlyIn(one: Snapshot, other: Snapshot): Skill[] {
	const names = new Set(other.skills.map(({name}) => name));
	return one.skills.filter(({name}) => !names.has(name));
}

/** The signs that two skills are one, the surest first. */
function signsOf(olds: readonly Content[], after: Snapshot): ((old: Content, now: Content) => boolean)[] {
	const plugins = new Set(after.skills.map(({name}) => pluginOf(name)));
	const sameText = (old: Content, now: Content): boolean =>
		old.description !== '' && old.description === now.description;
	const sameBody = (old: Content, now: Content): boolean =>
		old.bodyWords.size >= leastBodyWords && overlap(old.bodyWords, now.bodyWords) >= similarBody;
	// A body that several skills have is a template, and tells nothing.
	const isSimilar = (old: Content, now: Content): boolean =>
		overlap(old.descriptionWords, now.descriptionWords) >= similarDescription ||
		(sameBody(old, now) && !olds.some((other) => other !== old && sameBody(other, now)));
	return [
		(old, now) =>
			bareName(old.name) === bareName(now.name) && (!plugins.has(pluginOf(old.name)) || isSimilar(old, now)),
		(old, now) => sameText(old, now) && old.body === now.body,
		sameText,
		isSimilar,
	];
}

function match(before: Snapshot, after: Snapshot): Renames {
	const renames = new Map<string, string>();
	const [removed, added] = [onlyIn(before, after), onlyIn(after, before)];
	if (removed.length === 0 || added.length === 0) return renames;
	const olds = before.skills.map((skill) => contentOf(before, skill));
	const gone = new Set(olds.filter(({name}) => removed.some((skill) => skill.name === name)));
	const come = new Set(added.map((skill) => contentOf(after, skill)));
	for (const fits of signsOf(olds, after)) {
		const pairs = [...gone].flatMap((old) => [...come].filter((now) => fits(old, now)).map((now) => ({old, now})));
		for (const {old, now} of pairs) {
			if (pairs.filter((other) => other.old === old || other.now === now).length > 1) continue;
			renames.set(now.name, old.name);
			gone.delete(old);
			come.delete(now);
		}
	}
	return renames;
}

const none: Renames = new Map();
const found = new WeakMap<Snapshot, WeakMap<Snapshot, Renames>>();

/** Pairs each skill that only `after` has with one that only `before` has, where no other could be meant. */
export function findRenames(before: Snapshot, after: Snapshot): Renames {
	if (before.id === after.id) return none;
	const known = memo(found, after, () => new WeakMap());
	return memo(known, before, () => match(before, after));
}

const translated = new WeakMap<Renames, WeakMap<Case, Case>>();

/** The case as it would have been written before the renames. The same object comes back each time. */
export function withOldNames(item: Case, renames: Renames): Case {
	if (renames.size === 0) return item;
	const known = memo(translated, renames, () => new WeakMap());
	const old = (names: readonly string[]): string[] => names.map((name) => renames.get(name) ?? name);
	return memo(known, item, () => ({...item, expect: old(item.expect), any: old(item.any), forbid: old(item.forbid)}));
}

/** Turns the result of `withOldNames(item)` into one of `item`. The recorded steps keep the names that were called. */
export function withNewNames(result: CaseResult, item: Case, renames: Renames): CaseResult {
	if (renames.size === 0) return result;
	const now = (names: readonly string[]): string[] =>
		names.map((name) => [...renames].find(([, old]) => old === name)?.[0] ?? name);
	const shots = result.shots.map((one) => ({...one, skills: now(one.skills), fired: now(one.fired)}));
	return {...result, item, shots, renames};
}
