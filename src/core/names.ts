import {groupBy, unique} from './lists.ts';
import type {Skill} from './snapshot.ts';

export function bareName(name: string): string {
	return name.slice(name.indexOf(':') + 1);
}

/** At most this many names, and then "7 more". One extra name is shown instead of "1 more". */
export function firstNames(names: readonly string[], most: number): readonly string[] {
	return names.length > most + 1 ? [...names.slice(0, most), `${names.length - most} more`] : names;
}

/** Such as "a, b and c", or "a, b and 7 more". */
export function nameList(names: readonly string[], most = 8): string {
	const shown = firstNames(names, most);
	return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join('');
}

export type NameIndex = (name: string) => readonly string[];

/** Whole names only, in tiers: the listed name, then an alias, then either without its plugin prefix. */
export function indexNames(skills: readonly Pick<Skill, 'name' | 'aliases'>[]): NameIndex {
	const tiers = [
		groupBy(skills, ({name}) => [name]),
		groupBy(skills, ({aliases}) => aliases),
		groupBy(skills, ({name, aliases}) => [name, ...aliases].map(bareName)),
	];
	return (spelling) => unique((tiers.find((tier) => tier.has(spelling))?.get(spelling) ?? []).map(({name}) => name));
}
