import * as z from 'zod';
import type {WiredHook} from '../../core/hook-config.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {UserError} from '../../core/problem.ts';
import {allHookConfigs, type Snapshot} from '../../core/snapshot.ts';
import {parseJson, present} from '../../core/text.ts';
import {noRulesIn} from '../../diagnose/rule-scores.ts';
import {pluginSource, type HookChange, type InstallTarget} from '../../project/edit/hook-target.ts';
import {existingRuleFile, planRules, type RulesDraft} from '../../project/edit/init-rules.ts';
import {installedIn, planInstall, planRemoval} from '../../project/edit/install-hook.ts';
import {findHook, hookNames} from '../../project/hooks/find-hook.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import type {Flags} from '../../session/host.ts';
import {openProject, type Opened} from '../../session/open-project.ts';
import {commands} from '../table.ts';

export type HookRequest = Opened & {readonly target: InstallTarget};

/** A planned change. `notes` are warnings to show with it, and `draft` is a rule file to offer after it. */
export type ChangeRequest = HookRequest & {
	readonly change: HookChange;
	readonly notes: readonly string[];
	readonly draft?: RulesDraft;
};

const describedSchema = z.object({description: z.string()});

/** Opens the project for a command that acts on one place: the project, the user's folder or a plugin. */
export function openTarget(flags: Flags, hooks?: readonly string[]): HookRequest {
	if (flags.user === true && flags.plugin !== undefined)
		throw new UserError('--user and --plugin name two different places. Give one of them.');
	const opened = openProject(flags, hooks);
	const {root, user} = opened.project.options;
	const [plugin, ...others] = user ? [] : opened.settings.plugin;
	if (others.length > 0) throw new UserError('This command acts on one plugin. Give one --plugin <name>.');
	if (plugin !== undefined) pluginSource(opened.project.snapshot, root, plugin);
	return {...opened, target: {root, user, plugin}};
}

function pluginFlag(names: readonly string[]): string {
	return `--plugin ${names.length === 1 ? names.join('') : '<name>'}`;
}

/** Warnings for a write that may reach other users than the author means. */
export function targetNotes({project: {snapshot}, target: {root, user, plugin}}: HookRequest): string[] {
	const names = snapshot.plugins.map(({name}) => name);
	if (plugin !== undefined) {
		const source = pluginSource(snapshot, root, plugin);
		const sharing = names.filter((name) => name !== plugin && pluginSource(snapshot, root, name) === source);
		return present(
			sharing.length > 0 && `${plugin} shares its folder with ${sharing.join(', ')}, so they get these files too.`,
		);
	}
	const hasOwnSkills = snapshot.skills.some(({kind, file}) => kind === 'skill' && file.startsWith('.claude/'));
	if (user || names.length === 0 || hasOwnSkills) return [];
	return [
		`This goes into .claude, which the users of your plugin do not get. To put it in the plugin, add ${pluginFlag(names)}.`,
	];
}

export function handlerText({command, type}: WiredHook['handler']): string {
	return command ?? `a "${type}" hook`;
}

/** `plugins` are those that the hook is installed in. */
export type ListedHook = {name: string; description: string; installed: boolean; plugins: readonly string[]};

function describeHook(snapshot: Snapshot, name: string): string {
	if (name === 'project') {
		const wired = allHookConfigs(snapshot).flatMap(({hooks}) => hooks.map(({handler}) => handlerText(handler)));
		return `The project's own hooks: ${wired.join('; ') || 'none'}`;
	}
	const {wiring, files} = findHook(snapshot, name);
	const text = files.find(({path}) => path.endsWith('/hooks.json'))?.content.toString() ?? '';
	return describedSchema.safeParse(parseJson(text)).data?.description ?? wiring.file;
}

/** The hooks that `--hook` can name. With `--plugin`, one counts as installed only in those plugins. */
export function listHooks({project: {snapshot, options}, settings}: Opened): ListedHook[] {
	const chosen = options.user ? [] : settings.plugin;
	const targets = chosen.length > 0 ? chosen : [undefined, ...snapshot.plugins.map(({name}) => name)];
	const {root, user} = options;
	const tests = targets.map((plugin) => ({plugin, has: installedIn(snapshot, {root, user, plugin})}));
	return hookNames(snapshot).map((name) => {
		const found = name === 'project' ? [] : tests.filter(({has}) => has(name));
		const plugins = found.flatMap(({plugin}) => plugin ?? []);
		return {name, description: describeHook(snapshot, name), installed: found.length > 0, plugins};
	});
}

export function readInstall(flags: Flags, name: string): ChangeRequest {
	if (name.startsWith('project+') || name === 'project')
		throw new UserError(
			'"project" means the hooks that are already installed. Name another hook from "skillwatch hook list".',
		);
	const request = openTarget(flags, [name]);
	const {target} = request;
	const {snapshot} = request.project;
	const change = planInstall(snapshot, name, target, parseFlags(commands.hookInstall.options, flags).replace);
	const planned = {...request, change, notes: targetNotes(request)};
	if (name !== 'rules' || rulesOf(snapshot, target.root, target.plugin)) return planned;

	const broken = existingRuleFile(snapshot, target);
	const cause = broken
		? `There is no readable skill-rules.json: "skillwatch check" says what is wrong with ${broken.label}.`
		: noRulesIn(target.plugin);
	return {
		...planned,
		notes: [...planned.notes, `${cause} Until there is one, this hook reports an error on each prompt.`],
		draft: broken ? undefined : planRules(snapshot, target),
	};
}

export function readRemoval(flags: Flags, name: string): ChangeRequest {
	const request = openTarget(flags, [name]);
	const change = planRemoval(request.project.snapshot, name, request.target);
	const elsewhere =
		change.destinations.length > 0 ? [] : (listHooks(request).find((hook) => hook.name === name)?.plugins ?? []);
	const note = `${name} is installed in ${elsewhere.join(', ')}. To remove it there, add ${pluginFlag(elsewhere)}.`;
	return {...request, change, notes: elsewhere.length > 0 ? [note] : []};
}
