import {offlineModel} from '../../../core/arm.ts';
import {mentionsFile} from '../../../core/case.ts';
import {hashOf} from '../../../core/hash.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {Staging} from '../../../core/staging.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import {generatedFile, plainStaging} from '../../shared/staged-files.ts';
import type {Proof} from '../../shared/test-cache.ts';
import type {Launcher, LaunchSpec} from '../launcher.ts';
import {callOf, say, type ReplyBlock, type Responder} from '../loopback.ts';
import {ClaudeProcess, RequestRefused} from '../protocol/claude-process.ts';
import type {Exchange} from '../protocol/conclude.ts';
import {exchange} from '../protocol/exchange.ts';
import {sessionOf, type LaunchConfig} from '../staging/arguments.ts';
import {requestKey} from '../verify/request-summary.ts';

export function hasSessionStart({hooks}: Staging): boolean {
	return hooks.some(({event}) => event === 'SessionStart');
}

/** Why an arm's processes cannot be used twice, if they cannot. */
export function barToReuse(staging: Staging): string | undefined {
	if (hasSessionStart(staging)) return 'a SessionStart hook runs once per process';
	return staging.stateless ? undefined : 'a hook may keep state for a conversation';
}

/**
 * Whether a reset undoes all that this shot did. A file that was mentioned or read can leave a `paths:` skill listed,
 * and after an API error the process may have fallen back to another way of asking.
 */
export function leftNoTrace({result, steps, records, ended, request}: Exchange, prompt: string): boolean {
	const unsound = request && (!('traits' in request) || request.fellBack || request.problem !== undefined);
	const troubled = records.some(
		(record) => record.type === 'api_retry' || (record.type === 'assistant' && record.error !== undefined),
	);
	return (
		result !== undefined &&
		result.num_turns > 0 &&
		!troubled &&
		!unsound &&
		ended?.failure?.kind !== 'broken' &&
		!mentionsFile(prompt) &&
		!steps.some(({kind}) => kind === 'tool')
	);
}

/** A project of our own for the free tests, with one skill for each description. */
export function proofProject(
	launcher: Launcher,
	descriptions: Record<string, string>,
	config: Pick<LaunchConfig, 'model' | 'turns' | 'session'>,
): LaunchSpec {
	const files = Object.entries(descriptions).map(([name, description]) =>
		generatedFile(`${workFolder}/.claude/skills/${name}/SKILL.md`, `---\ndescription: ${description}\n---\n`),
	);
	const staging = plainStaging(hashOf(descriptions), files);
	return launcher.specOf({...config, staging, providerConfig: launcher.connection.access}, 'hooks');
}

const limits = {timeoutMs: 30_000, decideAfterMs: 30_000};
// Raise this when the test changes, so that earlier results are not trusted.
export const reuseTestVersion = 3;
const skillCall = [callOf('Skill', {skill: 'changed'})];

// Takes one shot and resets the process. Without an `answer`, the shot is cancelled once its request has arrived.
async function shoot(claude: ClaudeProcess, {root}: Workspace, answer?: readonly ReplyBlock[]): Promise<string> {
	const controller = new AbortController();
	let key: string | undefined;
	const respond: Responder = (request) => {
		key = requestKey(request, root);
		return answer ?? new Promise(() => controller.abort());
	};
	await exchange(claude, {prompt: 'A prompt', signal: controller.signal, respond}, limits);
	await claude.rewind();
	if (key === undefined) throw new Error('claude sent no request');
	return key;
}

/**
 * The reset is undocumented, so each `claude` is tried once, for free, against the recorder. After a Skill call, an
 * interrupt, an answer and a change of skills, each request must equal a new process's.
 */
export async function proveReuse(launcher: Launcher): Promise<Proof> {
	const {binary, policy} = launcher.connection;
	const session = sessionOf({kind: 'interactive', version: binary.version, policy});
	const config = {model: offlineModel, turns: 1, session};
	const before = proofProject(launcher, {changed: 'The old text', removed: 'Soon gone'}, config);
	const after = proofProject(launcher, {changed: 'The new text', added: 'Just made'}, config);
	const fresh = launcher.withProcess(after, (claude, stage) => shoot(claude, stage, skillCall));
	const used = launcher.withProcess(before, async (claude, stage) => {
		const first = await shoot(claude, stage, skillCall);
		const repeated = [await shoot(claude, stage), await shoot(claude, stage, say('An answer'))];
		await stage.put(after.files);
		await claude.control('reload_skills');
		return {first, repeated, changed: [await shoot(claude, stage, skillCall), await shoot(claude, stage, skillCall)]};
	});
	try {
		const [reference, {first, repeated, changed}] = await Promise.all([fresh, used]);
		const holds = repeated.every((key) => key === first) && changed.every((key) => key === reference);
		return holds ? {holds} : {holds, reason: "after a reset its request differs from a new process's"};
	} catch (error) {
		if (error instanceof RequestRefused) return {holds: false, reason: error.message};
		// A timeout or a kill may be caused by the machine, and is worth another try next time.
		throw error;
	}
}
