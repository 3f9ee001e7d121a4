import {posix} from 'node:path';
import {offlineModel} from '../../../core/arm.ts';
import {unique} from '../../../core/lists.ts';
import type {ProviderSettings, RunConfig} from '../../../core/runner.ts';
import {workFolder} from '../../../core/snapshot.ts';
import {onlyReads, toolName, type Task} from '../../../core/task.ts';
import {quoteForShell, withSlashes} from '../../../core/text.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import {streamFlags} from '../protocol/claude-process.ts';
import {sessionFlags} from './session.ts';

const writingTools = new Set(['Write', 'Edit', 'NotebookEdit']);

export function grantsMoreThanReading(task: Task | undefined): boolean {
	return task?.kind === 'answer' && (task.scaffold !== undefined || task.tools.some((rule) => !onlyReads(rule)));
}

/** A skill's inline commands are commands like any other, and run only where Bash is granted. */
export function taskSettings(task: Task): JsonObject {
	return {disableSkillShellExecution: task.kind === 'reply' || !task.tools.includes('Bash')};
}

/** In a rule, an absolute path starts with two slashes, and `C:\Temp` is written `/c/Temp`. */
function rulePath(root: string): string {
	const [, drive, rest = ''] = /^([a-z]):(.*)/i.exec(root) ?? [];
	return drive === undefined ? `/${root}` : `//${drive.toLowerCase()}${withSlashes(rest)}`;
}

/**
 * The model is offered only the tools that the case grants. Reading and writing get no blanket rule, which would reach
 * past the staged copy: Claude Code allows reads in the working folder by itself, and the rest is named by path.
 */
export function taskArguments(task: Task, root: string): string[] {
	if (task.kind === 'reply') return ['--tools', '', '--disable-slash-commands', '--system-prompt', task.instruction];
	const rules = task.tools.flatMap((rule) => {
		if (onlyReads(rule)) return [`Read(${rulePath(root)}/plugins/**)`];
		return writingTools.has(toolName(rule)) ? [`Edit(${rulePath(root)}/${workFolder}/**)`] : [rule];
	});
	return [
		...(task.appendSystemPrompt ? [`--append-system-prompt=${task.appendSystemPrompt}`] : []),
		'--tools',
		unique(['Skill', ...task.tools.map(toolName)]).join(','),
		'--allowedTools',
		...unique(['Skill', ...rules]),
	];
}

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

export const resumeFile = 'graft.jsonl';

function conversationArguments(root: string, conversation: Conversation | undefined): string[] {
	if (conversation?.kind === 'record') return ['--session-id', conversation.id];
	if (!conversation) return ['--no-session-persistence'];
	// Unless it is told where the file ends, Claude Code invents a reply to a last message that has none.
	const file = posix.join(root, conversation.folder, resumeFile);
	return ['--no-session-persistence', '--resume', file, '--resume-session-at', conversation.lastUuid];
}

export type LaunchConfig = Pick<RunConfig, 'staging' | 'model' | 'turns' | 'task' | 'session'>;

/** `settings` is JSON, or the path of a file when it may hold a secret. */
export function claudeArguments(
	{staging, model, turns, task, session}: LaunchConfig,
	root: string,
	settings: string,
	conversation?: Conversation,
): string[] {
	return [
		...streamFlags,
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
