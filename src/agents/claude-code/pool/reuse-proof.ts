import {offlineModel} from '../../../core/arm.ts';
import {hashOf} from '../../../core/hash.ts';
import {workFolder} from '../../../core/snapshot.ts';
import {generatedFile, plainStaging} from '../../shared/staged-files.ts';
import type {Proof} from '../../shared/test-cache.ts';
import type {ReplyBlock, Responder} from '../loopback.ts';
import {ClaudeProcess, RequestRefused} from '../protocol/claude-process.ts';
import {exchange} from '../protocol/exchange.ts';
import type {LaunchConfig} from '../staging/arguments.ts';
import {launchSpecOf, type Launcher} from '../staging/launch-spec.ts';
import {sessionOf} from '../staging/session.ts';
import {requestKey} from '../verify/request-summary.ts';
import type {LaunchSpec, WorkerPool} from './worker-pool.ts';

/** A project of our own for the free tests, with one skill for each description. */
export function proofProject(
	launcher: Launcher,
	descriptions: Record<string, string>,
	config: Omit<LaunchConfig, 'staging'>,
): LaunchSpec {
	const files = Object.entries(descriptions).map(([name, description]) =>
		generatedFile(`${workFolder}/.claude/skills/${name}/SKILL.md`, `---\ndescription: ${description}\n---\n`),
	);
	return launchSpecOf({staging: plainStaging(hashOf(descriptions), files), ...config}, launcher);
}

const limits = {timeoutMs: 30_000, decideAfterMs: 30_000};
// Raise this when the test changes, so that earlier results are not trusted.
export const reuseTestVersion = 3;

type Taken = {readonly key: string; readonly claude: ClaudeProcess};

// Takes one shot and resets the process. Without an `answer`, the shot is cancelled once its request has arrived.
async function shoot(workers: WorkerPool, spec: LaunchSpec, answer?: ReplyBlock): Promise<Taken> {
	const controller = new AbortController();
	const worker = await workers.acquire(spec, controller.signal);
	if (!worker) throw new Error('timed out: cancelled');
	const {claude} = worker;
	let key: string | undefined;
	const respond: Responder = (request) => {
		key = requestKey(request, workers.root);
		return answer ? [answer] : new Promise(() => controller.abort());
	};
	try {
		await exchange(claude, {prompt: 'A prompt', signal: controller.signal, respond}, limits);
		await claude.rewind(limits.timeoutMs);
		if (key === undefined) throw new Error('claude sent no request');
		return {key, claude};
	} finally {
		workers.release(worker, true);
	}
}

/**
 * The reset is undocumented, so each `claude` is tried once, for free, against the recorder. After a Skill call, an
 * interrupt, an answer and a change of skills, each request must equal a new process's.
 */
export async function proveReuse(used: WorkerPool, fresh: WorkerPool, launcher: Launcher): Promise<Proof> {
	const {binary, policy} = launcher.connection;
	const session = sessionOf({kind: 'interactive', version: binary.version, policy});
	const config = {model: offlineModel, turns: 1, session};
	const before = proofProject(launcher, {changed: 'The old text', removed: 'Soon gone'}, config);
	const after = proofProject(launcher, {changed: 'The new text', added: 'Just made'}, config);
	const call: ReplyBlock = {type: 'tool_use', name: 'Skill', input: {skill: 'changed'}};
	const replay = async (): Promise<Taken[]> => [
		await shoot(used, before, call),
		await shoot(used, before),
		await shoot(used, before, {type: 'text', text: 'An answer'}),
		await shoot(used, after, call),
		await shoot(used, after, call),
	];
	try {
		const [shots, reference] = await Promise.all([replay(), shoot(fresh, after, call)]);
		if (new Set(shots.map(({claude}) => claude)).size > 1) throw new Error('claude ended during the test of its reset');
		const holds = shots.every(({key}, index) => key === (index < 3 ? shots[0] : reference)?.key);
		return holds ? {holds} : {holds, reason: "after a reset its request differs from a new process's"};
	} catch (error) {
		if (error instanceof RequestRefused) return {holds: false, reason: error.message};
		// A timeout or a kill may be caused by the machine, and is worth another try next time.
		throw error;
	}
}
