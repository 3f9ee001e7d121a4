import path, {type PlatformPath} from 'node:path';
import {quoteForShell} from '../../../core/text.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import type {Policy} from '../auth/policy.ts';

const readingTools = ['Read', 'Bash', 'Glob', 'Grep', 'ToolSearch'];
const onlyReads = 'Only reads are allowed here.';

/** Without it, a message from one of the user's own sessions makes a waiting process send a paid request. */
export const refuseMessages = {crossSessionInbound: 'refuse'};

/** Claude Code loads the CLAUDE.md of every folder above its own. On Windows, the user's home is above the copy. */
export function withoutMemoryAbove(folder: string, paths: PlatformPath = path): JsonObject {
	const above = [folder];
	for (const one of above) if (paths.dirname(one) !== one) above.push(paths.dirname(one));
	const escaped = above.map((one) =>
		one
			.split(paths.sep)
			.join('/')
			.replace(/\/$/, '')
			.replaceAll(/[()[\]{}*?]/g, '?'),
	);
	return {claudeMdExcludes: escaped.flatMap((one) => [`${one}/*.md`, `${one}/.claude/**`])};
}

function deny(reason: string): JsonObject {
	return {
		hookSpecificOutput: {hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason},
	};
}

const stopAtSkill = {continue: false, ...deny('The call was counted.')};

function before(matcher: string, command: string): JsonObject {
	return {matcher, hooks: [{type: 'command', command}]};
}

/**
 * The model sees its normal tools either way. With one turn none of them runs. With more, Claude Code's own rules let
 * through only reads inside the working folder, and the first Skill call ends the shot without loading the skill.
 */
export function guardSettings(turns: number): JsonObject {
	if (turns === 1) return {permissions: {ask: ['*']}, disableSkillShellExecution: true};
	const PreToolUse = [
		before('Skill', `echo ${quoteForShell(JSON.stringify(stopAtSkill))}`),
		before(`^(?!(?:${readingTools.join('|')}|Skill)$)`, `echo "${onlyReads}" >&2; exit 2`),
	];
	const ask = ['Agent', 'Edit', 'Monitor', 'NotebookEdit', 'Skill', 'WebFetch', 'WebSearch', 'Workflow', 'Write'];
	return {permissions: {ask}, hooks: {PreToolUse}, disableAllHooks: false, disableSkillShellExecution: true};
}

/** The managed settings that can switch off `guardSettings`, or allow a tool in spite of them. */
export function guardPolicy(policy: Policy): JsonObject {
	const keys =
		'allowManagedPermissionRulesOnly allowManagedHooksOnly disableAllHooks strictPluginOnlyCustomization permissions hooks sandbox';
	return Object.fromEntries(keys.split(' ').flatMap((key) => (policy[key] ? [[key, policy[key]]] : [])));
}

/** Answers Claude Code before each tool call. */
export type ToolGate = (tool: string) => JsonObject;

/** The same rules as a hook of the program that drives `claude`, which a policy on rules and hooks leaves in force. */
export function toolGate(turns: number, policy: Policy): ToolGate | undefined {
	if (Object.keys(guardPolicy(policy)).length === 0) return undefined;
	return (tool) => {
		if (turns === 1) return deny('No tool runs in a one-turn shot.');
		if (tool === 'Skill') return stopAtSkill;
		return readingTools.includes(tool) ? {} : deny(onlyReads);
	};
}
