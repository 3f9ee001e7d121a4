import * as z from 'zod';
import {
	blocksOf,
	calledSkill,
	commandIn,
	textOf,
	userKindOf,
	type Block,
	type SessionRecord,
} from '../../project/sessions/records.ts';

/** What the user sent. A `bare` command has no tags: it ran a `context: fork` skill, or its name was unknown. */
export type Input =
	| {readonly kind: 'prompt'; readonly text: string}
	| {readonly kind: 'command'; readonly text: string; readonly name: string; readonly isBare: boolean}
	/** The model goes on from something that cannot be a case, such as a plan or a task's notification. */
	| {readonly kind: 'automatic'; readonly isNotification?: boolean};

/** What a record means for the use of skills. */
export type SessionEvent =
	| Input
	| {readonly kind: 'call'; readonly id: string; readonly name: string}
	| {readonly kind: 'result'; readonly id: string; readonly isError: boolean; readonly name?: string}
	| {readonly kind: 'listing' | 'restored'; readonly names: readonly string[]}
	/** A skill that a subagent's definition loads at its start. */
	| {readonly kind: 'preload'; readonly name: string}
	| {readonly kind: 'reply' | 'skill-start' | 'command-output' | 'unknown-command' | 'interrupt' | 'summary'};

const attachmentSchema = z.object({
	type: z.string(),
	names: z.array(z.string()).optional(),
	content: z.string().optional(),
	skills: z.array(z.object({name: z.string()})).optional(),
});
const bareCommand = /^\/([\p{L}\p{N}_:.-]{1,200})(?:\s|$)/u;
const commandOutput = '<local-command-stdout>';
const unknownCommand = /^(?:<local-command-std\w+>)?Unknown (?:skill|(?:slash )?command): /;

function fieldOf(value: unknown, key: string): string | undefined {
	const field: unknown = typeof value === 'object' && value !== null ? Reflect.get(value, key) : undefined;
	return typeof field === 'string' ? field : undefined;
}

function callIn(block: Block): SessionEvent[] {
	const [{id}, name] = [block, calledSkill(block)];
	return name === undefined || typeof id !== 'string' ? [] : [{kind: 'call', id, name}];
}

function attachmentEvents(record: SessionRecord): SessionEvent[] {
	const type = fieldOf(record.attachment, 'type');
	// Typed while the model worked. The calls after it may answer it, and not the turn's prompt.
	if (type === 'queued_command') return [{kind: 'automatic'}];
	const attachment = attachmentSchema.safeParse(record.attachment).data;
	if (!attachment) return [];
	const {names, content = '', skills = []} = attachment;
	if (type === 'invoked_skills') return [{kind: 'restored', names: skills.map(({name}) => name)}];
	if (type !== 'skill_listing') return [];
	const inContent = (): string[] => [...content.matchAll(/^- (\S+?)(?::\s|:?$)/gm)].map(([, name = '']) => name);
	return [{kind: 'listing', names: names ?? inContent()}];
}

function userEvents(record: SessionRecord): SessionEvent[] {
	const kind = userKindOf(record);
	if (kind === 'tool-result') {
		const name = fieldOf(record.toolUseResult, 'commandName');
		return blocksOf(record).flatMap(({tool_use_id: id, is_error: isError}): SessionEvent[] =>
			typeof id === 'string' ? [{kind: 'result', id, isError: isError === true, name}] : [],
		);
	}
	const text = textOf(record).trim();
	if (kind === 'summary') return [{kind}];
	if (kind === 'meta' && text.startsWith('<command-message>') && text.includes('<skill-format>'))
		return [{kind: 'preload', name: commandIn(text).name}];
	if (kind === 'meta')
		return text.startsWith('Base directory for this skill') && !record.sourceToolUseID ? [{kind: 'skill-start'}] : [];
	if (unknownCommand.test(text)) return [{kind: 'unknown-command'}];
	if (text.startsWith(commandOutput)) return [{kind: 'command-output'}];
	if (text.startsWith('[Request interrupted')) return [{kind: 'interrupt'}];
	if (kind === 'notice')
		return text.startsWith('<task-notification>') ? [{kind: 'automatic', isNotification: true}] : [];
	if (kind === 'command') {
		const {name, typed} = commandIn(text);
		return [{kind, name, text: typed, isBare: false}];
	}
	const [, name] = bareCommand.exec(text) ?? [];
	if (name !== undefined) return [{kind: 'command', name, text, isBare: true}];
	const isHuman = (fieldOf(record.origin, 'kind') ?? 'human') === 'human';
	return [kind === 'prompt' && isHuman && text !== '' ? {kind, text} : {kind: 'automatic'}];
}

export function eventsOf(record: SessionRecord): SessionEvent[] {
	if (record.type === 'user') return userEvents(record);
	if (record.type === 'attachment') return attachmentEvents(record);
	if (record.type === 'system') {
		const content = fieldOf(record, 'content') ?? '';
		if (content.includes('<forked-skill-launch>')) return [{kind: 'skill-start'}];
		if (unknownCommand.test(content)) return [{kind: 'unknown-command'}];
		return content.startsWith(commandOutput) ? [{kind: 'command-output'}] : [];
	}
	// Claude Code writes an API error as a reply of its own.
	if (record.type !== 'assistant' || record.message?.model === '<synthetic>') return [];
	return [{kind: 'reply'}, ...blocksOf(record).flatMap(callIn)];
}

/** Where and when a record was written. */
export type Origin = {
	readonly id: string;
	readonly at: string;
	readonly cwd: string;
	readonly session: string | undefined;
	readonly version: string | undefined;
	readonly isHeadless: boolean;
};

// Times are compared as text, so they must have one form.
function timeOf(text: string): string {
	if (/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/.test(text)) return text;
	const time = new Date(text);
	return Number.isNaN(time.getTime()) ? '' : time.toISOString();
}

export function originOf(record: SessionRecord): Origin {
	const entrypoint = fieldOf(record, 'entrypoint') ?? 'cli';
	const source = fieldOf(record, 'promptSource');
	return {
		id: record.uuid ?? '',
		at: timeOf(fieldOf(record, 'timestamp') ?? ''),
		cwd: fieldOf(record, 'cwd') ?? '',
		session: fieldOf(record, 'sessionId'),
		version: fieldOf(record, 'version'),
		// A fork gives its copies its own entry point, and keeps their source. Editors send typed prompts through the SDK.
		isHeadless: source !== 'typed' && (entrypoint === 'cli' ? source === 'sdk' : /^sdk|action$/.test(entrypoint)),
	};
}

/** A 52-bit hash of an id. It takes less memory than the id, which as a piece of a line would keep the whole line. */
export function idKey(id: string): number {
	let [high, low] = [0, 0];
	for (let index = 0; index < id.length; index++) {
		high = Math.imul(high ^ id.charCodeAt(index), 0x01_00_01_93);
		low = (Math.imul(low, 31) + id.charCodeAt(index)) | 0;
	}
	return (high >>> 0) * 2 ** 20 + (low & 0xf_ff_ff);
}
