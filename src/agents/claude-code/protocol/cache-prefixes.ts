import {offlineModel} from '../../../core/arm.ts';
import {hashOf} from '../../../core/hash.ts';
import type {CachePrefixes, RunConfig} from '../../../core/runner.ts';
import type {Variables} from '../auth/environment.ts';

// In characters. No model caches fewer than about a thousand tokens.
const shortestCached = 4000;

/**
 * Claude Code marks the end of its system prompt and the end of the request. The listing, CLAUDE.md and a hook's text
 * lie between the two, after the prompt or (for Haiku 4.5) before it, so only shots of one prompt share them.
 *
 * The system prompt names the working folder. `oneFolder` says that every pool has the same, as under bubblewrap.
 */
export function cachePrefixesOf(config: RunConfig, env: Variables, oneFolder: boolean): CachePrefixes | undefined {
	const {model, task, staging, poolKey} = config;
	if (model === offlineModel || /^(?:1|true|yes|on)$/i.test(env.DISABLE_PROMPT_CACHING ?? '')) return undefined;
	// A judge or a writer has no tools, and only our instruction for a system prompt.
	if (task?.kind === 'reply')
		return {request: hashOf(model, task.instruction), shortestPrompt: shortestCached - task.instruction.length};
	// Each answer runs in a pool of its own.
	if (task && !oneFolder) return undefined;
	const system = hashOf(model, oneFolder ? '' : poolKey, task?.tools, task?.appendSystemPrompt);
	return {system, request: hashOf(system, staging.id)};
}
