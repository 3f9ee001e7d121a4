import {randomUUID} from 'node:crypto';
import {mkdirSync, readdirSync, rmSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import type {History} from '../../../core/history.ts';
import {memo} from '../../../core/memo.ts';
import type {Trace} from '../../../core/shot.ts';
import type {Staging} from '../../../core/staging.ts';
import {untilAborted, waitUntil} from '../../../platform/abort.ts';
import {textIfReadable} from '../../../project/files/disk.ts';
import {parseSessionRecord, type SessionRecord} from '../../../project/sessions/records.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import type {Limits} from '../../shared/shot.ts';
import type {LaunchSpec} from '../launcher.ts';
import {say, type Responder} from '../loopback.ts';
import {answerHook} from '../offline-model.ts';
import {barToReuse, hasSessionStart} from '../pool/reuse.ts';
import type {ResumeSource} from '../pool/worker-pool.ts';
import {NotSent, RequestRefused, type ClaudeProcess} from '../protocol/claude-process.ts';
import {conclude} from '../protocol/conclude.ts';
import {exchange} from '../protocol/exchange.ts';
import type {StreamRecord} from '../protocol/records.ts';
import {resumeFile, type Resume} from '../staging/arguments.ts';
import {stateFile} from '../staging/user-config.ts';
import {harmlessPrompt, resumeRecords, spareTurn, splitTurns, type Turn} from './resume-file.ts';

function unprepared(reason: string, hookFault?: Trace['hookFault']): NotSent {
	return new NotSent(`its history could not be prepared: ${reason}`, hookFault);
}

type RecordOptions = {
	readonly history: History;
	/** Launches a process that talks to the loopback API. */
	readonly spec: LaunchSpec;
	readonly staging: Staging;
	readonly limits: Limits;
	readonly signal: AbortSignal;
};

/** `startEvents` are those of the SessionStart hooks. */
type Recording = {readonly records: readonly SessionRecord[]; readonly startEvents: readonly StreamRecord[]};

const longestFlushMs = 5000;

function readSession(configFolder: string, id: string): SessionRecord[] {
	const names = readdirSync(configFolder, {recursive: true, encoding: 'utf8'});
	const file = names.find((name) => name.endsWith(`${id}.jsonl`));
	const text = file === undefined ? '' : textIfReadable(join(configFolder, file));
	return text.split('\n').flatMap((line) => parseSessionRecord(line) ?? []);
}

/** Returns the events of the SessionStart hooks. */
async function sendTurn(
	claude: ClaudeProcess,
	turn: Turn,
	{staging, limits, signal}: RecordOptions,
): Promise<StreamRecord[]> {
	// A hook that asks a model is told the skills that this turn really called, so that its text fits the reply after it.
	const called = turn.rest.flatMap(({calls}) => calls.flatMap(({tool, input}) => (tool === 'Skill' ? [input] : [])));
	const respond: Responder = (asked) => answerHook(asked, () => called) ?? say('OK');
	const hooks = staging.hooks.filter(({event}) => claude.promptsSent === 0 || event !== 'SessionStart');
	const seen = await exchange(claude, {prompt: harmlessPrompt(turn), signal, respond}, limits);
	const {end, reason = '', hookFault} = conclude(seen, {hooks, invalidHooks: staging.invalidHooks}).trace;
	if (end === 'failed') throw unprepared(reason, hookFault);
	return seen.records.filter((record) => 'hook_event' in record && record.hook_event === 'SessionStart');
}

/**
 * Sends each earlier prompt to the loopback API, for free, and returns the session that Claude Code wrote. It gets a
 * configuration folder of its own, which is removed with the session in it.
 */
async function recordTurns(
	stage: Workspace,
	top: string,
	folder: string,
	turns: readonly Turn[],
	options: RecordOptions,
): Promise<Recording> {
	const {spec, signal} = options;
	signal.throwIfAborted();
	const configFolder = join(top, folder, 'config');
	mkdirSync(configFolder, {recursive: true, mode: 0o700});
	// Over the listing's budget, the user's past use of skills decides which descriptions stay.
	const state = spec.files.find(({path}) => path === stateFile);
	if (state) writeFileSync(join(configFolder, '.claude.json'), state.read());
	const id = randomUUID();
	const {claude, ready} = spec.start(stage, {kind: 'record', id, folder});
	try {
		await untilAborted(ready, signal);
		const startEvents: StreamRecord[] = [];
		for (const turn of turns) startEvents.push(...(await sendTurn(claude, turn, options)));
		// The file is written in the background.
		const isWritten = (): boolean =>
			readSession(configFolder, id).filter(({type}) => type === 'assistant').length >= turns.length;
		if (!(await waitUntil(isWritten, longestFlushMs)))
			throw unprepared('claude wrote no session file. Managed settings or an old Claude Code can cause this');
		return {startEvents, records: readSession(configFolder, id)};
	} finally {
		await claude.close();
		rmSync(configFolder, {recursive: true, force: true});
	}
}

async function makeResume(stage: Workspace, options: RecordOptions): Promise<Resume> {
	const {history, staging, signal} = options;
	const top = stage.folder;
	if (top === undefined) throw unprepared('it needs --sandbox local');
	const folder = `histories/${randomUUID()}`;
	const remove = (): void => {
		signal.removeEventListener('abort', remove);
		rmSync(join(top, folder), {recursive: true, force: true, maxRetries: 3});
	};
	const turns = splitTurns(history);
	try {
		const {records, startEvents} = await recordTurns(stage, top, folder, turns, options);
		signal.throwIfAborted();
		// A SessionStart hook runs again on a resume, and its text would be sent beside the prompt. A reset takes it out.
		const needsReset = hasSessionStart(staging);
		const joined = resumeRecords(turns, records, needsReset ? spareTurn : []);
		const lines = joined.map((record) => `${JSON.stringify(record)}\n`);
		writeFileSync(join(top, folder, resumeFile), lines.join(''), {mode: 0o600});
		signal.addEventListener('abort', remove);
		const prepare = async (claude: ClaudeProcess): Promise<void> => {
			if (barToReuse(staging)) void claude.gone.then(remove).catch(() => {});
			if (!needsReset) return;
			await claude.rewind(joined.at(-spareTurn.length)?.uuid).catch((error: unknown) => {
				const needed = 'with a SessionStart hook, it needs a newer Claude Code';
				throw error instanceof RequestRefused ? unprepared(needed) : error;
			});
			claude.replaceStartEvents(startEvents);
		};
		return {kind: 'resume', folder, lastUuid: joined.at(-1)?.uuid ?? '', prepare};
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
export function resumeSourceOf(options: RecordOptions): ResumeSource {
	return (stage, untilRestaged) => {
		if (barToReuse(options.staging))
			return makeResume(stage, {...options, signal: AbortSignal.any([untilRestaged, options.signal])});
		const known = memo(shared, untilRestaged, () => new Map());
		return memo(known, options.history.key, () => makeResume(stage, {...options, signal: untilRestaged}));
	};
}
