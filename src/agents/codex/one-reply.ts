// Codex has no limit on turns, and it starts tools while a reply still streams, so an interrupt can come too late.
// Two hooks stop it from the inside instead. One blocks every tool. For the other, the limit on the context is one
// token: Codex then wants to compact before any second request, and the hook ends the turn there.
import type {Hook} from './inventory.ts';
import type {Table} from './toml.ts';

function printing(output: object): Table[] {
	return [{hooks: [{type: 'command', command: `echo '${JSON.stringify(output)}'`}]}];
}

export const oneReplyConfig: Table = {
	model_auto_compact_token_limit: 1,
	model_auto_compact_token_limit_scope: 'total',
	hooks: {
		PreToolUse: printing({decision: 'block', reason: 'No tool runs in this session.'}),
		PreCompact: printing({continue: false}),
	},
};

/** The features that are turned off here give that limit another meaning. */
export const oneReplyFeatures = {hooks: true, async_compaction: false, token_budget: false, context_management: false};

/** If a hook fails, commands and edits still wait for an approval, which is never given. */
export const oneReplyThread = {sandbox: 'read-only', approvalPolicy: 'untrusted', approvalsReviewer: 'user'} as const;

/** The settings of a thread that trust the two hooks, and no other. */
export function trustOwnHooks(hooks: readonly Hook[]): Table {
	const own = hooks.filter(({source, enabled}) => source === 'user' && enabled);
	if (!['preToolUse', 'preCompact'].every((event) => own.some(({eventName}) => eventName === event)))
		throw new Error(
			'it did not load the hooks that keep tools from running. A managed requirements.toml may forbid them',
		);
	return {hooks: {state: Object.fromEntries(own.map(({key, currentHash}) => [key, {trusted_hash: currentHash}]))}};
}
