import {posix} from 'node:path';
import * as z from 'zod';
import {offlineModel, ownModel} from '../../../core/arm.ts';
import {unique} from '../../../core/lists.ts';
import type {ProviderSettings, RunConfig, SessionConfig} from '../../../core/runner.ts';
import type {Settings} from '../../../core/settings.ts';
import {workFolder} from '../../../core/snapshot.ts';
import {onlyReads, toolName, type Task} from '../../../core/task.ts';
import {withSlashes} from '../../../core/text.ts';
import {currentEnv} from '../../../platform/environment.ts';
import {pickKeys} from '../../../project/claude-settings.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import type {Variables} from '../../shared/variables.ts';
import {withPolicy, type Policy} from '../auth/policy.ts';
import {isBefore} from '../find-binary.ts';
import {ClaudeProcess, streamFlags} from '../protocol/claude-process.ts';
import {gitVariables} from './context.ts';
import {guardSettings, refuseMessages} from './guard.ts';

export const effortKeys = ['effortLevel', 'modelSettings', 'maxEffortLevel'];
// From this version on, a person's session starts in auto mode, and can fork a subagent.
const firstWithAuto = '2.1.283';

const text = z.string().optional().catch(undefined);
const permissionsSchema = z.object({defaultMode: text, disableAutoMode: text}).catch({});

type Inputs = {
	readonly kind: Settings['session'];
	readonly version: string;
	readonly policy: Policy;
	readonly preferences?: ProviderSettings['preferences'];
	/** The project's own `defaultMode`. */
	readonly projectMode?: string;
};

/** The session that this user would have in this project. */
export function sessionOf({kind, version, policy, preferences = {}, projectMode}: Inputs): SessionConfig {
	const managed = permissionsSchema.parse(policy.permissions);
	const user = permissionsSchema.parse(preferences.permissions);
	const isRecent = kind === 'interactive' && !isBefore(version, firstWithAuto);
	// Claude Code does not let a project choose these two.
	const own = projectMode === 'auto' || projectMode === 'bypassPermissions' ? undefined : projectMode;
	const mode = managed.defaultMode ?? own ?? user.defaultMode ?? (isRecent ? 'auto' : 'default');
	const lacksAuto = [user.disableAutoMode, preferences.disableAutoMode].includes('disable');
	return {
		kind,
		// The other modes add no text to a request, except bypassPermissions, in which no shot is run.
		mode: mode === 'plan' || (mode === 'auto' && !lacksAuto) ? mode : 'default',
		canFork: isRecent,
		settings: pickKeys(preferences, [...effortKeys, 'alwaysThinkingEnabled']),
	};
}

/** Without a session, these are the flags of `claude -p` in a clean context, whose stored shots must still be found. */
export function sessionFlags(session: SessionConfig | undefined): string[] {
	const mode = session?.mode ?? 'default';
	if (session?.kind !== 'interactive') return ['--permission-mode', mode === 'default' ? 'dontAsk' : mode];
	// With someone to ask, the model is offered AskUserQuestion and the tools of plan mode.
	return ['--permission-mode', mode, '--permission-prompt-tool', 'stdio'];
}

/** What the user's own sessions ask for. A shot does not read their settings, so it must be told. */
export function chosenModel(access: ProviderSettings, policy: Policy): string {
	const variable = withPolicy(access, policy).env.ANTHROPIC_MODEL ?? currentEnv().ANTHROPIC_MODEL;
	return variable || text.parse(policy.model) || access.model || ownModel;
}

const writingTools = new Set(['Write', 'Edit', 'NotebookEdit']);

export function grantsMoreThanReading(task: Task | undefined): boolean {
	return task?.kind === 'answer' && (task.scaffold !== undefined || task.tools.some((rule) => !onlyReads(rule)));
}

/** The effort is left out, since it depends on the model. */
export function armSettings({task, turns, session}: LaunchConfig): JsonObject {
	// A skill's inline commands are commands like any other, and run only where Bash is granted.
	const ofTask = task && {disableSkillShellExecution: task.kind === 'reply' || !task.tools.includes('Bash')};
	const thinking = pickKeys(session?.settings ?? {}, ['alwaysThinkingEnabled']);
	return {...(ofTask ?? guardSettings(turns)), ...refuseMessages, ...thinking};
}

export function armVariables({staging, task, session}: LaunchConfig, base: Variables): Variables {
	return {
		...(session?.canFork && {CLAUDE_CODE_FORK_SUBAGENT: '1'}),
		// A person's session with an MCP server has a tool for its background tasks.
		...(staging.servers && session?.kind === 'interactive' && {CLAUDE_AUTO_BACKGROUND_TASKS: '1'}),
		...(staging.isRepository && gitVariables(base)),
		...(task?.kind === 'answer' && task.env),
		...(!staging.withMemory && {CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1'}),
	};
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

/** An earlier conversation that a process starts from. It holds the listing, so it is good for one staging only. */
export type Resume = {
	readonly kind: 'resume';
	readonly lastUuid: string;
	readonly folder: string;
	readonly prepare: (claude: ClaudeProcess) => Promise<void>;
};

/** The session that a process writes or continues. `folder` holds its files, and is relative to the stage's root. */
export type Conversation = Resume | {readonly kind: 'record'; readonly id: string; readonly folder: string};

export const resumeFile = 'graft.jsonl';

function conversationArguments(root: string, conversation: Conversation | undefined): string[] {
	if (conversation?.kind === 'record') return ['--session-id', conversation.id];
	if (!conversation) return ['--no-session-persistence'];
	// Unless it is told where the file ends, Claude Code invents a reply to a last message that has none.
	const file = posix.join(root, conversation.folder, resumeFile);
	return ['--no-session-persistence', '--resume', file, '--resume-session-at', conversation.lastUuid];
}

export type LaunchConfig = Pick<RunConfig, 'staging' | 'model' | 'turns' | 'task' | 'session' | 'providerConfig'>;

/** `settings` is JSON, or the path of a file when it may hold a secret. */
export function claudeArguments(
	{staging, model, turns, task, session}: LaunchConfig,
	root: string,
	settings: string,
	conversation?: Conversation,
): string[] {
	return [
		...streamFlags,
		...'--include-hook-events --include-partial-messages --setting-sources project'.split(' '),
		...conversationArguments(root, conversation),
		...sessionFlags(session),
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
