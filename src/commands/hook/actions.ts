import {tell, type Flags, type Host} from '../../session/host.ts';
import {schemaVersion} from '../../session/json/schemas.ts';
import {openProject} from '../../session/open-project.ts';
import {applyChange} from '../apply-change.ts';
import type {Outcome} from '../definition.ts';
import {show} from '../show.ts';
import {listHooks, readInstall, readRemoval, type ChangeRequest} from './hooks.ts';
import {hookChangeText, hookListText, rulesDraftText} from './print.ts';
import {offerRules} from './rules.ts';

export async function listAction(flags: Flags): Promise<Outcome> {
	const opened = openProject(flags);
	const hooks = listHooks(opened);
	const {settings} = opened;
	return {settings, toJson: () => ({schemaVersion, hooks}), toText: (width) => hookListText(hooks, width)};
}

async function changeHook(request: ChangeRequest, host: Host, done: string, unchanged: string): Promise<Outcome> {
	const {change, draft, settings, target} = request;
	show(settings, (width) => hookChangeText(change, target.root, width));
	const changed = await applyChange(request, host);
	tell(host, changed ? done : `Nothing to change: ${unchanged}.`);
	// --yes agrees to the install only: a script may be about to write rules of its own.
	if (draft && host.confirm && !settings.yes) {
		show(settings, () => rulesDraftText(draft));
		await offerRules(draft, host);
	}
	return {settings, toJson: () => ({schemaVersion, changed, settings: change.settings})};
}

export function installAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	const request = readInstall(flags, name);
	const {plugin} = request.target;
	const done =
		plugin === undefined
			? `Installed ${name}. It takes effect in new sessions.`
			: `Installed ${name} in ${plugin}. Its users get it with the plugin's next version.`;
	return changeHook(request, host, done, `${name} is in place`);
}

export function removeAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	return changeHook(readRemoval(flags, name), host, `Removed ${name}.`, `the hook "${name}" is not installed here`);
}
