import {join} from 'node:path';
import type {Listing} from '../../core/listing.ts';
import {bareName} from '../../core/names.ts';
import {UserError} from '../../core/problem.ts';
import {writtenText, type Snapshot} from '../../core/snapshot.ts';
import {draftRules, type DraftedRules} from '../../rules/draft-rules.ts';
import {ruleFiles} from '../../rules/rule-set.ts';
import {lstatOf} from '../files/links.ts';
import {isListed} from '../skills/skill-file.ts';
import {findHookHome, type InstallTarget} from './hook-target.ts';
import {applyWrites, findDestination, planWrite, type Destination} from './write-file.ts';

/** A first skill-rules.json. Nothing is written until `apply`. */
export type RulesDraft = {
	readonly destination: Destination;
	readonly rules: DraftedRules;
	readonly text: string;
	readonly apply: () => void;
};

/** The target's rule file, whether or not it can be read. */
export function existingRuleFile(snapshot: Snapshot, target: InstallTarget): Destination | undefined {
	const {folder} = findHookHome(snapshot, target);
	const path = ruleFiles.map((name) => join(folder, name)).find((candidate) => lstatOf(candidate));
	return path === undefined ? undefined : findDestination(target.root, path);
}

// Each list is on one line, so that a rule can be read at a glance.
function formatRules(rules: DraftedRules): string {
	const text = JSON.stringify(rules, null, 2);
	return `${text.replaceAll(/\[\n[^]*?\n *\]/g, (list) => list.replaceAll(/,\n */g, ', ').replaceAll(/\n */g, ''))}\n`;
}

/** Drafts rules for the skills that the model can call: a plugin's own, or all. It is undefined if there are none. */
export function planRules(snapshot: Snapshot, target: InstallTarget, listing?: Listing): RulesDraft | undefined {
	const {root, plugin} = target;
	const existing = existingRuleFile(snapshot, target);
	if (existing)
		throw new UserError(
			`${existing.label} exists already, and was not changed. Edit it, or move it away to get a new draft.`,
		);
	const skills = snapshot.skills
		.filter((skill) => skill.kind === 'skill' && isListed(skill, listing))
		.filter(({name}) => plugin === undefined || name.startsWith(`${plugin}:`))
		.map((skill) => ({name: plugin === undefined ? skill.name : bareName(skill.name), text: writtenText(skill)}));
	if (skills.length === 0) return undefined;
	const rules = draftRules(skills);
	const text = formatRules(rules);
	const path = join(findHookHome(snapshot, target).folder, 'hooks', 'skill-rules.json');
	const destination = planWrite(root, path, text);
	return {destination, rules, text, apply: () => applyWrites([destination])};
}
