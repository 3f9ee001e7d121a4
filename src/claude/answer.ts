import {messageOf} from '../core/problem.ts';
import type {Attempt, Setup, ShotRequest} from '../core/runner.ts';
import {failedTrace} from '../core/shot.ts';
import type {Task} from '../core/task.ts';
import {clip, oneLine} from '../core/text.ts';
import {conclude, type Exchange} from './conclude.ts';
import type {Variables} from './environment.ts';
import type {Limits} from './exchange.ts';
import type {Lane, Layout} from './lane.ts';
import type {Session} from './session.ts';
import {grantsMoreThanReading} from './task-flags.ts';
import {transcriptOf} from './transcript.ts';
import {readWorkspace, runScaffold} from './workspace.ts';

type Tools = {
	readonly node: string;
	readonly env: Variables;
	readonly talk: (session: Session, limits: Limits) => Promise<Exchange | undefined>;
};

function failed(attempt: Attempt, reason: string): Attempt {
	return {...attempt, trace: {...attempt.trace, end: 'failed', reason}};
}

/** Runs a prompt to its final answer, in a folder that nothing else uses. */
export async function takeAnswer(
	lane: Lane,
	layout: Layout,
	request: ShotRequest,
	task: Extract<Task, {kind: 'answer'}>,
	{node, env, talk}: Tools,
): Promise<Attempt | undefined> {
	const stage = await lane.open(layout);
	if (!stage) return undefined;
	const unprepared = await runScaffold(stage, task, env);
	if (unprepared !== undefined) return {trace: failedTrace(unprepared), billable: false};
	const writes = grantsMoreThanReading(task);
	const before = await readWorkspace(stage, node, env);
	const worker = await lane.acquire(layout, request.signal);
	if (!worker) return undefined;
	// A tool may work in silence for as long as the case allows.
	const seen = await talk(worker.session, {timeoutMs: task.timeoutMs, longestMs: task.timeoutMs}).finally(() =>
		lane.release(worker, false),
	);
	if (!seen) return undefined;

	const attempt = conclude(seen, request.setup.staging, task);
	if (attempt.trace.end === 'failed') return attempt;
	const [denied] = seen.result?.permission_denials ?? [];
	if (denied && worker.session.policy.allowManagedPermissionRulesOnly)
		return failed(
			attempt,
			`a ${denied.tool_name} call was denied: your managed settings set allowManagedPermissionRulesOnly, so the tools that the case grants are not allowed`,
		);
	try {
		const after = writes ? await readWorkspace(stage, node, env) : before;
		return {...attempt, trace: {...attempt.trace, transcript: transcriptOf(seen, before, after)}};
	} catch (error) {
		return failed(attempt, messageOf(error));
	}
}

export function concludeReply(seen: Exchange, {staging}: Setup, task: Extract<Task, {kind: 'reply'}>): Attempt {
	const attempt = conclude(seen, staging, task);
	if (attempt.trace.end === 'failed') return attempt;
	const transcript = {...transcriptOf(seen), trace: ''};
	return task.isReadable(transcript.lastMessage)
		? {...attempt, trace: {...attempt.trace, transcript}}
		: failed(attempt, `its reply cannot be read: "${clip(oneLine(transcript.lastMessage), 120)}"`);
}
