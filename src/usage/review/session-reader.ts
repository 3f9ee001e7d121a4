import QuickLru from 'quick-lru';
import {UserError} from '../../core/problem.ts';
import {statOf} from '../../project/files/disk.ts';
import {conversationIn} from '../../project/sessions/conversation.ts';
import type {SessionRecord} from '../../project/sessions/records.ts';
import type {Candidate} from '../candidate.ts';
import {copyHistory, type HistoryCopy} from './history-copy.ts';
import {indexSession, readRecords, turnAfter, type SessionIndex} from './session-index.ts';
import {type Message, messagesOf} from '../../project/sessions/messages.ts';

/** What surrounds a prompt in its session, redacted. */
export type Surroundings = Readonly<Record<'earlier' | 'replies' | 'next', readonly Message[]>>;

// The most records to show on either side of a prompt.
const shownRecords = 60;

/** Reads around candidates. It indexes one file at a time, and remembers the last few. */
export class SessionReader {
	private readonly indexes = new QuickLru<string, SessionIndex>({maxSize: 4});
	private pending: {file: string; index: Promise<SessionIndex>; controller: AbortController} | undefined;

	constructor(private readonly known: readonly string[]) {}

	async surroundingsOf(candidate: Candidate): Promise<Surroundings> {
		const index = await this.indexOf(candidate);
		const {replies, next} = turnAfter(index, candidate.id);
		const read = async (entries: readonly SessionRecord[]): Promise<Message[]> =>
			messagesOf((await copyHistory(readRecords(candidate.file, index, entries), this.known)).records);
		return {
			earlier: await read(conversationIn([...index.keys()], candidate.id).slice(-shownRecords)),
			replies: await read(replies.slice(0, shownRecords)),
			next: await read(next ? [next] : []),
		};
	}

	/** All that the model had before the prompt. */
	async historyOf(candidate: Candidate): Promise<HistoryCopy> {
		const index = await this.indexOf(candidate);
		const entries = conversationIn([...index.keys()], candidate.id);
		const copy = await copyHistory(readRecords(candidate.file, index, entries), this.known);
		const first = messagesOf(copy.records.filter(({message}) => message).slice(0, 1))[0]?.from;
		if (first === 'user' || first === 'note') return copy;
		throw new UserError(
			`The start of its conversation is missing or damaged, so it can be kept only without a history: ${candidate.file}`,
			{code: 'INVALID_FILE'},
		);
	}

	/** What waits for the file that is being indexed rejects with an `AbortError`. */
	cancel(): void {
		this.pending?.controller.abort();
		this.pending = undefined;
	}

	private async indexOf({file, id}: Candidate): Promise<SessionIndex> {
		const stats = statOf(file);
		if (!stats)
			throw new UserError(`Its session file is gone, so it can be kept only without a history: ${file}`, {
				code: 'NOT_FOUND',
			});
		const index = await this.load(file, [file, stats.size, stats.mtimeMs].join());
		if (![...index.keys()].some(({uuid}) => uuid === id))
			throw new UserError(`It is no longer in its session file, so it can be kept only without a history: ${file}`, {
				code: 'NOT_FOUND',
			});
		return index;
	}

	private async load(file: string, key: string): Promise<SessionIndex> {
		const known = this.indexes.get(key);
		if (known) return known;
		// A session that is running grows, and its earlier records stay where they are.
		if (this.pending?.file === file) return this.pending.index;
		this.cancel();
		const controller = new AbortController();
		this.pending = {file, controller, index: indexSession(file, controller.signal)};
		try {
			const index = await this.pending.index;
			this.indexes.set(key, index);
			return index;
		} finally {
			if (!controller.signal.aborted) this.pending = undefined;
		}
	}
}
