import type {Skill} from './snapshot.ts';

export function bareName(name: string): string {
	return name.slice(name.indexOf(':') + 1);
}

export type NameIndex = (name: string) => readonly string[];

/** Whole names only, in tiers: the listed name, then an alias, then either without its plugin prefix. */
export function indexNames(skills: readonly Pick<Skill, 'name' | 'aliases'>[]): NameIndex {
	const tiers = [new Map<string, Set<string>>(), new Map<string, Set<string>>(), new Map<string, Set<string>>()];
	for (const {name, aliases} of skills) {
		[[name], aliases, [name, ...aliases].map(bareName)].forEach((spellings, tier) => {
			for (const spelling of spellings) tiers[tier]?.set(spelling, (tiers[tier].get(spelling) ?? new Set()).add(name));
		});
	}
	return (name) => [...(tiers.find((tier) => tier.has(name))?.get(name) ?? [])];
}
