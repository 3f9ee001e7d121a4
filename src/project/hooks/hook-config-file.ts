import * as z from 'zod';
import {hookHandlerSchema, promptEvents, type WiredHook, type HookConfig} from '../../core/hook-config.ts';
import {uniqueBy} from '../../core/lists.ts';
import {nearest} from '../../core/problem.ts';
import type {Disk, NearProblem} from '../files/disk.ts';
import {asObject, type JsonObject} from '../files/json-file.ts';

const groupSchema = z.object({matcher: z.string().optional(), hooks: z.array(z.unknown())});
const shape = '[{"hooks": [{"type": "command", "command": "…"}]}]';

/** `key` is the JSON key whose line is reported. The message is hashed into the variant's id, so it must not be reworded. */
type Mistake = {readonly key: string; readonly message: string};

function toProblem({key, message}: Mistake): NearProblem {
	return {
		id: 'hook-wiring',
		severity: 'error',
		near: `"${key}"`,
		message: `Claude Code never runs this hook: ${message}`,
	};
}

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
	const distinct = uniqueBy(mistakes, ({message}) => message);
	disk.reportNear(path, distinct.map(toProblem));
	return config;
}

/** The same for a whole file. Claude Code does not look for an event at its top. */
export function readHookFile(disk: Disk, path: string, values: JsonObject): HookConfig {
	const key = promptEvents.find((name) => name in values);
	const message = `"${key}" must be inside "hooks". Write {"hooks": {"${key}": […]}}.`;
	if (key) disk.reportNear(path, [toProblem({key, message})]);
	return readHookConfig(disk, path, values.hooks);
}
