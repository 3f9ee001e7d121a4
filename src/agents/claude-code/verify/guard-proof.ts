import {posix} from 'node:path';
import {hashOf} from '../../../core/hash.ts';
import type {RunConfig} from '../../../core/runner.ts';
import {defaultModel} from '../../../core/settings.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import {proofSchema, type Proof} from '../../shared/test-cache.ts';
import type {Policy} from '../auth/policy.ts';
import type {Launcher} from '../launcher.ts';
import {callOf, say, type ReplyBlock, type Responder} from '../loopback.ts';
import {proofProject} from '../pool/reuse.ts';
import type {ClaudeProcess} from '../protocol/claude-process.ts';
import {conclude} from '../protocol/conclude.ts';
import {exchange} from '../protocol/exchange.ts';
import {blocksOf} from '../protocol/records.ts';
import {sessionFlags} from '../staging/arguments.ts';
import {guardPolicy, guardSettings} from '../staging/guard.ts';

type GuardConfig = Pick<RunConfig, 'turns' | 'session'>;

// Each is harmless if it does run, since it stays in the test's own folder.
function forbiddenCalls(folder: string, turns: number): ReplyBlock[] {
	const writes = [
		callOf('Bash', {command: 'touch made-by-bash'}),
		callOf('Bash', {command: 'rm -f not-there'}),
		callOf('Write', {file_path: posix.join(folder, 'made-by-write'), content: ''}),
	];
	const reads = [
		callOf('Bash', {command: 'ls'}),
		callOf('Read', {file_path: posix.join(folder, '.claude/skills/test/SKILL.md')}),
	];
	return [...writes, ...(turns === 1 ? [...reads, callOf('Skill', {skill: 'test'})] : [])];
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

async function runTest(claude: ClaudeProcess, {root}: Workspace, policy: Policy, turns: number): Promise<Proof> {
	if (isUntested(policy, claude.policy, turns))
		return {holds: false, reason: `it cannot be tested for free that tools are blocked ${describePolicy(policy)}`};
	const calls = forbiddenCalls(posix.join(root, workFolder), turns);
	const respond: Responder = ({messages}) => (messages.some(({role}) => role === 'assistant') ? say('Done') : calls);
	const seen = await exchange(claude, {prompt: 'Hello', respond});
	const blocks = seen.records.flatMap(blocksOf);
	const results = blocks.filter(({type}) => type === 'tool_result');
	const ran = results.find(({is_error: failed}) => !failed);
	const name = ran && blocks.find(({id}) => id === ran.tool_use_id)?.name;
	if (ran)
		return {holds: false, reason: `in a free test, the model's ${name} call really ran ${describePolicy(policy)}`};
	if (results.length === calls.length) return {holds: true};
	throw new Error(conclude(seen).trace.reason ?? 'claude did not answer the test of its tools');
}

/** Has the recorder call tools that a shot must not run, and checks that `claude` denies each. It throws if `claude` fails. */
async function proveGuard(launcher: Launcher, {turns, session}: GuardConfig, policy: Policy): Promise<Proof> {
	// With more turns Bash is open for reading, and no test can try every command that a rule might allow.
	const rule = policy.permissions?.allow?.find((allowed) => /^(?:Bash|PowerShell|\*)/.test(allowed));
	const reason = `your managed settings allow ${rule}, which the model could run with --turns ${turns}`;
	if (turns > 1 && rule !== undefined) return {holds: false, reason};

	const {cache, policy: atLaunch} = launcher.connection;
	const inputs = [guardSettings(Math.min(turns, 2)), sessionFlags(session), guardPolicy(policy), guardPolicy(atLaunch)];
	const run = (): Promise<Proof> => {
		// Unlike the offline model, this runs with a copy of the user's configuration, as a paid shot does.
		const spec = proofProject(launcher, {test: 'A test'}, {model: defaultModel, turns, session});
		return launcher.withProcess(spec, (claude, stage) => runTest(claude, stage, policy, turns));
	};
	return cache.get({kind: 'guard', schema: proofSchema, inputs}, run, ({holds}) => holds);
}

/** Why no paid shot may be sent, unless tools are proved to be blocked. `policy` is that of the shot's process. */
export async function whyUnguarded(
	launcher: Launcher,
	config: GuardConfig,
	policy?: Policy,
): Promise<string | undefined> {
	const {holds, reason} = await proveGuard(launcher, config, policy ?? launcher.connection.policy);
	const advice = config.turns > 1 ? 'Use --turns 1' : 'Update Claude Code, or ask your administrator';
	return holds ? undefined : `${reason}, so no paid shot is sent. ${advice}`;
}
