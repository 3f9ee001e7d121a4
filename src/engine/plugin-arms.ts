import type {Arm} from '../core/arm.ts';
import {wantedSkills, type Expectation} from '../core/case.ts';
import {unique} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import {bareName} from '../core/names.ts';
import type {Probe} from '../core/runner.ts';
import {sealSnapshot, type Skill, type Snapshot} from '../core/snapshot.ts';

// Nobody installs all of a marketplace that overflows the listing, so each case is measured with its own plugin.

/** Stands for the repository's own skills, settings and instructions, which a plugin's users do not get. */
const standalone = '';
// A case that forbids the skills of more plugins than this, or most skills, is about none of them.
const mostForbidden = 3;

export function mayBeSplit({plugins, staging, snapshot}: Arm): boolean {
	return plugins === undefined && snapshot.plugins.length > 1 && staging.plugins.length > 1;
}

export function unsentSkills({skills}: Snapshot, {listing}: Probe): Skill[] {
	const unsent = new Set(listing.filter(({description}) => description === null).map(({name}) => name));
	return skills.filter(({name, description}) => description !== '' && unsent.has(name));
}

/** The plugin of a logical path. Undefined for a file that all have, such as a hook script. */
function ownerOf({plugins}: Snapshot, path: string): string | undefined {
	if (/^(?:skills|commands|agents)\//.test(path)) return standalone;
	return plugins.find(({folder}) => path.startsWith(`${folder}/`))?.name;
}

export function isInPlugin(snapshot: Snapshot, {staged}: Skill): boolean {
	return Boolean(ownerOf(snapshot, staged));
}

// In a baseline, the skill may be missing or its plugin may have another name.
function ownersOf(snapshot: Snapshot, names: readonly string[]): string[] {
	const {plugins, skills} = snapshot;
	const owners = names.flatMap((name) => {
		const plugin = plugins.find((one) => name.startsWith(`${one.name}:`));
		if (plugin) return plugin.name;
		const skill =
			skills.find((one) => one.name === name) ?? skills.find((one) => bareName(one.name) === bareName(name));
		return (skill && ownerOf(snapshot, skill.staged)) ?? [];
	});
	return unique(owners);
}

/** The plugins of the skills that a case names. */
export function pluginsOf(snapshot: Snapshot, item: Expectation): string[] {
	const forbidden = ownersOf(snapshot, item.forbid);
	const isNamed = item.forbid.length < snapshot.skills.length / 2 && forbidden.length <= mostForbidden;
	return unique([
		...ownersOf(snapshot, wantedSkills(item)),
		...(isNamed || forbidden.length === 1 ? forbidden : []),
	]).sort();
}

// Plugins that share a source each hold its files, and a part is made for every plugin.
const fileOwners = new WeakMap<Snapshot, readonly (string | undefined)[]>();

/** What a person has who installs these plugins. `today` says which others they bring along. */
export function onlyPlugins(snapshot: Snapshot, names: readonly string[], today: Snapshot): Snapshot {
	const known = today.distribution?.plugins ?? [];
	const chosen = new Set(names);
	for (const name of chosen) {
		const needed = known.find((plugin) => plugin.name === name)?.dependencies ?? [];
		for (const plugin of known) if (needed.includes(plugin.entry ?? plugin.name)) chosen.add(plugin.name);
	}
	const isKept = (owner: string | undefined): boolean => owner === undefined || chosen.has(owner);
	const {skills, files, plugins, context} = snapshot;
	const owners = memo(fileOwners, snapshot, () =>
		files.map(({path, role}) => (role === 'memory' ? standalone : ownerOf(snapshot, path))),
	);
	const servers = context?.servers.filter(({plugin}) => chosen.has(plugin?.name ?? standalone)) ?? [];
	const inRepository = chosen.has(standalone);
	return sealSnapshot({
		...snapshot,
		...(!inRepository && {settings: [], wirings: [], hookPaths: []}),
		distribution: undefined,
		skills: skills.filter(({staged}) => isKept(ownerOf(snapshot, staged))),
		files: files.filter((_file, index) => isKept(owners[index])),
		plugins: plugins.filter(({name}) => chosen.has(name)),
		context: context && (inRepository ? {...context, servers} : {inProject: false, memory: [], modes: [], servers}),
	});
}

/** With a budget that has room for every description. */
export function withWholeListing(snapshot: Snapshot): Snapshot {
	const settings = [...snapshot.settings, {file: '', values: {skillListingBudgetFraction: 1}}];
	return sealSnapshot({...snapshot, settings});
}
