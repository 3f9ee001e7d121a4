import * as z from 'zod';
import {hookHandlerSchema, promptEvents, type WiredHook, type HookConfig} from '../../core/hook-config.ts';
import {nearest} from '../../core/problem.ts';
import {limits, lineFinder} from '../cases/tree.ts';
import type {Disk} from '../files/disk.ts';
import {asObject, type JsonObject} from '../files/json-file.ts';

const groupSchema = z.object({matcher: z.string().optional(), hooks: z.array(z.unknown())});
const neverRuns = 'Claude Code never runs this hook';
const shape = '[{"hooks": [{"type": "command", "command": "…"}]}]';

/** `key` is the JSON key whose line is reported. The message is hashed into the variant's id, so it must not be reworded. */
type Mistake = {readonly key: string; readonly message: string};

function readEvent(event: WiredHook['event'], groups: unknown, config: HookConfig, mistakes: Mistake[]): void {
	config.written[event] = groups;
	for (const entry of Array.isArray(groups) ? groups : [undefined]) {
		const group = groupSchema.safeParse(entry).data;
		if (!group)
			mistakes.push({key: event, message: `${event} has an entry with no inner "hooks" list. Write ${shape}.`});
		for (const candidate of group?.hooks ?? []) {
			const handler = hookHandlerSchema.safeParse(candidate).data;
			if (handler && (handler.type !== 'command' || handler.command))
				config.hooks.push({event, matcher: group?.matcher, handler});
			else mistakes.push({key: event, message: `${event} has a hook without its "type" or "command". Write ${shape}.`});
		}
	}
}

/** Reports a prompt-side event that is at the top of a file, where Claude Code does not look for it. */
export function reportUnwrapped(disk: Disk, path: string, values: JsonObject): void {
	const event = promptEvents.find((name) => name in values);
	if (!event) return;
	const message = `${neverRuns}: "${event}" must be inside "hooks". Write {"hooks": {"${event}": […]}}.`;
	disk.reportNear(path, `"${event}"`, {id: 'hook-wiring', severity: 'error', message});
}

/** The prompt-side part of a `hooks` value. Every other event is left out, so that no Stop hook ever fires. */
export function readHookConfig(disk: Disk, path: string, hooks: unknown): HookConfig {
	const config: HookConfig = {file: disk.name(path), hooks: [], miswired: [], written: {}};
	const mistakes: Mistake[] = [];
	const events = asObject(hooks);
	if (hooks !== undefined && !events)
		mistakes.push({key: 'hooks', message: `"hooks" must map events to lists: {"UserPromptSubmit": ${shape}}.`});
	for (const [key, groups] of Object.entries(events ?? {})) {
		const event = promptEvents.find((name) => name === key);
		const meant = key === 'SessionEnd' || key.startsWith('Subagent') ? undefined : nearest(key, promptEvents);
		if (event) readEvent(event, groups, config, mistakes);
		else if (meant) mistakes.push({key, message: `"${key}" is no hook event. Did you mean "${meant}"?`});
		else disk.leaveOut(path, `its ${key} hooks: only prompt hooks run`);
	}
	config.miswired = mistakes.map(({message}) => message);
	const text = config.miswired.length > 0 ? (disk.load(path)?.content.toString() ?? '') : '';
	const lineOf = lineFinder(text);
	const keys = new Map(mistakes.map(({message, key}) => [message, key]));
	for (const [message, key] of [...keys].slice(0, limits.problems)) {
		const offset = text.indexOf(`"${key}"`);
		const line = offset === -1 ? undefined : lineOf(offset);
		disk.report(path, {id: 'hook-wiring', severity: 'error', line, message: `${neverRuns}: ${message}`});
	}
	return config;
}
