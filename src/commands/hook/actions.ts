import {isInside, pathFrom} from '../../platform/folders.ts';
import type {HookChange} from '../../project/edit/hook-target.ts';
import {findDestination} from '../../project/edit/write-file.ts';
import {blockLines} from '../../report/terminal/render.ts';
import {lineChange} from '../../report/terminal/variant-diff.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {show} from '../../report/text/print.ts';
import {tell, type Flags, type Host} from '../../session/host.ts';
import {openProject} from '../../session/open-project.ts';
import {applyChange} from '../apply-change.ts';
import type {Outcome} from '../definition.ts';
import {handlerText, listHooks, readInstall, readRemoval, type ChangeRequest, type ListedHook} from './hooks.ts';
import {offerRules, rulesDraftText} from './rules.ts';

function hookChangeText({edits, copies, removals, others}: HookChange, root: string, width: number): Line[] {
	const otherLines = others.flatMap(({file, hook: {event, handler}, stays}) => {
		const fate = stays ? styled('warn', '  stays    ') : styled('bad', '  removed  ');
		return wrap([fate, `${event}: ${handlerText(handler)}`, styled('dim', `  ${file}`)], width, ' '.repeat(11));
	});
	const changes = edits.map(({path, before, after}) => lineChange(findDestination(root, path).label, before, after));
	return sections(
		others.length > 0 && [[styled('strong', 'Prompt-side hooks already there')], ...otherLines],
		[
			...copies.map(({path, overwrites, isPrivate}): Line => [
				styled(overwrites ? 'warn' : 'good', overwrites ? 'overwrite ' : 'add '),
				findDestination(root, path).label,
				styled('warn', isPrivate ? ' (a copy of a git-ignored file: ignore it here too)' : ''),
			]),
			...removals.map((path): Line => [
				styled('bad', 'remove '),
				pathFrom(root, path),
				isInside(path, root) ? '' : ' (outside the project)',
			]),
		],
		...changes.map((change) => blockLines({kind: 'diff', change}, 10_000)),
	);
}

function hookListText(hooks: readonly ListedHook[], width: number): Line[] {
	const indent = Math.max(...hooks.map(({name}) => name.length)) + 2;
	return hooks.flatMap(({name, description, installed, plugins}) => {
		const status = plugins.length > 0 ? ` Installed in ${plugins.join(', ')}.` : ' Installed.';
		const line = [styled('accent', name.padEnd(indent)), description, styled('good', installed ? status : '')];
		return wrap(line, width, ' '.repeat(indent));
	});
}

export async function listAction(flags: Flags): Promise<Outcome> {
	const opened = openProject(flags);
	const hooks = listHooks(opened);
	const {settings} = opened;
	return {settings, toJson: () => ({hooks}), toText: (width) => hookListText(hooks, width)};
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
	return {settings, toJson: () => ({changed, settings: change.settings})};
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
