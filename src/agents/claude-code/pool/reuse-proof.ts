import {offlineModel} from '../../../core/arm.ts';
import {hashOf} from '../../../core/hash.ts';
import {messageOf} from '../../../core/problem.ts';
import type {RunConfig} from '../../../core/runner.ts';
import {workFolder} from '../../../core/snapshot.ts';
import type {ReuseResult} from '../../shared/reuse-proof.ts';
import {generatedFile, plainStaging} from '../../shared/staged-files.ts';
import type {Proof} from '../../shared/test-cache.ts';
import type {Responder} from '../loopback.ts';
import {RequestRefused} from '../protocol/claude-process.ts';
import {exchange} from '../protocol/exchange.ts';
import {launchSpecOf, type Launcher} from '../staging/launch-spec.ts';
import {sessionOf} from '../staging/session.ts';
import {requestKey} from '../verify/request-summary.ts';
import type {LaunchSpec, WorkerPool} from './worker-pool.ts';

/** A project of our own for the free tests, with one skill for each description. */
export function proofProject(
	launcher: Launcher,
	descriptions: Readonly<Record<string, string>>,
	config: Pick<RunConfig, 'model' | 'turns' | 'session'> = {
		model: offlineModel,
		turns: 1,
		session: sessionOf({kind: 'interactive', version: launcher.version, policy: launcher.policy}),
	},
): LaunchSpec {
	const files = Object.entries(descriptions).map(([name, description]) =>
		generatedFile(`${workFolder}/.claude/skills/${name}/SKILL.md`, `---\ndescription: ${description}\n---\n`),
	);
	return launchSpecOf({staging: plainStaging(hashOf(descriptions), files), ...config}, launcher);
}

const limits = {timeoutMs: 30_000, decideAfterMs: 30_000};
// Raise this when the test changes, so that earlier results are not trusted.
export const reuseTestVersion = 3;

// Takes one shot and resets the process. `respond` may cancel the shot in place of answering.
async function shoot(
	workers: WorkerPool,
	spec: LaunchSpec,
	respond: (cancel: () => void) => ReturnType<Responder>,
): Promise<{key: string; process: object}> {
	const controller = new AbortController();
	const worker = await workers.acquire(spec, controller.signal);
	if (!worker?.claude.route) throw new Error('timed out: cancelled');
	let key: string | undefined;
	worker.claude.route.respond = (request) => {
		key = requestKey(request, workers.root);
		return respond(() => controller.abort());
	};
	try {
		await exchange(worker.claude, {prompt: 'A prompt', signal: controller.signal}, limits);
		await worker.claude.rewind(limits.timeoutMs);
		if (key === undefined) throw new Error('claude sent no request');
		return {key, process: worker.claude};
	} finally {
		workers.release(worker, true);
	}
}

async function compare(used: WorkerPool, fresh: WorkerPool, launcher: Launcher): Promise<Proof> {
	const before = proofProject(launcher, {changed: 'The old text', removed: 'Soon gone'});
	const after = proofProject(launcher, {changed: 'The new text', added: 'Just made'});
	const call: Parameters<typeof shoot>[2] = () => [{type: 'tool_use', name: 'Skill', input: {skill: 'changed'}}];
	const replay = async (): Promise<Awaited<ReturnType<typeof shoot>>[]> => [
		await shoot(used, before, call),
		await shoot(used, before, (cancel) => new Promise(() => cancel())),
		await shoot(used, before, () => [{type: 'text', text: 'An answer'}]),
		await shoot(used, after, call),
		await shoot(used, after, call),
	];
	const [shots, reference] = await Promise.all([replay(), shoot(fresh, after, call)]);
	if (new Set(shots.map(({process}) => process)).size > 1) throw new Error('claude ended during the test of its reset');
	return shots.every(({key}, index) => key === (index < 3 ? shots[0] : reference)?.key)
		? {holds: true}
		: {holds: false, reason: "after a reset its request differs from a new process's"};
}

/**
 * The reset is undocumented, so each `claude` is tried once, for free, against the recorder. After a Skill call, an
 * interrupt, an answer and a change of skills, each request must equal a new process's.
 */
export function proveReuse(used: WorkerPool, fresh: WorkerPool, launcher: Launcher): Promise<ReuseResult> {
	return compare(used, fresh, launcher).then(
		(proof) => ({...proof, isFinal: true}),
		// A timeout or a kill may be caused by the machine, and is worth another try next time.
		(error: unknown) => ({holds: false, reason: messageOf(error), isFinal: error instanceof RequestRefused}),
	);
}
