import * as z from 'zod';

/** The only events that can shape the model's first reply. No other hook is ever staged. */
export const promptEvents = ['SessionStart', 'UserPromptSubmit'] as const;

export const hookHandlerSchema = z.looseObject({
	type: z.string(),
	command: z.string().optional(),
	args: z.array(z.string()).optional(),
	async: z.boolean().optional(),
	asyncRewake: z.boolean().optional(),
});

const wiredHookSchema = z.object({
	event: z.enum(promptEvents),
	matcher: z.string().optional(),
	handler: hookHandlerSchema,
});

export const hookConfigSchema = z.object({
	/** Where it is written, relative to the project. */
	file: z.string(),
	hooks: z.array(wiredHookSchema),
	/** Messages about prompt hooks that Claude Code would silently ignore. They are hashed, so never reword them. */
	miswired: z.array(z.string()),
	/** Each prompt-side event's value as the user wrote it, for restoring. */
	written: z.record(z.string(), z.unknown()),
});

export type HookHandler = z.infer<typeof hookHandlerSchema>;
export type WiredHook = z.infer<typeof wiredHookSchema>;
export type HookConfig = z.infer<typeof hookConfigSchema>;
type HookGroups = Record<string, {matcher?: string; hooks: HookHandler[]}[]>;

/** It prints fixed text, and starts no other program. */
export function isPlainEcho(command: string): boolean {
	return /^echo(?: +(?:'[^']*'|"[^"$`\\]*"|[\w.,:-]+))*$/.test(command);
}

/** The value of `hooks` in Claude Code's own format. */
export function toHookGroups(hooks: readonly WiredHook[]): HookGroups {
	const groups: HookGroups = {};
	for (const {event, matcher, handler} of hooks) (groups[event] ??= []).push({matcher, hooks: [handler]});
	return groups;
}
