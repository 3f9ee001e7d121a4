import {isAbsolute} from 'node:path';
import {sum} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import {codeOf, isSystemError, messageOf} from '../../core/problem.ts';
import {Pacer} from '../../platform/abort.ts';
import {isInside} from '../../platform/folders.ts';
import {checkSkillFilter, selectSkills} from '../../project/cases/select-cases.ts';
import type {Project} from '../../project/project.ts';
import {
	findSessionFiles,
	realFolder,
	sessionsFolder,
	startFolderOf,
	type OnError,
	type SessionFile,
} from '../../project/sessions/find-files.ts';
import {LineReader, skim} from '../../project/sessions/lines.ts';
import {readInstalled} from '../../project/skills/installed.ts';
import type {Flags} from '../../session/host.ts';
import {knownSecrets, redactSecrets} from '../../session/secrets.ts';
import type {Outcome} from '../definition.ts';
import {auditOf, auditText, openForAudit, withInstalled} from './audit.ts';
import {CandidateFinder, type Candidate} from './candidate.ts';
import {Counts, isSlashOnly, type Totals} from './counts.ts';
import {usageText} from './print.ts';
import {ownNames, TurnReader, type TurnListener} from './turns.ts';

/**
 * Makes the test of whether a file is of a session that began in `root` or below it. A subagent goes with its
 * session. The answer is undefined for a file that names no folder.
 */
function projectTest(root: string, reader: LineReader, onError: OnError): (file: SessionFile) => boolean | undefined {
	// A session's files come one after another.
	let latest: {path?: string; isOwn?: boolean} = {};
	const byFolder = new Map<string, boolean>();
	const read = (path: string): boolean | undefined => {
		try {
			const folder = startFolderOf(path, reader);
			if (folder === undefined) return undefined;
			return memo(byFolder, folder, () => isAbsolute(folder) && isInside(realFolder(folder), root));
		} catch (error) {
			onError(path, error);
			return undefined;
		}
	};
	return ({path, parent}) => {
		const session = parent ?? path;
		if (latest.path !== session) latest = {path: session, isOwn: read(session)};
		return latest.isOwn ?? (parent === undefined ? undefined : read(path));
	};
}

const noneSkipped = {unknownRecords: 0, tornLines: 0, longLines: 0, otherProjectFiles: 0, filesWithoutFolder: 0};

/** In a file without a folder, no record says in which folder the session ran. */
type Skipped = typeof noneSkipped & {unreadable: {readonly file: string; readonly reason: string}[]};

const counters = {unknown: 'unknownRecords', torn: 'tornLines', tooLong: 'longLines'} as const;

/** Streams the turns of each session file of `root`, or of all, to a listener of its own, and returns what it had to skip. */
async function scanSessions(
	root: string | null,
	{signal, onProgress}: UsageOptions,
	listenerFor: (file: string) => TurnListener & {readonly onEnd: () => void},
): Promise<Skipped> {
	const skipped: Skipped = {...noneSkipped, unreadable: []};
	const onError = (file: string, error: unknown): void => {
		if (signal?.aborted || !isSystemError(error)) throw error;
		// Claude Code deletes old sessions whenever it starts.
		if (codeOf(error) === 'ENOENT') return;
		skipped.unreadable.push({file, reason: messageOf(error).replace(/, \w+ '.*$/s, '')});
	};
	const [reader, pacer] = [new LineReader(), new Pacer(signal)];
	await pacer.pause();
	const isWanted = root === null ? (): boolean => true : projectTest(root, reader, onError);
	const files: SessionFile[] = [];
	for (const file of findSessionFiles(onError)) {
		const failures = skipped.unreadable.length;
		const wanted = isWanted(file);
		if (wanted) files.push(file);
		else if (file.parent === undefined && file.size > 0 && failures === skipped.unreadable.length)
			skipped[wanted === false ? 'otherProjectFiles' : 'filesWithoutFolder']++;
		if (pacer.isDue) await pacer.pause();
	}

	const total = Math.max(1, sum(files.map(({size}) => size)));
	let done = 0;
	for (const {path} of files) {
		const listener = listenerFor(path);
		const turns = new TurnReader(listener);
		const chunks = reader.read(path, (bytes, start, end, isCut) => {
			const line = skim(bytes, start, end, isCut, turns.wantsResults);
			if (line.kind === 'unknown' || line.kind === 'torn' || line.kind === 'tooLong') skipped[counters[line.kind]]++;
			turns.add(line);
		});
		try {
			for (const size of chunks) {
				done += size;
				if (!pacer.isDue) continue;
				// A session that is still running grows while it is read.
				onProgress?.(Math.min(1, done / total));
				await pacer.pause();
			}
		} catch (error) {
			onError(path, error);
		}
		turns.end();
		listener.onEnd();
	}
	onProgress?.(1);
	return skipped;
}

export type UsageOptions = {
	/** Read the sessions of all projects. */
	readonly user: boolean;
	readonly headless: boolean;
	/** Candidates to leave out before the newest of each kind are picked. */
	readonly skip?: (candidate: Candidate) => boolean;
	readonly signal?: AbortSignal;
	readonly onProgress?: (share: number) => void;
};

export type Usage = Totals & {
	/** Where the session files are. */
	readonly folder: string;
	/** The project whose sessions were read, or null for all. */
	readonly root: string | null;
	/** The best first. */
	readonly candidates: readonly Candidate[];
	/** Hides credentials in a prompt, those of the user's environment and settings included. */
	readonly redact: (text: string) => string;
	readonly skipped: Readonly<Skipped & {headlessSessions: number}>;
};

/** Counts how Claude Code's own sessions used the project's skills. It starts no process and writes nothing. */
export async function readUsage(project: Project, options: UsageOptions): Promise<Usage> {
	const {user, headless, skip} = options;
	const {skills} = project.snapshot;
	const patterns = project.options.skill ?? [];
	checkSkillFilter(skills, patterns);
	const selected = new Set(selectSkills(skills, patterns).map(({name}) => name));
	const root = user ? null : project.options.root;
	const ownName = ownNames(skills);
	const counts = new Counts(ownName);
	const finder = new CandidateFinder(skills, ownName, (one) => selected.has(one.skill) && !skip?.(one));
	const leftOut = new Set<string>();

	const skipped = await scanSessions(root, options, (file) => ({
		onTurn(turn) {
			if (headless || !turn.origin.isHeadless) {
				counts.addTurn(turn, file);
				finder.addTurn(turn, file);
			} else leftOut.add(turn.origin.session ?? file);
		},
		onSubagentCall: (call) => (headless || !call.origin.isHeadless) && counts.addSubagentCall(call),
		onEnd: () => finder.endFile(file),
	}));

	const secrets = knownSecrets(project.access);
	const totals = counts.totals(skills.map(({name}) => name));
	return {
		...totals,
		skills: totals.skills.filter(({name}) => patterns.length === 0 || selected.has(name)),
		folder: sessionsFolder(),
		root,
		candidates: finder.shortlist.best(),
		redact: (text) => redactSecrets(text, secrets),
		skipped: {...skipped, headlessSessions: leftOut.size},
	};
}

export async function usageAction(flags: Flags): Promise<Outcome> {
	const {project, settings, only} = openForAudit(flags);
	const usage = await readUsage(withInstalled(project), {user: settings.user, headless: flags.headless !== false});
	const audit = settings.user && readInstalled(project).plugins.length > 0 ? auditOf(project, usage, only) : undefined;
	// The personal skills alone are the project's.
	const skills = usage.skills.map((one) => ({
		...one,
		inProject: project.snapshot.skills.some(({name}) => name === one.name),
	}));
	const {folder: _folder, root: _root, redact, ...found} = usage;
	const candidates = usage.candidates.map((one) => ({
		...one,
		prompt: redact(one.prompt),
		next: one.next && redact(one.next),
	}));
	return {
		settings,
		toJson: () => ({...found, skills, candidates, installed: audit?.groups, actions: audit?.actions}),
		toText: (width) => usageText(usage, width, audit && auditText(audit, width, false)),
	};
}

/** The skills that the project's sessions have called by slash, and that no model has. */
export async function findSlashOnly(project: Project, signal?: AbortSignal): Promise<string[]> {
	const usage = await readUsage(project, {user: project.options.user, headless: true, signal}).catch(() => undefined);
	return (usage?.skills ?? []).filter(isSlashOnly).map(({name}) => name);
}
