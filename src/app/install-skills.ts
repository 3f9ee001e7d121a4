import {UserError} from '../core/problem.ts';
import {planSkills, type SkillsChange} from '../project/edit/install-skills.ts';
import type {PlannedChange} from './apply-change.ts';
import type {Flags} from './host.ts';
import {readOptions} from './open-project.ts';

export type SkillsRequest = PlannedChange & {readonly change: SkillsChange};

const listingNote =
	'skill-tune joins the skill listing of this project, so the next run takes new shots. Commit it before you compare with a git ref. With --user, it stays out of this listing.';

export function readSkillsInstall(flags: Flags): SkillsRequest {
	if (flags.plugin !== undefined)
		throw new UserError("These skills are for a plugin's author, not for its users. Leave out --plugin.");
	const {options, settings} = readOptions(flags);
	const change = planSkills(options, flags.force === true);
	const kept = change.copies
		.filter(({action}) => action === 'keep')
		.map(({destination}) => `${destination.label} has your own changes, and is kept. To replace it, add --force.`);
	const isListed = change.copies.some(({name, action}) => name === 'skill-tune' && action === 'add');
	return {settings, change, notes: isListed && !options.user ? [...kept, listingNote] : kept};
}
