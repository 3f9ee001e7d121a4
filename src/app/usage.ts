import {setImmediate} from 'node:timers/promises';
import {sum} from '../core/lists.ts';
import {codeOf, isSystemError, messageOf} from '../core/problem.ts';
import {checkSkillFilter, selectSkills} from '../project/cases/select-cases.ts';
import type {Project} from '../project/project.ts';
import {findSessionFiles, sessionsFolder, type SessionFile} from '../project/sessions/find-files.ts';
import {LineReader} from '../project/sessions/lines.ts';
import {skim} from '../project/sessions/skim.ts';
import type {Candidate} from '../usage/candidate.ts';
import {Counts} from '../usage/counts.ts';
import {CandidateFinder} from '../usage/find-candidates.ts';
import {projectTest} from '../usage/select-files.ts';
import {Shortlist} from '../usage/shortlist.ts';
import {ownNames} from '../usage/skill-names.ts';
import {TurnReader} from '../usage/turns.ts';

export type UsageOptions = {
	/** Read the sessions of all projects. */
	readonly user: boolean;
	readonly headless: boolean;
	/** Candidates to leave out before the newest of each kind are picked. */
	readonly skip?: (candidate: Candidate) => boolean;
	readonly signal?: AbortSignal;
	readonly onProgress?: (share: number) => void;
};

export type Usage = ReturnType<Counts['result']> & {
	/** Where the session files are, and the project whose sessions were read; null for all. */
	readonly folder: string;
	readonly root: string | null;
	/** The best first. */
	readonly candidates: readonly Candidate[];
	readonly skipped: {
		readonly unknownRecords: number;
		readonly tornLines: number;
		readonly longLines: number;
		readonly headlessSessions: number;
		readonly otherProjectFiles: number;
		readonly unreadable: readonly {readonly file: string; readonly reason: string}[];
	};
};

const sliceMs = 10;

/** Reads in small steps, and yields the share that is done after each. */
function* scan({snapshot: {skills}, options}: Project, {user, headless, skip}: UsageOptions): Generator<number, Usage> {
	const patterns = options.skill ?? [];
	const selected = selectSkills(skills, patterns).map(({name}) => name);
	const unreadable = new Map<string, string>();
	const onError = (file: string, error: unknown): void => {
		if (!isSystemError(error)) throw error;
		if (codeOf(error) !== 'ENOENT') unreadable.set(file, messageOf(error).replace(/, \w+ '.*$/s, ''));
	};
	const reader = new LineReader();
	const isOwn = projectTest(options.root, reader, onError);
	const files: SessionFile[] = [];
	let otherProjectFiles = 0;
	for (const file of findSessionFiles(onError)) {
		if (user || isOwn(file)) files.push(file);
		else if (file.parent === undefined && !unreadable.has(file.path)) otherProjectFiles++;
		yield 0;
	}

	const ownName = ownNames(skills);
	const counts = new Counts(ownName);
	const shortlist = new Shortlist();
	const finder = new CandidateFinder(
		skills,
		ownName,
		(one) => selected.includes(one.skill) && !skip?.(one) && shortlist.add(one),
	);
	const lines = {unknown: 0, torn: 0, tooLong: 0};
	const leftOut = new Set<string>();
	const total = sum(files.map(({size}) => size));
	let done = 0;
	for (const {path} of files) {
		const turns = new TurnReader({
			onTurn(turn) {
				if (turn.origin.isHeadless && !headless) return void leftOut.add(turn.origin.session ?? path);
				counts.addTurn(turn, path);
				finder.addTurn(turn, path);
			},
			onSubagentCall: (call) => (headless || !call.origin.isHeadless) && counts.addSubagentCall(call),
		});
		const chunks = reader.read(path, (bytes, start, end, isCut) => {
			const line = skim(bytes, start, end, isCut, turns.wantsResults);
			if (line.kind === 'unknown' || line.kind === 'torn' || line.kind === 'tooLong') lines[line.kind]++;
			turns.add(line);
		});
		try {
			// A session that is still running grows while it is read.
			for (const size of chunks) yield Math.min(1, (done += size) / total);
		} catch (error) {
			onError(path, error);
		}
		turns.end();
		finder.endFile(path);
	}

	const result = counts.result(skills.map(({name}) => name));
	return {
		...result,
		skills: result.skills.filter(({name}) => patterns.length === 0 || selected.includes(name)),
		folder: sessionsFolder(),
		root: user ? null : options.root,
		candidates: shortlist.best(),
		skipped: {
			unknownRecords: lines.unknown,
			tornLines: lines.torn,
			longLines: lines.tooLong,
			headlessSessions: leftOut.size,
			otherProjectFiles,
			unreadable: [...unreadable].map(([file, reason]) => ({file, reason})),
		},
	};
}

/** Counts how Claude Code's own sessions used the project's skills. It starts no process and writes nothing. */
export async function readUsage(project: Project, options: UsageOptions): Promise<Usage> {
	checkSkillFilter(project.snapshot.skills, project.options.skill ?? []);
	const {signal, onProgress} = options;
	let usage: Usage | undefined;
	const steps = function* (): Generator<number> {
		usage = yield* scan(project, options);
	};
	signal?.throwIfAborted();
	let pauseAt = performance.now() + sliceMs;
	// Leaving this loop closes the open file.
	for (const share of steps()) {
		if (performance.now() < pauseAt) continue;
		onProgress?.(share);
		await setImmediate();
		signal?.throwIfAborted();
		pauseAt = performance.now() + sliceMs;
	}
	onProgress?.(1);
	return usage as Usage;
}
