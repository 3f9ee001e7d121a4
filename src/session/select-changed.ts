import type {Arm} from '../core/arm.ts';
import {mentionsFile, type Case} from '../core/case.ts';
import {confusedWith} from '../diagnose/confusion.ts';
import {differenceOf, type ArmDifference, type SkillChange} from '../engine/arm-difference.ts';
import {hookInputsDiffer} from '../engine/fingerprint.ts';
import {scopeOf, wholeScope, type EditScope, type Rival, type ScopeReason} from '../engine/scope.ts';
import {findRenames} from '../stats/renames.ts';
import type {CaseChanges} from './case-changes.ts';
import type {Session} from './session.ts';

/** What `--changed` chose, and why. */
export type Selection = Pick<ArmDifference, 'shared'> & {
	/** False when the model cannot tell the arms apart on any case. */
	readonly differs: boolean;
	readonly skills: readonly SkillChange[];
	readonly rivals: readonly Rival[];
	/** In the order in which they are run. */
	readonly selected: readonly {readonly item: Case; readonly reason: ScopeReason}[];
	readonly leftOut: readonly Case[];
};

// An arm's hook key covers the descriptions too, and a plugin's files, which an echo does not read. It is taken again without those.
function hasSameHooks(session: Session, before: Arm, after: Arm): boolean {
	const [old, now] = [before, after].map(({poolKey, variant, hook, model, snapshot}) => {
		const alike = {
			...snapshot,
			files: snapshot.files.filter(({role}) => role !== 'plugin'),
			skills: after.snapshot.skills,
		};
		return session.buildArm({poolKey, variant, hook, model, snapshot: alike}).staging.hookKey;
	});
	return old === now && !hookInputsDiffer(before.staging, after.staging);
}

/** The cases that the difference between the probed arms can affect. */
export function selectChanged(
	session: Session,
	[before, ...later]: readonly [Arm, ...Arm[]],
	cases: readonly Case[],
	changes: CaseChanges | undefined,
): Selection {
	const {results} = session;
	const after = later.at(-1) ?? before;
	const differences = later.map((arm) =>
		differenceOf(results.observe(before), results.observe(arm), hasSameHooks(session, before, arm)),
	);
	const shared = differences.find((one) => one.shared)?.shared;
	const {skills = [], onlyMentions = false} = differences.at(-1) ?? {};
	if (shared) {
		const selected = [...wholeScope(cases)].map(([item, reason]) => ({item, reason}));
		return {differs: true, shared, skills, rivals: [], selected, leftOut: []};
	}
	const reachable = onlyMentions ? cases.filter(({prompt, skip}) => !skip && mentionsFile(prompt)) : cases;
	if (skills.length === 0 || reachable.length === 0)
		return {differs: false, skills: [], rivals: [], selected: [], leftOut: cases};

	const changed = skills.map(({skill}) => skill);
	const {reasons, rivals} = scopeBetween(session, before, after, reachable, changed);
	const written = [...(changes?.added ?? []), ...(changes?.relabelled.map(({item}) => item) ?? [])];
	const all = new Map(reasons);
	for (const item of written) if (reachable.includes(item) && all.get(item) !== 'own') all.set(item, 'written');
	const selected = [...all].map(([item, reason]) => ({item, reason}));
	return {differs: true, skills, rivals, selected, leftOut: cases.filter((item) => !all.has(item))};
}

/** The selection with the cases that were run after all. */
export function withFurther(selection: Selection, wasRun: (item: Case) => boolean): Selection {
	const further = selection.leftOut.filter(wasRun).map((item) => ({item, reason: 'further' as const}));
	return {
		...selection,
		selected: [...selection.selected, ...further],
		leftOut: selection.leftOut.filter((item) => !wasRun(item)),
	};
}

/** The scope of a change to these skills, for a save and for `--changed`. */
export function scopeBetween(
	{results, snapshot}: Session,
	before: Arm,
	after: Arm,
	all: readonly Case[],
	skills: readonly string[],
): EditScope {
	// A case that is measured with another plugin alone cannot move.
	const cases = all.filter((item) => {
		const [old, now] = [results.armFor(before, item), results.armFor(after, item)];
		return !now.whole || old.staging.id !== now.staging.id;
	});
	const stored = [before, after].flatMap((arm) => results.ofArm(arm, cases, snapshot).results);
	const renames = findRenames(before.snapshot, after.snapshot);
	const subjects = skills.map((skill) => ({
		names: [skill, renames.get(skill) ?? skill],
		confusedWith: confusedWith(stored, skill),
	}));
	return scopeOf(cases, before.snapshot, after.snapshot, subjects);
}
