import {UserError} from '../../core/problem.ts';
import {planSkills} from '../../project/edit/install-skills.ts';
import {styled} from '../../report/text/line.ts';
import {show} from '../../report/text/print.ts';
import {tell, type Flags, type Host} from '../../session/host.ts';
import {readOptions} from '../../session/open-project.ts';
import {applyChange} from '../apply-change.ts';
import type {Outcome} from '../definition.ts';

const tones = {add: 'good', update: 'good', overwrite: 'warn', keep: 'warn', unchanged: 'dim'} as const;

const listingNote =
	'skill-tune joins the skill listing of this project, so the next run takes new shots. Commit it before you compare with a git ref. With --user, it stays out of this listing.';

export async function installAction(flags: Flags, host: Host): Promise<Outcome> {
	if (flags.plugin !== undefined)
		throw new UserError("These skills are for a plugin's author, not for its users. Leave out --plugin.");
	const {options, settings} = readOptions(flags);
	const change = planSkills(options, flags.force === true);
	const kept = change.copies
		.filter(({action}) => action === 'keep')
		.map(({destination}) => `${destination.label} has your own changes, and is kept. To replace it, add --force.`);
	const isListed = change.copies.some(({name, action}) => name === 'skill-tune' && action === 'add');
	const notes = isListed && !options.user ? [...kept, listingNote] : kept;
	show(settings, () =>
		change.copies.map(({action, destination}) => [styled(tones[action], `${action} `), destination.label]),
	);
	const changed = await applyChange({settings, change, notes}, host);
	const done = 'Installed. In a new Claude Code session, type /skill-tune or /skill-eval.';
	tell(host, changed ? done : 'Nothing was changed.');
	const skills = change.copies.map(({name, destination, action}) => ({name, file: destination.path, action}));
	return {settings, toJson: () => ({changed, skills})};
}
