import type {Arm, Variant} from '../core/arm.ts';
import {isSystemError, messageOf, UserError} from '../core/problem.ts';
import type {Snapshot} from '../core/snapshot.ts';
import {UntrustedError} from '../core/trust.ts';
import {localKeys, trackingOf} from '../project/git/overlay.ts';
import {findRevision} from '../project/git/refs.ts';
import {findTop, readGitStatus, statusAgainst, type GitStatus} from '../project/git/status.ts';
import type {Project} from '../project/project.ts';
import {commitSnapshot, unknownSource} from '../session/find-variant.ts';
import type {Session} from '../session/session.ts';
import type {WatchState} from './state.ts';

const head = 'HEAD';

/** A baseline, and the commit that the picked ref, or else HEAD, named when it was chosen. */
export type Source = Variant & {readonly commit?: string};

const sources = new WeakMap<Session, Source>();

/** The baseline's label, if this is its snapshot. A commit keeps its label, and takes no number in the timeline. */
export function knownBaseline(session: Session, snapshot: Snapshot): Variant | undefined {
	const source = sources.get(session);
	return source?.snapshot === snapshot ? {snapshot, variant: source.variant} : undefined;
}

/** Builds the arm of a new baseline. If that throws, the old one stays. */
export function adopt(session: Session, source: Source, build: (variant: Variant) => Arm): Arm {
	const arm = build({snapshot: source.snapshot, variant: source.variant});
	sources.set(session, source);
	return arm;
}

function commitNow({root, settings, store}: Session): string | undefined {
	if (settings.user || findTop(root) === undefined) return undefined;
	try {
		return findRevision(root, store.baselineRef ?? head)?.commit;
	} catch {
		return undefined;
	}
}

/** Whether a commit or a checkout has changed what the baseline should be. */
export function hasMoved(session: Session): boolean {
	const {store} = session;
	const source = sources.get(session);
	return source?.snapshot.id !== store.pinned && commitNow(session) !== source?.commit;
}

/** Throws if the ref names no commit with skills. */
export function refSource({store}: Session, project: Project, ref: string): Source {
	const {root, user} = project.options;
	if (user) throw new UserError(`"${ref}" is not a variant. With --user, a git ref cannot be the baseline.`);
	const revision = findRevision(root, ref);
	const status = revision && readGitStatus(root);
	if (!revision || !status) throw unknownSource(ref, 'variant or git ref', store, root);
	const snapshot = commitSnapshot(store, project, statusAgainst(status, revision.commit));
	if (snapshot.skills.length === 0)
		throw new UserError(`There are no skills in "${ref}". Choose a commit that has some.`, {code: 'NO_SKILLS'});
	return {snapshot, variant: ref, commit: revision.commit};
}

function lastBaseline({store}: Session, files: Variant): Variant | undefined {
	const {id, label = ''} = store.lastBaseline ?? {};
	const snapshot = id === files.snapshot.id ? files.snapshot : store.tryLoad(id);
	return snapshot && {snapshot, variant: store.variant(snapshot.id)?.label ?? label};
}

/** HEAD, unless git does not hold the skills, or cannot see an edit that was made since the last baseline. */
function headBaseline(session: Session, project: Project, status: GitStatus, files: Variant): Variant | undefined {
	const {store, root} = session;
	const {skills} = project.snapshot;
	if (!skills.some(({file}) => ['same', 'changed'].includes(trackingOf(status, root, file)))) return undefined;
	const snapshot = commitSnapshot(store, project, status);
	const last = store.lastBaseline?.id === snapshot.id ? undefined : lastBaseline(session, files);
	const localEdits = (of: Snapshot): string => localKeys(status, root, of).written;
	if (snapshot.skills.length === 0 || (last && localEdits(last.snapshot) !== localEdits(project.snapshot)))
		return undefined;
	return {snapshot, variant: head};
}

/** The first of these that can be used: the pin, the picked ref, HEAD, the last baseline, and the files. */
export function findBaseline(
	session: Session,
	project: Project,
	files: Variant,
	build: (variant: Variant) => Arm,
): Pick<WatchState, 'baseline' | 'notice'> {
	const {store, root, settings} = session;
	const faults: string[] = [];
	let isRefused = false;
	const attempt = (name: string, find: () => Source | undefined): Arm | undefined => {
		try {
			const source = find();
			return source && adopt(session, source, build);
		} catch (error) {
			if (!(error instanceof UserError) && !isSystemError(error)) throw error;
			isRefused ||= error instanceof UntrustedError;
			const advice = error instanceof UntrustedError ? ' Pick it in the timeline (v, then P) to see what that is.' : '';
			faults.push(`${name} is not used. ${messageOf(error)}${advice}`);
			return undefined;
		}
	};
	const automatic = (): Arm => {
		const status = settings.user ? undefined : readGitStatus(root);
		const commit = store.baselineRef === undefined ? status?.head : commitNow(session);
		const at = (variant: Variant | undefined): Source | undefined => variant && {...variant, commit};
		const arm =
			attempt(head, () => at(status && headBaseline(session, project, status, files))) ??
			attempt('The last baseline', () => at(lastBaseline(session, files))) ??
			adopt(session, {...files, commit}, build);
		// HEAD will move on, so the content is remembered under its commit.
		if (!isRefused)
			store.keepBaseline(arm.snapshot.id, arm.variant === head && status ? status.head.slice(0, 7) : arm.variant);
		return arm;
	};
	const [pinned, ref] = [store.variant(store.pinned ?? ''), store.baselineRef];
	const baseline =
		attempt('The pinned baseline', () => pinned && {snapshot: store.load(pinned), variant: pinned.label}) ??
		attempt(`The baseline ${ref}`, () => (ref === undefined ? undefined : refSource(session, project, ref))) ??
		automatic();
	// With no commit, the next save looks again, by when the user may have given trust.
	if (isRefused) sources.set(session, {snapshot: baseline.snapshot, variant: baseline.variant});
	// Unpinning needs something to go back to.
	if (!store.lastBaseline) store.keepBaseline(files.snapshot.id, files.variant);
	const text = `${faults[0]} The baseline is ${baseline.variant}.`;
	return {baseline, notice: faults.length > 0 ? {text, level: 'warning'} : undefined};
}
