import {inputKey, type Case} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import {groupBy} from '../core/lists.ts';
import {UserError} from '../core/problem.ts';
import type {Settings} from '../core/settings.ts';
import {selectCases} from '../project/cases/select-cases.ts';
import {readSettings} from '../project/config.ts';
import type {Project} from '../project/project.ts';
import {findRenames, withOldNames} from '../stats/renames.ts';
import {readCopy} from './find-variant.ts';
import type {Flags} from './host.ts';
import type {Opened} from './open-project.ts';

/** How the cases differ from the baseline's. An edit to them can hide a loss. */
export type CaseChanges = {
	/** As the baseline has them. They were deleted, reworded, or moved to where they are not read. */
	readonly removed: readonly Case[];
	/** The baseline runs them, and they are now skipped, or left out by a filter. */
	readonly excluded: readonly Case[];
	readonly relabelled: readonly {readonly item: Case; readonly old: Case}[];
	readonly added: readonly Case[];
};

// What `expect: none` forbids changes with every new skill, although nobody has changed the case.
function labelOf({expect, any, forbid, expectsNone}: Case): string {
	return hashOf(expect.toSorted(), any.toSorted(), expectsNone ? 'none' : forbid.toSorted());
}

// The flags apply to both sides, and each side has its own skillwatch.yaml.
function settingsOf({options: {root}}: Project, flags: Flags, current: Settings): Settings {
	try {
		return readSettings(root, flags);
	} catch (error) {
		if (!(error instanceof UserError)) throw error;
		return current;
	}
}

/** `baseline` was read with the branch's settings. `selected` are the cases that this comparison is about. */
export function findCaseChanges(
	{project, settings}: Opened,
	flags: Flags,
	baseline: Project,
	selected: readonly Case[],
): CaseChanges {
	const oldSettings = settingsOf(baseline, flags, settings);
	const {cases, skill, plugin} = oldSettings;
	const isReadAlike = hashOf(cases, skill, plugin) === hashOf(baseline.options.cases, settings.skill, settings.plugin);
	const before = isReadAlike ? baseline : readCopy({...project.options, cases, skill, plugin}, baseline.options.root);
	const renames = findRenames(before.snapshot, project.snapshot);
	const filters = {...oldSettings, skill: skill.flatMap((name) => [name, renames.get(name) ?? name])};
	const runs = new Set(
		[...selectCases(before.cases, before.snapshot.skills, filters), ...selected].filter(({skip}) => !skip),
	);

	const ids = new Set(selected.map(({id}) => id));
	const all = [...selected, ...project.cases.filter(({id}) => !ids.has(id))];
	const unmatched = groupBy(before.cases, (old) => [inputKey(old)]);
	const isSame = (item: Case, old: Case): boolean => labelOf(withOldNames(item, renames)) === labelOf(old);
	const olds = new Map<Case, Case>();
	// Several cases may have one prompt, so those with the same label are paired first.
	for (const fits of [isSame, () => true])
		for (const item of all.filter((one) => !olds.has(one))) {
			const others = unmatched.get(inputKey(item)) ?? [];
			const index = others.findIndex((old) => fits(item, old));
			for (const old of index === -1 ? [] : others.splice(index, 1)) olds.set(item, old);
		}

	const pairs = [...olds].map(([item, old]) => ({item, old}));
	const kept = new Set(olds.values());
	// Deleting one of two equal cases loses nothing.
	const isCovered = (old: Case): boolean =>
		selected.some((item) => runs.has(item) && inputKey(item) === inputKey(old) && isSame(item, old));
	return {
		removed: before.cases.filter((old) => runs.has(old) && !kept.has(old) && !isCovered(old)),
		excluded: pairs.flatMap(({item, old}) => (runs.has(old) && !runs.has(item) && isSame(item, old) ? [item] : [])),
		relabelled: pairs.filter(({item, old}) => (runs.has(old) || runs.has(item)) && !isSame(item, old)),
		added: selected.filter((item) => {
			const old = olds.get(item);
			return runs.has(item) && (!old || (!runs.has(old) && isSame(item, old)));
		}),
	};
}
