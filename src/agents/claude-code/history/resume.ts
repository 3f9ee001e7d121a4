import {randomUUID} from 'node:crypto';
import {rmSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import type {History} from '../../../core/history.ts';
import {memo} from '../../../core/memo.ts';
import type {Workspace} from '../../../sandbox/sandbox.ts';
import {barToReuse, hasSessionStart} from '../pool/reuse.ts';
import type {Resume, ResumeSource} from '../pool/worker-pool.ts';
import {RequestRefused} from '../protocol/claude-process.ts';
import {graftFile} from '../staging/arguments.ts';
import {graftRecords, spareTurn, splitTurns} from './graft.ts';
import {HistoryFailed, recordTurns, type RecordOptions} from './record-turns.ts';

export type ResumeOptions = Pick<RecordOptions, 'spec' | 'staging' | 'limits'>;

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
		const graft = graftRecords(turns, records, needsReset ? spareTurn : []);
		const lines = graft.map((record) => `${JSON.stringify(record)}\n`);
		writeFileSync(join(top, folder, graftFile), lines.join(''), {mode: 0o600});
		signal.addEventListener('abort', remove);
		return {
			conversation: {kind: 'resume', folder, lastUuid: graft.at(-1)?.uuid ?? ''},
			async prepare(claude, timeoutMs) {
				if (barToReuse(options.staging)) void claude.gone.then(remove).catch(() => {});
				if (!needsReset) return;
				await claude.rewind(timeoutMs, graft.at(-spareTurn.length)?.uuid).catch((error: unknown) => {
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
