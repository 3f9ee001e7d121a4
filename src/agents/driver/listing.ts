// Between an agent's own listing and the project's skills, which may have other names there.
import type {Listing} from '../../core/listing.ts';
import {bareName} from '../../core/names.ts';
import type {Skill} from '../../core/snapshot.ts';
import type {Staging} from '../../core/staging.ts';
import {oneLine, withSlashes} from '../../core/text.ts';
import type {ListedSkill, ListingFault} from './driver.ts';

export function skillOf({skills}: Staging, {name, file}: ListedSkill): Skill | undefined {
	if (file !== undefined) return skills.find(({staged}) => withSlashes(file).endsWith(`/${staged}`));
	return skills.find((skill) => [skill.name, ...skill.aliases].map(bareName).includes(name));
}

/** The name that results use: the project's for its own skills. A built-in skill must not pass for one of those. */
export function nameOf(staging: Staging, entry: ListedSkill): string {
	const clashes = staging.skills.some(({name}) => name === entry.name);
	return skillOf(staging, entry)?.name ?? (clashes ? `${entry.name} (built in)` : entry.name);
}

export function faultOf(skill: Skill, entry: ListedSkill | undefined): ListingFault | undefined {
	if (!entry) return 'dropped';
	if (entry.description === null) return 'name-only';
	const [shown, written] = [oneLine(entry.description), oneLine(skill.description)];
	return shown !== written && written.startsWith(shown.replace(/(?:\.{3}|…)$/, '').trimEnd()) ? 'cut' : undefined;
}

/** `causes` say, by skill, why a description is cut or missing. */
export function toListing(
	staging: Staging,
	listed: readonly ListedSkill[],
	causes: ReadonlyMap<string, string>,
): Listing {
	return listed.map((entry) => {
		const name = nameOf(staging, entry);
		return {name, aliases: [], description: entry.description, ...(causes.has(name) && {cause: causes.get(name)})};
	});
}
