import {posix} from 'node:path';
import {offlineModel} from '../../../core/arm.ts';
import type {ProviderSettings, RunConfig} from '../../../core/runner.ts';
import {quoteForShell} from '../../../core/text.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {sessionFlags} from './session.ts';
import {taskArguments} from './task-arguments.ts';

/** The offline model stands behind this alias, which sets the listing budget and the shape of the request. */
const offlineAlias = 'haiku';

/** Credential helpers are written for the project's folder, not for the staged copy. */
export function helperSettings({helpers}: ProviderSettings, root: string): JsonObject {
	const moved = (value: unknown): unknown =>
		typeof value === 'string' && process.platform !== 'win32' ? `cd ${quoteForShell(root)} && ${value}` : value;
	return Object.fromEntries(Object.entries(helpers).map(([key, value]) => [key, moved(value)]));
}

/** The session that a process writes or continues. `folder` holds its files, and is relative to the stage's root. */
export type Conversation = {readonly folder: string} & (
	| {readonly kind: 'record'; readonly id: string}
	| {readonly kind: 'resume'; readonly lastUuid: string}
);

export const graftFile = 'graft.jsonl';

function conversationArguments(root: string, conversation: Conversation | undefined): string[] {
	if (conversation?.kind === 'record') return ['--session-id', conversation.id];
	if (!conversation) return ['--no-session-persistence'];
	// Unless it is told where the file ends, Claude Code invents a reply to a last message that has none.
	const file = posix.join(root, conversation.folder, graftFile);
	return ['--no-session-persistence', '--resume', file, '--resume-session-at', conversation.lastUuid];
}

/** `settings` is JSON, or the path of a file when it may hold a secret. */
export function claudeArguments(
	{staging, model, turns, task, session}: Pick<RunConfig, 'staging' | 'model' | 'turns' | 'task' | 'session'>,
	root: string,
	settings: string,
	conversation?: Conversation,
): string[] {
	return [
		...'-p --input-format stream-json --output-format stream-json --verbose'.split(' '),
		...'--include-hook-events --include-partial-messages --strict-mcp-config'.split(' '),
		...conversationArguments(root, conversation),
		...sessionFlags(session),
		...'--setting-sources project'.split(' '),
		'--max-turns',
		String(turns),
		'--model',
		model === offlineModel ? offlineAlias : model,
		'--settings',
		settings,
		...staging.plugins.flatMap((folder) => ['--plugin-dir', posix.join(root, folder)]),
		...(task ? taskArguments(task, root) : []),
	];
}
