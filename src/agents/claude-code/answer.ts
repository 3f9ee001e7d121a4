import {posix} from 'node:path';
import {messageOf} from '../../core/problem.ts';
import type {Attempt, RunConfig, ShotRequest} from '../../core/runner.ts';
import type {Transcript} from '../../core/shot.ts';
import type {Task} from '../../core/task.ts';
import {clip, oneLine} from '../../core/text.ts';
import {runIn, type Workspace} from '../../sandbox/sandbox.ts';
import {failed, unsent} from '../shared/shot.ts';
import type {LaunchSpec} from './launcher.ts';
import type {ProcessTarget, Talk} from './pool/process-pool.ts';
import {conclude, type Exchange} from './protocol/conclude.ts';
import {blocksOf, parentOf} from './protocol/records.ts';
import {grantsMoreThanReading} from './staging/arguments.ts';

type Files = Readonly<Record<string, string>>;

const longestTrace = 1_000_000;

/** The main model's messages and calls. `before` and `after` are the working folder's files around the run. */
function transcriptOf({records, result}: Exchange, before: Files = {}, after: Files = {}): Transcript {
	const messages = records.filter((record) => record.type === 'assistant' || record.type === 'user');
	const blocks = messages.filter((record) => record.type === 'assistant' && !parentOf(record)).flatMap(blocksOf);
	const lines = messages.map(({type, message: {model, content}}) => JSON.stringify({type, message: {model, content}}));
	return {
		// A run that ends at its turn limit has no result text.
		lastMessage: result?.result || (blocks.findLast(({type}) => type === 'text')?.text ?? ''),
		calls: blocks
			.filter(({type}) => type === 'tool_use')
			.map(({name = '', input}) => ({name, input: JSON.stringify(input ?? {})})),
		trace: clip(lines.join('\n'), longestTrace),
		files: {...after},
		created: Object.keys(after).filter((path) => !Object.hasOwn(before, path)),
	};
}

const listMs = 60_000;
// It runs in the sandbox, which may be another machine. Links are not followed, and a large file is listed without its text.
const listFiles = `
const {readdirSync, readFileSync, statSync} = require('node:fs');
let room = 4e6;
const visit = (folder) => {
	for (const entry of readdirSync(folder || '.', {withFileTypes: true})) {
		const path = folder + entry.name;
		if (entry.isDirectory() && !/^(\\.claude|\\.git|node_modules)$/.test(entry.name)) visit(path + '/');
		if (!entry.isFile()) continue;
		const {size} = statSync(path);
		const bytes = size <= 1e6 && (room -= size) > 0 ? readFileSync(path) : Buffer.alloc(0);
		console.log(JSON.stringify([path, bytes.includes(0) ? '' : bytes.toString()]));
	}
};
visit('');`;

async function readWorkspace(stage: Workspace, {machine: {node, env}}: LaunchSpec): Promise<Files> {
	const {ok, how, stdout, stderr} = await runIn(stage, {program: node, args: ['-e', listFiles], env}, listMs);
	if (!ok) throw new Error(`the working folder could not be read: the listing ${how}: ${clip(oneLine(stderr), 200)}`);
	const lines = stdout.split('\n').filter(Boolean);
	return Object.fromEntries(lines.map((line) => JSON.parse(line) as [string, string]));
}

function asFailed(attempt: Attempt, reason: string): Attempt {
	return {...attempt, trace: {...attempt.trace, end: 'failed', reason}};
}

/** Runs a prompt to its final answer, in a folder that nothing else uses. */
export async function takeAnswer(
	{workers, spec, resumeFrom}: ProcessTarget,
	request: ShotRequest,
	task: Extract<Task, {kind: 'answer'}>,
	talk: Talk,
): Promise<Attempt> {
	const stage = await workers.withSpec(spec, (staged) => staged);
	if (task.scaffold !== undefined) {
		// The script gets no credential.
		const env = {...spec.machine.env, ...task.env};
		const script = {program: 'bash', args: [posix.join(stage.root, task.scaffold)], env, hidesProject: true};
		const {ok, how, stderr} = await runIn(stage, script, task.timeoutMs);
		if (!ok) return unsent(failed(`the scaffold script ${how}: ${clip(oneLine(stderr), 300)}`));
	}
	const before = await readWorkspace(stage, spec);
	const worker = await workers.acquire(spec, request.signal, {resumeFrom});
	// A tool may work in silence for as long as the case allows.
	const limits = {timeoutMs: task.timeoutMs, longestMs: task.timeoutMs};
	const seen = await talk(worker.claude, limits).finally(() => workers.release(worker, false));

	const attempt = conclude(seen, request.config.staging, task);
	if (attempt.trace.end === 'failed') return attempt;
	const [denied] = seen.result?.permission_denials ?? [];
	if (denied && worker.claude.policy.allowManagedPermissionRulesOnly)
		return asFailed(
			attempt,
			`a ${denied.tool_name} call was denied: your managed settings set allowManagedPermissionRulesOnly, so the tools that the case grants are not allowed`,
		);
	try {
		const after = grantsMoreThanReading(task) ? await readWorkspace(stage, spec) : before;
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
