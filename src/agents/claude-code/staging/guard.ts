import path, {type PlatformPath} from 'node:path';
import type {JsonObject} from '../../../project/files/json-file.ts';
import type {Policy} from '../auth/policy.ts';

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
