import {posix} from 'node:path';
import type {Transcript} from '../../../core/shot.ts';
import type {Task} from '../../../core/task.ts';
import {clip, oneLine} from '../../../core/text.ts';
import {runIn, type Workspace} from '../../../sandbox/sandbox.ts';
import type {Variables} from '../auth/environment.ts';
import type {Exchange} from '../protocol/conclude.ts';

type Files = Readonly<Record<string, string>>;

const longestTrace = 1_000_000;

/** The main model's messages and calls. `before` and `after` are the working folder's files around the run. */
export function transcriptOf({records, result}: Exchange, before: Files = {}, after: Files = {}): Transcript {
	const messages = records.filter((record) => record.type === 'assistant' || record.type === 'user');
	const blocks = messages.flatMap((record) =>
		record.type === 'assistant' && !record.parent_tool_use_id ? record.message.content : [],
	);
	return {
		// A run that ends at its turn limit has no result text.
		lastMessage: result?.result || (blocks.findLast(({type}) => type === 'text')?.text ?? ''),
		calls: blocks
			.filter(({type}) => type === 'tool_use')
			.map(({name = '', input}) => ({name, input: JSON.stringify(input ?? {})})),
		trace: clip(
			messages
				.map(({type, message}) => JSON.stringify({type, message: {model: message.model, content: message.content}}))
				.join('\n'),
			longestTrace,
		),
		files: {...after},
		created: Object.keys(after).filter((path) => !Object.hasOwn(before, path)),
	};
}

type AnswerTask = Extract<Task, {kind: 'answer'}>;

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

export async function readWorkspace(stage: Workspace, node: string, env: Variables): Promise<Files> {
	const {ok, how, stdout, stderr} = await runIn(stage, {program: node, args: ['-e', listFiles], env}, listMs);
	if (!ok) throw new Error(`the working folder could not be read: the listing ${how}: ${clip(oneLine(stderr), 200)}`);
	return Object.fromEntries(
		stdout
			.split('\n')
			.filter(Boolean)
			.map((line) => JSON.parse(line) as [string, string]),
	);
}

/** Returns why it failed, if it did. The script gets no credential. */
export async function runScaffold(
	stage: Workspace,
	{scaffold, timeoutMs, env: own}: AnswerTask,
	env: Variables,
): Promise<string | undefined> {
	if (scaffold === undefined) return undefined;
	const {ok, how, stderr} = await runIn(
		stage,
		{program: 'bash', args: [posix.join(stage.root, scaffold)], env: {...env, ...own}, hidesProject: true},
		timeoutMs,
	);
	return ok ? undefined : `the scaffold script ${how}: ${clip(oneLine(stderr), 300)}`;
}
