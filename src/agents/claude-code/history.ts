// A resume file is a session file that joins a history's messages with what Claude Code adds to each prompt today.
import {randomUUID} from 'node:crypto';
import {mkdirSync, rmSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {globSync} from 'tinyglobby';
import {defuseMentions} from '../../core/case.ts';
import type {History, HistoryEntry} from '../../core/history.ts';
import {unique} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import type {Trace} from '../../core/shot.ts';
import type {Staging} from '../../core/staging.ts';
import {joiner} from '../../core/text.ts';
import {untilAborted, waitUntil} from '../../platform/abort.ts';
import {textIfReadable} from '../../project/files/disk.ts';
import {asObject, type JsonObject} from '../../project/files/json-file.ts';
import {parseSessionRecord, type SessionRecord} from '../../project/sessions/records.ts';
import type {Workspace} from '../../sandbox/sandbox.ts';
import type {Limits} from '../shared/shot.ts';
import type {LaunchSpec} from './launcher.ts';
import {say, type Responder} from './loopback.ts';
import {answerHook} from './offline-model.ts';
import {barToReuse, hasSessionStart} from './pool/reuse.ts';
import type {ResumeSource} from './pool/worker-pool.ts';
import {NotSent, RequestRefused, type ClaudeProcess} from './protocol/claude-process.ts';
import {conclude} from './protocol/conclude.ts';
import {exchange} from './protocol/exchange.ts';
import type {StreamRecord} from './protocol/records.ts';
import {resumeFile, type Resume} from './staging/arguments.ts';
import {stateFile} from './staging/user-config.ts';

/** A message of the user, with all that follows it up to the next. */
type Turn = {
	/** What the model gets before its first reply. */
	readonly lead: readonly HistoryEntry[];
	readonly rest: readonly HistoryEntry[];
};

/** The built-in skills that only a login has. */
export const loginSkills = ['schedule'];
const standIn = 'Hello';
// It would fix the system prompt.
const snapshot = 'prompt_snapshot';

/** A prompt that got no reply, such as a local command, starts no turn. */
function splitTurns({entries}: History): Turn[] {
	const turns: {lead: HistoryEntry[]; rest: HistoryEntry[]}[] = [];
	let waiting: HistoryEntry[] = [];
	for (const entry of entries) {
		const last = turns.at(-1);
		if (entry.kind !== 'reply') waiting.push(entry);
		else if (last && !waiting.some(({kind}) => kind === 'prompt')) last.rest.push(...waiting.splice(0), entry);
		else turns.push({lead: waiting.splice(0), rest: [entry]});
	}
	const last = turns.at(-1);
	return last ? turns.with(-1, {...last, rest: [...last.rest, ...waiting]}) : [{lead: waiting, rest: []}];
}

function promptOf({lead}: Turn): string | undefined {
	return lead.findLast(({kind}) => kind === 'prompt')?.text.trim() || undefined;
}

/** The turn's prompt in a form in which Claude Code runs no command and reads no file. Only hooks ever see it. */
function harmlessPrompt(turn: Turn): string {
	return defuseMentions(promptOf(turn) ?? standIn).replace(/^\//, `${joiner}/`);
}

function attachmentOf({attachment}: JsonObject): JsonObject {
	return asObject(attachment) ?? {};
}

// A recording has no login. A resumed process would list what a login adds beside the prompt, like a reminder of skills.
function withLoginSkills(record: JsonObject): JsonObject {
	const {digests: _digests, ...listing} = attachmentOf(record);
	if (listing.type !== 'skill_listing' || !Array.isArray(listing.names)) return record;
	const names: unknown[] = listing.names;
	return {...record, attachment: {...listing, names: unique([...names, ...loginSkills])}};
}

/** For each prompt of a recording, the attachments before and after it. */
function attachmentsByTurn(recording: readonly SessionRecord[]): {before: JsonObject[]; after: JsonObject[]}[] {
	const turns: {before: JsonObject[]; after: JsonObject[]}[] = [];
	let [open, pending]: [JsonObject[] | undefined, JsonObject[]] = [undefined, []];
	for (const record of recording) {
		if (record.type === 'assistant') open = undefined;
		else if (record.type === 'user' && !open) turns.push({before: pending.splice(0), after: (open = [])});
		else if (record.type === 'user' || record.type === 'attachment') {
			if (attachmentOf(record).type !== snapshot) (open ?? pending).push(withLoginSkills(record));
		}
	}
	return turns;
}

// Claude Code tells some models how many tokens are left, after each prompt and after each group of tool results.
function restOf({rest}: Turn, added: readonly JsonObject[]): JsonObject[] {
	const reminders = added.filter((record) => attachmentOf(record).type === 'total_tokens_reminder');
	return rest.flatMap(({kind, record}, index) => (kind === 'reply' && index > 0 ? [...reminders, record] : [record]));
}

/** A last turn, to which a process is reset when it has started. */
const spareTurn: JsonObject[] = [
	{type: 'user', message: {role: 'user', content: standIn}},
	{type: 'assistant', message: {role: 'assistant', content: [{type: 'text', text: standIn}]}},
];

type Linked = JsonObject & {readonly uuid: string};

/** `recording` is the session in which the turns' prompts were sent to the loopback API. `tail` comes last. */
function resumeRecords(turns: readonly Turn[], recording: readonly SessionRecord[], tail: JsonObject[]): Linked[] {
	const added = attachmentsByTurn(recording);
	if (added.length !== turns.length) throw new Error('claude recorded another number of prompts than it was sent');
	const records = turns.flatMap((turn, index) => {
		const {before = [], after = []} = added[index] ?? {};
		// No hook runs on a compaction's summary.
		const own = after.filter((record) => promptOf(turn) || attachmentOf(record).hookEvent !== 'UserPromptSubmit');
		return [...before, ...turn.lead.map(({record}) => record), ...own, ...restOf(turn, after)];
	});
	const {cwd, sessionId, version, timestamp}: JsonObject = recording.find(({type}) => type === 'user') ?? {};
	let parentUuid: string | null = null;
	return [...records, ...tail].map((record) => {
		const uuid = randomUUID();
		const reply = record.type === 'assistant' && {message: {...asObject(record.message), id: `msg_${uuid}`}};
		const linked = {...record, ...reply, cwd, sessionId, version, timestamp, isSidechain: false, uuid, parentUuid};
		parentUuid = uuid;
		return linked;
	});
}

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
	// A recursive `readdirSync` would fail when one of Claude Code's lock folders disappears under it.
	const [file] = globSync(`projects/*/${id}.jsonl`, {cwd: configFolder, absolute: true});
	const text = file === undefined ? '' : textIfReadable(file);
	return text.split('\n').flatMap((line) => parseSessionRecord(line) ?? []);
}

/** Returns the events of the SessionStart hooks. */
async function sendTurn(claude: ClaudeProcess, turn: Turn, options: RecordOptions): Promise<StreamRecord[]> {
	const {staging, limits, signal} = options;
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
async function recordTurns(stage: Workspace, top: string, folder: string, options: RecordOptions): Promise<Recording> {
	const {history, spec, signal} = options;
	const turns = splitTurns(history);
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
	try {
		const {records, startEvents} = await recordTurns(stage, top, folder, options);
		signal.throwIfAborted();
		// A SessionStart hook runs again on a resume, and its text would be sent beside the prompt. A reset takes it out.
		const needsReset = hasSessionStart(staging);
		const joined = resumeRecords(splitTurns(history), records, needsReset ? spareTurn : []);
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
