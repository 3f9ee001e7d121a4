import {messageOf} from '../../core/problem.ts';
import type {Attempt, RunConfig, ShotRequest} from '../../core/runner.ts';
import type {Task} from '../../core/task.ts';
import {clip, oneLine} from '../../core/text.ts';
import {failed, unsent, type Limits} from '../shared/shot.ts';
import type {Variables} from './auth/environment.ts';
import type {LaunchSpec, ResumeSource, WorkerPool} from './pool/worker-pool.ts';
import type {ClaudeProcess} from './protocol/claude-process.ts';
import {conclude, type Exchange} from './protocol/conclude.ts';
import {grantsMoreThanReading} from './staging/arguments.ts';
import {readWorkspace, runScaffold, transcriptOf} from './staging/working-files.ts';

type Tools = {
	readonly resumeFrom: ResumeSource | undefined;
	readonly node: string;
	readonly env: Variables;
	readonly talk: (claude: ClaudeProcess, limits: Limits) => Promise<Exchange | undefined>;
};

function asFailed(attempt: Attempt, reason: string): Attempt {
	return {...attempt, trace: {...attempt.trace, end: 'failed', reason}};
}

/** Runs a prompt to its final answer, in a folder that nothing else uses. */
export async function takeAnswer(
	workers: WorkerPool,
	spec: LaunchSpec,
	request: ShotRequest,
	task: Extract<Task, {kind: 'answer'}>,
	{resumeFrom, node, env, talk}: Tools,
): Promise<Attempt | undefined> {
	const stage = await workers.open(spec);
	if (!stage) return undefined;
	const unprepared = await runScaffold(stage, task, env);
	if (unprepared !== undefined) return unsent(failed(unprepared));
	const writes = grantsMoreThanReading(task);
	const before = await readWorkspace(stage, node, env);
	const worker = await workers.acquire(spec, request.signal, {resumeFrom});
	if (!worker) return undefined;
	// A tool may work in silence for as long as the case allows.
	const seen = await talk(worker.claude, {timeoutMs: task.timeoutMs, longestMs: task.timeoutMs}).finally(() =>
		workers.release(worker, false),
	);
	if (!seen) return undefined;

	const attempt = conclude(seen, request.config.staging, task);
	if (attempt.trace.end === 'failed') return attempt;
	const [denied] = seen.result?.permission_denials ?? [];
	if (denied && worker.claude.policy.allowManagedPermissionRulesOnly)
		return asFailed(
			attempt,
			`a ${denied.tool_name} call was denied: your managed settings set allowManagedPermissionRulesOnly, so the tools that the case grants are not allowed`,
		);
	try {
		const after = writes ? await readWorkspace(stage, node, env) : before;
		return {...attempt, trace: {...attempt.trace, transcript: transcriptOf(seen, before, after)}};
	} catch (error) {
		return asFailed(attempt, messageOf(error));
	}
}

export function concludeReply(seen: Exchange, {staging}: RunConfig, task: Extract<Task, {kind: 'reply'}>): Attempt {
	const attempt = conclude(seen, staging, task);
	if (attempt.trace.end === 'failed') return attempt;
	const transcript = {...transcriptOf(seen), trace: ''};
	return task.isReadable(transcript.lastMessage)
		? {...attempt, trace: {...attempt.trace, transcript}}
		: asFailed(attempt, `its reply cannot be read: "${clip(oneLine(transcript.lastMessage), 120)}"`);
}
