// The records of Claude Code's session files. The format is undocumented, so only what is needed is required.
import * as z from 'zod';

const optionalText = z.string().optional().catch(undefined);
const flag = z.boolean().optional().catch(undefined);

const blockSchema = z.looseObject({type: z.string(), text: optionalText});

export const sessionRecordSchema = z.looseObject({
	type: z.string(),
	/** The records that have one form a tree. The others are bookkeeping. */
	uuid: optionalText,
	// Every session has a null here, and `catch` is slow.
	parentUuid: z.preprocess((value) => value ?? undefined, optionalText).optional(),
	isSidechain: flag,
	isMeta: flag,
	isCompactSummary: flag,
	message: z
		.looseObject({id: optionalText, content: z.union([z.string(), z.array(blockSchema)])})
		.optional()
		.catch(undefined),
});

export const treeTypes: ReadonlySet<string> = new Set(['user', 'assistant', 'attachment', 'system', 'progress']);

/** The other types that are known. Some repeat prompts and calls, and none adds one. */
export const bookkeepingTypes: ReadonlySet<string> = new Set(
	`agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
	atis-latch attribution-snapshot call-started content-replacement cost-state custom-title file-history-delta
	file-history-snapshot last-prompt mode permission-mode pr-link queue-operation summary tag tools-used
	worktree-state`.split(/\s+/),
);

export type Block = z.infer<typeof blockSchema>;
export type SessionRecord = z.infer<typeof sessionRecordSchema>;

/** What a record of the type `user` is. Only a `prompt` was written by the user for the model. */
export type UserKind = 'tool-result' | 'meta' | 'summary' | 'command' | 'notice' | 'plan' | 'prompt';

const command = /^<command-(?:message|name)>/;
const notice = /^(?:<task-notification>|<local-command-|<bash-|<user-prompt-submit-hook>|\[Request interrupted)/;

export function blocksOf({message}: SessionRecord): readonly Block[] {
	const content = message?.content ?? [];
	return typeof content === 'string' ? [{type: 'text', text: content}] : content;
}

/** Its text blocks, without those in which an editor says what is open or selected. */
export function textOf(record: SessionRecord): string {
	return blocksOf(record)
		.flatMap(({type, text}) => (type === 'text' && text !== undefined && !text.startsWith('<ide_') ? [text] : []))
		.join('\n');
}

export function userKindOf(record: SessionRecord): UserKind {
	if (blocksOf(record).some(({type}) => type === 'tool_result')) return 'tool-result';
	if (record.isMeta) return 'meta';
	if (record.isCompactSummary) return 'summary';
	const text = textOf(record).trimStart();
	if (command.test(text)) return 'command';
	if (notice.test(text)) return 'notice';
	return record.planContent !== undefined || text.startsWith('Implement the following plan') ? 'plan' : 'prompt';
}
