import path, {resolve, type PlatformPath} from 'node:path';
import {isDecided, type Expectation} from '../../../core/case.ts';
import {indexNames} from '../../../core/names.ts';
import {questionTool} from '../../../core/shot.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {Staging} from '../../../core/staging.ts';
import {isInside} from '../../../platform/folders.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';
import type {Policy} from '../auth/policy.ts';
import type {ToolCall} from '../protocol/records.ts';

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

/** The model sees its normal tools either way. These rules stop them too, should `ToolGate` not be asked. */
export function guardSettings(turns: number): JsonObject {
	if (turns === 1) return {permissions: {ask: ['*']}, disableSkillShellExecution: true};
	const ask = ['Edit', 'Monitor', 'NotebookEdit', 'WebFetch', 'WebSearch', 'Workflow', 'Write', 'mcp__*'];
	return {permissions: {ask}, useAutoModeDuringPlan: false, disableSkillShellExecution: true};
}

/** The managed settings that can switch off `guardSettings`, or allow a tool in spite of them. */
export function guardPolicy(policy: Policy): JsonObject {
	const keys =
		'allowManagedPermissionRulesOnly allowManagedHooksOnly disableAllHooks strictPluginOnlyCustomization permissions hooks sandbox';
	return Object.fromEntries(keys.split(' ').flatMap((key) => (policy[key] ? [[key, policy[key]]] : [])));
}

const fileReaders = ['Read', 'Glob', 'Grep'];
// These change only the conversation.
const harmless = ['Agent', 'Task', 'EnterPlanMode', 'ToolSearch', 'SubagentHandback'];
// In these modes, and without an allow rule, Claude Code runs only the commands that it knows to be read-only.
const strictModes = ['default', 'dontAsk', 'plan'];
const grantingKey = /allowed.?tools|^\s*["']?hooks["']?\s*:/im;

function decide(permissionDecision: 'allow' | 'deny', permissionDecisionReason: string): JsonObject {
	return {hookSpecificOutput: {hookEventName: 'PreToolUse', permissionDecision, permissionDecisionReason}};
}

const allow = decide('allow', 'It changes nothing.');
const stop = {continue: false, ...decide('deny', 'The call was counted.')};

/**
 * Answers Claude Code before each tool call of one process. It is a hook of the program that drives `claude`, which a
 * policy on rules and hooks leaves in force. With one turn nothing runs. With more, skills and subagents load, and files
 * inside the copy can be read.
 */
export class ToolGate {
	/** More turns would not change the outcome, or would need the user. */
	isOver = false;
	private goal: Expectation | undefined;
	private readonly loaded: string[] = [];
	/** Something that has loaded may let Claude Code run any command. */
	private mayGrant = false;

	constructor(
		private readonly turns: number,
		private readonly staging: Pick<Staging, 'skills' | 'files'>,
		private readonly root: string,
	) {}

	/** No reset undoes that. */
	get hasLoaded(): boolean {
		return this.loaded.length > 0;
	}

	/** Call before each prompt.  */
	begin(goal: Expectation | undefined): void {
		[this.goal, this.isOver] = [goal, false];
	}

	/** In auto mode a model would approve commands that write, so that mode must be left before any tool runs. */
	needsDefaultMode(call: ToolCall): boolean {
		const {permission_mode: mode, agent_id: agent} = call;
		return this.turns > 1 && mode === 'auto' && agent === undefined && !this.wouldEnd(call);
	}

	answer(call: ToolCall): JsonObject {
		const {tool_name: tool, tool_input: input, permission_mode: mode} = call;
		if (this.turns === 1) return decide('deny', 'No tool runs in a one-turn shot.');
		this.isOver = this.wouldEnd(call);
		if (this.isOver) return stop;
		if (tool === 'Skill') this.load(this.nameOf(input.skill));
		this.mayGrant ||= call.agent_id !== undefined && this.grants((path) => /\/agents\/.*\.md$/.test(path));
		if (tool === 'Skill' || harmless.includes(tool)) return allow;
		if (tool === 'Bash' && strictModes.includes(mode) && !this.mayGrant) return {};
		if (fileReaders.includes(tool) && this.isStaged(input.file_path ?? input.path ?? '.')) {
			// A plugin's files are outside the working folder, where Claude Code would ask.
			return this.isStaged(input.file_path ?? input.path ?? '.', 'plugins') ? allow : {};
		}
		return decide('deny', 'Only reads are allowed here. Use Read for a file.');
	}

	private nameOf(written = ''): string {
		const [name, ...others] = indexNames(this.staging.skills)(written.trim().replace(/^\//, ''));
		return name !== undefined && others.length === 0 ? name : written;
	}

	private wouldEnd({tool_name: tool, tool_input: {skill}}: ToolCall): boolean {
		if (this.isOver || tool === questionTool) return true;
		return tool === 'Skill' && this.goal !== undefined && isDecided(this.goal, [...this.loaded, this.nameOf(skill)]);
	}

	private load(name: string): void {
		const own = this.staging.skills.find((skill) => skill.name === name);
		this.loaded.push(name);
		// Built-in skills allow commands too.
		this.mayGrant ||= !own || this.grants((path) => path === own.staged);
	}

	private grants(isLoaded: (path: string) => boolean): boolean {
		return this.staging.files.some((file) => isLoaded(file.path) && grantingKey.test(file.read().toString()));
	}

	private isStaged(path: string, only?: string): boolean {
		const folders = only ? [only] : [workFolder, 'plugins', '.claude'];
		const absolute = resolve(this.root, workFolder, path);
		return !path.startsWith('~') && folders.some((folder) => isInside(absolute, resolve(this.root, folder)));
	}
}
