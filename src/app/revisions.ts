import type {Variant} from '../core/arm.ts';
import {unique} from '../core/lists.ts';
import {nameList} from '../core/names.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {changedSinceMergeBase, currentRevision, type Revision} from '../project/git-refs.ts';
import type {FoundVariant} from './find-variant.ts';
import type {Opened} from './open-project.ts';

/** The commits of a comparison. A stored variant or a folder has none. */
export type Revisions = {readonly baseline?: Revision; readonly current?: Revision};

function filesOf(variants: readonly Variant[]): string[] {
	const originsOf = ({files, settings, wirings, plugins}: Snapshot): string[] => [
		...files.map(({origin}) => origin),
		...[...settings, ...wirings, ...plugins.flatMap((plugin) => plugin.wirings)].map(({file}) => file),
	];
	return unique(variants.flatMap(({snapshot}) => originsOf(snapshot)));
}

export function revisionsOf({project, variant}: Opened, current: FoundVariant, baseline?: FoundVariant): Revisions {
	const files = filesOf(baseline ? [baseline, current] : [current]);
	return {
		baseline: baseline?.revision,
		current: variant === undefined ? currentRevision(project.options.root, files) : current.revision,
	};
}

/** A warning for a baseline with later edits, whose undoing would be counted as the branch's work. */
export function aheadNote({project, variant}: Opened, current: Variant, baseline: FoundVariant): string | undefined {
	const {revision, variant: ref} = baseline;
	if (!revision || revision.mergeBase || variant !== undefined) return undefined;
	const files = changedSinceMergeBase(project.options.root, revision.commit, filesOf([baseline, current]));
	if (files.length === 0) return undefined;
	return `${ref} has changed ${nameList(files, 3)} since this branch left it, and that counts as a difference here. To measure only this branch's edits, use --against ${ref}...HEAD.`;
}
