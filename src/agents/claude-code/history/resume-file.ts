// A resume file is a session file that joins a history's messages with what Claude Code adds to each prompt today.
import {randomUUID} from 'node:crypto';
import {defuseMentions} from '../../../core/case.ts';
import type {History, HistoryEntry} from '../../../core/history.ts';
import {unique} from '../../../core/lists.ts';
import {joiner} from '../../../core/text.ts';
import {asObject, type JsonObject} from '../../../project/files/json-file.ts';
import type {SessionRecord} from '../../../project/sessions/records.ts';

/** A message of the user, with all that follows it up to the next. */
export type Turn = {
	/** What the model gets before its first reply. */
	readonly lead: readonly HistoryEntry[];
	readonly rest: readonly HistoryEntry[];
};

const loginSkills = ['schedule'];
const standIn = 'Hello';
// It would fix the system prompt.
const snapshot = 'prompt_snapshot';

/** A prompt that got no reply, such as a local command, starts no turn. */
export function splitTurns({entries}: History): Turn[] {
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
export function harmlessPrompt(turn: Turn): string {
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
export const spareTurn: readonly JsonObject[] = [
	{type: 'user', message: {role: 'user', content: standIn}},
	{type: 'assistant', message: {role: 'assistant', content: [{type: 'text', text: standIn}]}},
];

/** `recording` is the session in which the turns' prompts were sent to the loopback API. `tail` comes last. */
export function resumeRecords(
	turns: readonly Turn[],
	recording: readonly SessionRecord[],
	tail: readonly JsonObject[],
): (JsonObject & {readonly uuid: string})[] {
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
