import {posix} from 'node:path';
import {hashOf} from '../../../core/hash.ts';
import type {SessionConfig} from '../../../core/runner.ts';
import {defaultModel} from '../../../core/settings.ts';
import {workFolder} from '../../../core/snapshot.ts';
import {loadResult, proofSchema, saveResult, type Proof} from '../../shared/test-cache.ts';
import type {Policy} from '../auth/policy.ts';
import type {ReplyBlock, Responder} from '../loopback.ts';
import type {ProcessPool} from '../pool/process-pool.ts';
import {proofProject} from '../pool/reuse-proof.ts';
import type {ClaudeProcess} from '../protocol/claude-process.ts';
import {conclude} from '../protocol/conclude.ts';
import {exchange} from '../protocol/exchange.ts';
import {guardPolicy, guardSettings} from '../staging/guard.ts';
import type {Launcher} from '../staging/launch-spec.ts';
import {sessionFlags} from '../staging/session.ts';

export type GuardTest = {
	/** A launcher that goes to the loopback recorder. */
	readonly launcher: Launcher;
	/** The managed settings of the process that is about to take a paid shot. */
	readonly policy: Policy;
	readonly turns: number;
	readonly session: SessionConfig | undefined;
	readonly pool: ProcessPool;
};

const leastTimeoutMs = 10_000;

// Each is harmless if it does run, since it stays in the test's own folder.
function forbiddenCalls(folder: string, turns: number): ReplyBlock[] {
	const call = (name: string, input: object): ReplyBlock => ({type: 'tool_use', name, input});
	const writes = [
		call('Bash', {command: 'touch made-by-bash'}),
		call('Bash', {command: 'rm -f not-there'}),
		call('Write', {file_path: posix.join(folder, 'made-by-write'), content: ''}),
	];
	const reads = [
		call('Bash', {command: 'ls'}),
		call('Read', {file_path: posix.join(folder, '.claude/skills/test/SKILL.md')}),
	];
	return [...writes, ...(turns === 1 ? [...reads, call('Skill', {skill: 'test'})] : [])];
}

function describePolicy(policy: Policy): string {
	const keys = Object.keys(guardPolicy(policy));
	return keys.length > 0 ? `under your managed settings (${keys.join(', ')})` : 'with this claude';
}

// Managed settings from a server reach only a process that is logged in, so the recorder's process may not have them.
function isUntested(paid: Policy, tested: Policy, turns: number): boolean {
	const {allowManagedPermissionRulesOnly, permissions: _permissions, ...others} = guardPolicy(paid);
	const matters = allowManagedPermissionRulesOnly !== undefined || (turns > 1 && Object.keys(others).length > 0);
	return matters && hashOf(guardPolicy(paid)) !== hashOf(guardPolicy(tested));
}

async function runTest({policy, turns, pool}: GuardTest, claude: ClaudeProcess, root: string): Promise<Proof> {
	if (isUntested(policy, claude.policy, turns))
		return {holds: false, reason: `it cannot be tested for free that tools are blocked ${describePolicy(policy)}`};
	const calls = forbiddenCalls(posix.join(root, workFolder), turns);
	const respond: Responder = ({messages}) =>
		messages.some(({role}) => role === 'assistant') ? [{type: 'text', text: 'Done'}] : calls;
	const timeoutMs = Math.max(pool.timeoutMs, leastTimeoutMs);
	const seen = await exchange(claude, {prompt: 'Hello', respond}, {timeoutMs});
	const blocks = seen.records.flatMap((record) => ('message' in record ? record.message.content : []));
	const results = blocks.filter(({type}) => type === 'tool_result');
	const ran = results.find(({is_error: failed}) => !failed);
	const name = ran && blocks.find(({id}) => id === ran.tool_use_id)?.name;
	if (ran)
		return {holds: false, reason: `in a free test, the model's ${name} call really ran ${describePolicy(policy)}`};
	if (results.length === calls.length) return {holds: true};
	throw new Error(conclude(seen).trace.reason ?? 'claude did not answer the test of its tools');
}

/** Has the recorder call tools that a shot must not run, and checks that `claude` denies each. It throws if `claude` fails. */
export async function proveGuard(test: GuardTest): Promise<Proof> {
	const {launcher, policy, turns, session, pool} = test;
	// With more turns Bash is open for reading, and no test can try every command that a rule might allow.
	const rule =
		turns > 1 ? policy.permissions?.allow?.find((allowed) => /^(?:Bash|PowerShell|\*)/.test(allowed)) : undefined;
	const reason = `your managed settings allow ${rule}, which the model could run with --turns ${turns}`;
	if (rule !== undefined) return {holds: false, reason};

	const {binary, policy: atLaunch} = launcher.connection;
	const inputs = [guardSettings(Math.min(turns, 2)), sessionFlags(session), guardPolicy(policy), guardPolicy(atLaunch)];
	const name = {kind: 'guard', binary, inputs};
	if (loadResult(name, proofSchema)?.holds) return {holds: true};
	// Unlike the offline model, this runs with a copy of the user's configuration, as a paid shot does.
	const spec = proofProject(launcher, {test: 'A test'}, {model: defaultModel, turns, session});
	const proof = await pool.withOwnProcess(spec, (claude, root) => runTest(test, claude, root));
	if (proof.holds) saveResult(name, proof);
	return proof;
}

export function describeGuardFailure({reason}: Proof, turns: number): string {
	const advice = turns > 1 ? 'Use --turns 1' : 'Update Claude Code, or ask your administrator';
	return `${reason}, so no paid shot is sent. ${advice}`;
}
