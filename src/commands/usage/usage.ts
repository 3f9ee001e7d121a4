import {checkSkillFilter, selectSkills} from '../../project/cases/select-cases.ts';
import type {Project} from '../../project/project.ts';
import {sessionsFolder} from '../../project/sessions/find-files.ts';
import {readInstalled} from '../../project/skills/installed.ts';
import type {Flags} from '../../session/host.ts';
import {knownSecrets, redactSecrets} from '../../session/secrets.ts';
import type {Outcome} from '../definition.ts';
import {auditOf, auditText, openForAudit, withInstalled} from './audit.ts';
import {Shortlist, type Candidate} from './candidate.ts';
import {Counts, isSlashOnly, type Totals} from './counts.ts';
import {CandidateFinder} from './find-candidates.ts';
import {usageText} from './print.ts';
import {scanSessions, type ScanOptions, type Skipped} from './scan.ts';
import {ownNames} from './turns.ts';

export type UsageOptions = Omit<ScanOptions, 'root'> & {
	/** Read the sessions of all projects. */
	readonly user: boolean;
	readonly headless: boolean;
	/** Candidates to leave out before the newest of each kind are picked. */
	readonly skip?: (candidate: Candidate) => boolean;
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
	const {user, headless, skip, signal, onProgress} = options;
	const {skills} = project.snapshot;
	const patterns = project.options.skill ?? [];
	checkSkillFilter(skills, patterns);
	const selected = new Set(selectSkills(skills, patterns).map(({name}) => name));
	const root = user ? null : project.options.root;
	const ownName = ownNames(skills);
	const [counts, shortlist] = [new Counts(ownName), new Shortlist()];
	const keep = (one: Candidate): unknown => selected.has(one.skill) && !skip?.(one) && shortlist.add(one);
	const finder = new CandidateFinder(skills, ownName, keep);
	const leftOut = new Set<string>();

	const skipped = await scanSessions({root, signal, onProgress}, (file) => ({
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
		candidates: shortlist.best(),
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
