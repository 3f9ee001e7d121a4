import {hashOf} from '../core/hash.ts';
import {unique} from '../core/lists.ts';
import type {Skill, Snapshot} from '../core/snapshot.ts';
import {changedFiles, changedSkills} from '../project/changes.ts';
import {findRenames} from '../stats/renames.ts';
import {installErrorOf, whatIsLacking} from './halt.ts';
import type {Observed} from './results.ts';

/** `listing` is a skill whose entry differs although its file does not. `body` counts only with more than one turn. */
export const skillChanges = ['edited', 'added', 'removed', 'renamed', 'listing', 'install', 'body'] as const;

/** `request` is any part of it outside the listing. `unknown` is for an arm whose probe failed. */
export const sharedChanges = ['hooks', 'request', 'files', 'unknown'] as const;

export type SkillChange = {readonly skill: string; readonly change: (typeof skillChanges)[number]};

/** How the model can tell two arms apart. */
export type ArmDifference = {
	/** A change that reaches every case. */
	readonly shared?: (typeof sharedChanges)[number];
	readonly skills: readonly SkillChange[];
	/** The requests are the same, except where a prompt mentions a file, which can add a `paths` skill to the listing. */
	readonly onlyMentions?: boolean;
};

function holds({staged}: Skill, path: string): boolean {
	return path === staged || (staged.endsWith('/SKILL.md') && path.startsWith(staged.slice(0, -'SKILL.md'.length)));
}

/** For each file that a later turn could read and that differs: its skill, if it has one. */
function ownersOfChangedFiles(before: Snapshot, after: Snapshot): (string | undefined)[] {
	const skills = [...after.skills, ...before.skills];
	return changedFiles(before, after).map(
		(file) => skills.find((skill) => holds(skill, (file.after ?? file.before)?.path ?? ''))?.name,
	);
}

function changesOf(before: Observed, after: Observed, owners: readonly (string | undefined)[]): SkillChange[] {
	const [old, now] = [before.arm.snapshot, after.arm.snapshot];
	const renames = findRenames(old, now);
	const edited = changedSkills(old, now);
	const differs = (read: (one: Observed) => unknown): boolean => hashOf(read(before)) !== hashOf(read(after));
	const changeOf = (skill: string): SkillChange['change'] | undefined => {
		if (renames.has(skill)) return 'renamed';
		if (!old.skills.some(({name}) => name === skill)) return 'added';
		if (!now.skills.some(({name}) => name === skill)) return 'removed';
		if (differs(({installProblems}) => installErrorOf(installProblems, skill) !== undefined)) return 'install';
		if (edited.includes(skill)) return 'edited';
		if (differs(({probe}) => probe?.listing.filter(({name}) => name === skill))) return 'listing';
		return owners.includes(skill) ? 'body' : undefined;
	};
	const oldNames = new Set(renames.values());
	return unique([...now.skills, ...old.skills].map(({name}) => name)).flatMap((skill) => {
		const change = oldNames.has(skill) ? undefined : changeOf(skill);
		return change ? [{skill, change}] : [];
	});
}

/** Both arms must have been probed. `sameHooks` leaves out the descriptions that a hook may read. */
export function differenceOf(before: Observed, after: Observed, sameHooks: boolean): ArmDifference {
	const [old, now] = [before.arm.snapshot, after.arm.snapshot];
	const owners = after.arm.turns > 1 ? ownersOfChangedFiles(old, now) : [];
	const skills = changesOf(before, after, owners);
	if (!before.probe || !after.probe) return {shared: 'unknown', skills};

	if (before.arm.after !== after.arm.after) return {shared: 'request', skills};
	const [lacked, lacks] = [before, after].map(({installProblems, arm}) => whatIsLacking(installProblems, arm)?.lacks);
	if (!sameHooks || lacked !== lacks) return {shared: 'hooks', skills};
	if (before.fingerprint === after.fingerprint) {
		const installs = skills.filter(({change}) => change === 'install');
		if (installs.length > 0) return {skills};
		const hidden = new Set([...old.skills, ...now.skills].flatMap((skill) => (skill.hidden ? [skill.name] : [])));
		return {skills: skills.filter(({skill}) => hidden.has(skill)), onlyMentions: true};
	}
	if (owners.includes(undefined)) return {shared: 'files', skills};
	const [oldRest, newRest] = [before, after].map(({arm, probe}) =>
		hashOf(arm.provider.identity, probe?.model, probe?.traits, probe?.context),
	);
	// Only files differ that no hook reads, and that the hooks' part of the fingerprint covers.
	if (
		oldRest === newRest &&
		skills.length === 0 &&
		after.arm.turns === 1 &&
		before.probe.requestKey === after.probe.requestKey
	)
		return {skills};
	// A difference that no skill explains may reach any case.
	return oldRest !== newRest || skills.length === 0 ? {shared: 'request', skills} : {skills};
}
