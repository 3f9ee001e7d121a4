import {randomUUID} from 'node:crypto';
import {mkdirSync, readdirSync, rmSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';
import type {History} from '../../../core/history.ts';
import {memo} from '../../../core/memo.ts';
import type {Trace} from '../../../core/shot.ts';
import type {Staging} from '../../../core/staging.ts';
import {readIfThere} from '../../../project/edit/write-file.ts';
import {parseSessionRecord, type SessionRecord} from '../../../project/sessions/records.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import type {Limits} from '../../shared/shot.ts';
import type {Responder} from '../loopback.ts';
import {answerHook} from '../offline-model.ts';
import {barToReuse, hasSessionStart} from '../pool/reuse.ts';
import type {LaunchSpec, Resume, ResumeSource} from '../pool/worker-pool.ts';
import {RequestRefused, type ClaudeProcess} from '../protocol/claude-process.ts';
import {conclude} from '../protocol/conclude.ts';
import {exchange} from '../protocol/exchange.ts';
import type {StreamRecord} from '../protocol/records.ts';
import {resumeFile, type Conversation} from '../staging/arguments.ts';
import {stateFile} from '../staging/user-config.ts';
import {resumeRecords, harmlessPrompt, spareTurn, splitTurns, type Turn} from './resume-file.ts';

/** A prompt of a history did not get through, so the case's own was never sent. */
export class HistoryFailed extends Error {
	constructor(
		reason: string,
		readonly hookFault?: Trace['hookFault'],
	) {
		super(`its history could not be prepared: ${reason}`);
	}
}

type ResumeOptions = {
	/** Launches a process that talks to the loopback API. */
	readonly spec: LaunchSpec;
	readonly staging: Staging;
	readonly limits: Limits;
};

type RecordOptions = ResumeOptions & {
	readonly conversation: Extract<Conversation, {kind: 'record'}>;
	readonly signal: AbortSignal;
};

/** `startEvents` are those of the SessionStart hooks. */
type Recording = {readonly records: readonly SessionRecord[]; readonly startEvents: readonly StreamRecord[]};

const flush = {everyMs: 20, longestMs: 5000};
const leastStartMs = 10_000;

function readSession(configFolder: string, id: string): SessionRecord[] {
	const file = readdirSync(configFolder, {recursive: true, encoding: 'utf8'}).find((name) =>
		name.endsWith(`${id}.jsonl`),
	);
	const text = file === undefined ? '' : (readIfThere(join(configFolder, file))?.toString() ?? '');
	return text.split('\n').flatMap((line) => parseSessionRecord(line) ?? []);
}

// The file is written in the background.
async function waitForSession(configFolder: string, id: string, replies: number): Promise<SessionRecord[]> {
	for (let waitedMs = 0; waitedMs < flush.longestMs; waitedMs += flush.everyMs) {
		const records = readSession(configFolder, id);
		if (records.filter(({type}) => type === 'assistant').length >= replies) return records;
		await sleep(flush.everyMs);
	}
	throw new HistoryFailed('claude wrote no session file. Managed settings or an old Claude Code can cause this');
}

async function sendTurn(
	claude: ClaudeProcess,
	turn: Turn,
	{staging, limits, signal}: RecordOptions,
): Promise<readonly StreamRecord[]> {
	// A hook that asks a model is told the skills that this turn really called, so that its text fits the reply after it.
	const called = turn.rest.flatMap(({calls}) => calls.flatMap(({tool, input}) => (tool === 'Skill' ? [input] : [])));
	const respond: Responder = (asked) => answerHook(asked, () => called) ?? [{type: 'text', text: 'OK'}];
	const hooks = staging.hooks.filter(({event}) => claude.promptsSent === 0 || event !== 'SessionStart');
	const seen = await exchange(claude, {prompt: harmlessPrompt(turn), signal, respond}, limits);
	const {end, reason = '', hookFault} = conclude(seen, {hooks, invalidHooks: staging.invalidHooks}).trace;
	if (end === 'failed') throw new HistoryFailed(reason, hookFault);
	return seen.records.filter((record) => 'hook_event' in record && record.hook_event === 'SessionStart');
}

/**
 * Sends each earlier prompt to the loopback API, for free, and returns the session that Claude Code wrote. It gets a
 * configuration folder of its own, which is removed with the session in it.
 */
async function recordTurns(
	stage: Workspace & {readonly folder: string},
	turns: readonly Turn[],
	options: RecordOptions,
): Promise<Recording> {
	const {spec, limits, conversation, signal} = options;
	signal.throwIfAborted();
	const configFolder = join(stage.folder, conversation.folder, 'config');
	mkdirSync(configFolder, {recursive: true, mode: 0o700});
	// Over the listing's budget, the user's past use of skills decides which descriptions stay.
	const state = spec.files.find(({path}) => path === stateFile);
	if (state) writeFileSync(join(configFolder, '.claude.json'), state.read());
	const claude = spec.launch(stage, conversation);
	const stop = (): void => claude.kill();
	signal.addEventListener('abort', stop);
	try {
		await spec.prepare(claude, Math.max(limits.timeoutMs, leastStartMs));
		const startEvents: StreamRecord[] = [];
		for (const turn of turns) startEvents.push(...(await sendTurn(claude, turn, options)));
		return {startEvents, records: await waitForSession(configFolder, conversation.id, turns.length)};
	} finally {
		signal.removeEventListener('abort', stop);
		await claude.close();
		rmSync(configFolder, {recursive: true, force: true});
	}
}

async function makeResume(
	{folder: top, ...rest}: Workspace,
	history: History,
	options: ResumeOptions,
	signal: AbortSignal,
): Promise<Resume> {
	if (top === undefined) throw new HistoryFailed('it needs --sandbox local');
	const id = randomUUID();
	const folder = `histories/${id}`;
	const remove = (): void => {
		signal.removeEventListener('abort', remove);
		rmSync(join(top, folder), {recursive: true, force: true, maxRetries: 3});
	};
	const turns = splitTurns(history);
	const conversation = {kind: 'record', id, folder} as const;
	try {
		const {records, startEvents} = await recordTurns({...rest, folder: top}, turns, {...options, conversation, signal});
		signal.throwIfAborted();
		// A SessionStart hook runs again on a resume, and its text would be sent beside the prompt. A reset takes it out.
		const needsReset = hasSessionStart(options.staging);
		const joined = resumeRecords(turns, records, needsReset ? spareTurn : []);
		const lines = joined.map((record) => `${JSON.stringify(record)}\n`);
		writeFileSync(join(top, folder, resumeFile), lines.join(''), {mode: 0o600});
		signal.addEventListener('abort', remove);
		return {
			conversation: {kind: 'resume', folder, lastUuid: joined.at(-1)?.uuid ?? ''},
			async prepare(claude, timeoutMs) {
				if (barToReuse(options.staging)) void claude.gone.then(remove).catch(() => {});
				if (!needsReset) return;
				await claude.rewind(timeoutMs, joined.at(-spareTurn.length)?.uuid).catch((error: unknown) => {
					const needed = 'with a SessionStart hook, it needs a newer Claude Code';
					throw error instanceof RequestRefused ? new HistoryFailed(needed) : error;
				});
				claude.replaceStartEvents(startEvents);
			},
		};
	} catch (error) {
		remove();
		throw error;
	}
}

const shared = new WeakMap<AbortSignal, Map<string, Promise<Resume>>>();

/**
 * Prepares a history for a pool's present files, once. Where a hook may keep state for a conversation, each shot gets a
 * conversation of its own, so that the hook has seen the earlier prompts and no other shot's.
 */
export function resumeSourceOf(history: History, options: ResumeOptions, shot: AbortSignal): ResumeSource {
	return (stage, untilRestaged) => {
		if (barToReuse(options.staging)) return makeResume(stage, history, options, AbortSignal.any([untilRestaged, shot]));
		const known = memo(shared, untilRestaged, () => new Map());
		return memo(known, history.key, () => makeResume(stage, history, options, untilRestaged));
	};
}
