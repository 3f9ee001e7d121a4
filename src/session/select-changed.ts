import type {Arm} from '../core/arm.ts';
import {mentionsFile, type Case} from '../core/case.ts';
import {confusedWith} from '../diagnose/confusion.ts';
import {differenceOf, type ArmDifference, type SkillChange} from '../engine/arm-difference.ts';
import {hookInputsDiffer} from '../engine/fingerprint.ts';
import {wideScopeOf, type Rival, type ScopeReason} from '../engine/scope.ts';
import {findRenames} from '../stats/renames.ts';
import type {CaseChanges} from './case-changes.ts';
import type {Session} from './session.ts';

/** `written` is a case that the baseline does not have in this form. */
export type SelectionReason = ScopeReason | 'written' | 'all';

/** What `--changed` chose, and why. */
export type Selection = Pick<ArmDifference, 'shared'> & {
	/** False when the model cannot tell the arms apart on any case. */
	readonly differs: boolean;
	readonly skills: readonly SkillChange[];
	readonly rivals: readonly Rival[];
	/** In the order of their files. */
	readonly selected: readonly {readonly item: Case; readonly reason: SelectionReason}[];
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
	const {results, snapshot} = session;
	const after = later.at(-1) ?? before;
	const differences = later.map((arm) =>
		differenceOf(results.observe(before), results.observe(arm), hasSameHooks(session, before, arm)),
	);
	const shared = differences.find((one) => one.shared)?.shared;
	const {skills = [], onlyMentions = false} = differences.at(-1) ?? {};
	if (shared) {
		const selected = cases.map((item) => ({item, reason: 'all' as const}));
		return {differs: true, shared, skills, rivals: [], selected, leftOut: []};
	}
	const reachable = onlyMentions ? cases.filter(({prompt, skip}) => !skip && mentionsFile(prompt)) : cases;
	if (skills.length === 0 || reachable.length === 0)
		return {differs: false, skills: [], rivals: [], selected: [], leftOut: cases};

	const stored = [before, after].flatMap((arm) => results.ofArm(arm, cases, snapshot).results);
	const renames = findRenames(before.snapshot, after.snapshot);
	const subjects = skills.map(({skill}) => ({
		names: [skill, renames.get(skill) ?? skill],
		confusedWith: confusedWith(stored, skill),
	}));
	const {reasons, rivals} = wideScopeOf(reachable, before.snapshot, after.snapshot, subjects);
	const written = new Set([...(changes?.added ?? []), ...(changes?.relabelled.map(({item}) => item) ?? [])]);
	const reasonOf = (item: Case): SelectionReason | undefined =>
		reasons.get(item) ?? (written.has(item) && reachable.includes(item) ? 'written' : undefined);
	const selected = cases.flatMap((item) => {
		const reason = reasonOf(item);
		return reason ? [{item, reason}] : [];
	});
	return {differs: true, skills, rivals, selected, leftOut: cases.filter((item) => !reasonOf(item))};
}
