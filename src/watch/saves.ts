import type {Arm} from '../core/arm.ts';
import type {Case} from '../core/case.ts';
import {hashOf} from '../core/hash.ts';
import {describeProblem, isError} from '../core/problem.ts';
import {originsKey} from '../core/snapshot.ts';
import {count} from '../core/text.ts';
import type {TrustItem} from '../core/trust.ts';
import {wholeScope} from '../engine/scope.ts';
import {selectCases} from '../project/cases/select-cases.ts';
import {isFolder} from '../project/files/disk.ts';
import {wasChangedByGit} from '../project/git/status.ts';
import {readProject, type Project} from '../project/project.ts';
import {regrade} from './answers.ts';
import {applyVariant, runNewCases} from './apply-variant.ts';
import {armOf, baselineFor, choiceFor, haveSameConditions, remember} from './arms.ts';
import type {WatchLoop} from './loop.ts';
import {tellOfInstall} from './problems.ts';
import {cancelRun, rerun} from './runs.ts';
import type {Question} from './state.ts';

const changedByGit = new WeakSet<Project>();
const asked = new WeakMap<WatchLoop, {readonly key: string; readonly question?: Question}>();

function variantKey({snapshot, access}: Project): string {
	const written = snapshot.distribution?.files.map(({hash}) => hash);
	return hashOf(snapshot.id, originsKey(snapshot), access, written);
}

function withChangedFiles(cases: readonly Case[], ...arms: [Arm, Arm]): Case[] {
	return cases.filter(({prompt}) => new Set(arms.map(({staging}) => staging.mentions?.of(prompt).key)).size > 1);
}

// Mentioned files are watched. A change to the other files of `--context` is found with the next save of anything else.
function followContext(loop: WatchLoop): boolean {
	const {session, state} = loop;
	const {snapshot, variant} = state.live;
	if (haveSameConditions(state.live, session.buildArm({...choiceFor('live', state), snapshot, variant}))) return false;
	const live = armOf(loop, 'live', snapshot);
	const shown =
		state.shown === state.live ? live : armOf(loop, state.showsPast ? 'past' : 'live', state.shown.snapshot);
	cancelRun(loop);
	remember(loop);
	loop.set({live, shown, baseline: baselineFor(loop, live)});
	return true;
}

/** The session keeps its last reading of the project until the new one is trusted. */
function askAbout(loop: WatchLoop, project: Project, items: readonly TrustItem[], wasSaved: boolean): true {
	const [last, key] = [asked.get(loop), hashOf(items)];
	// After a no, only another save asks again.
	if (last?.key === key && (!wasSaved || last.question === loop.state.question)) return true;
	const onTrusted = (): void => {
		reread(loop, []);
		// The watcher must follow the files that the new hooks name.
		loop.emit('wrote');
	};
	loop.askForTrust(items, onTrusted, project);
	asked.set(loop, {key, question: loop.state.question});
	return true;
}

/** Reads the project again. `paths` are the files known to have been saved. Returns whether anything had changed. */
export function reread(loop: WatchLoop, paths: readonly string[], runsNewCases = true): boolean {
	const {session} = loop;
	const before = loop.state.project;
	const {root} = before.options;
	if (!isFolder(root)) {
		cancelRun(loop);
		loop.tell(`${root} is gone. The results stay on screen, and watching continues if it comes back.`, 'error');
		return false;
	}
	const project = readProject(before.options, before.memory);
	const untrusted = loop.trust.missingIn(project);
	if (untrusted.length > 0) return askAbout(loop, project, untrusted, paths.length > 0);
	// The change that the open question is about has been undone.
	if (loop.state.question && asked.get(loop)?.question === loop.state.question) loop.answer(false);
	asked.delete(loop);
	const newVariant = variantKey(project) !== variantKey(before);
	const newCases = hashOf(project.cases) !== hashOf(before.cases);
	// A change of git's that is not on screen yet is part of this one.
	const isPending = changedByGit.has(before) && loop.state.live.snapshot.id !== before.snapshot.id;
	const byGit = isPending || ((newVariant || newCases) && wasChangedByGit(before, project));
	const known = new Set(before.problems.map(describeProblem));
	const problem = project.problems.find((one) => isError(one) && !known.has(describeProblem(one)));
	const fixed = before.held.length > 0 && project.held.length === 0;

	const selected = newCases ? selectCases(project.cases, project.snapshot.skills, session.settings) : undefined;
	loop.dispatch({type: 'projectRead', project, selected});
	if (byGit) changedByGit.add(loop.state.project);
	if (!runsNewCases) loop.set({newPrompts: new Set()});
	session.follow(project);
	// A variant that is still being applied has its own conditions, and so has one that could not be staged.
	const isCurrent = !newVariant && loop.state.live.snapshot.id === project.snapshot.id;
	const {live: earlier} = loop.state;
	const newContext = isCurrent && followContext(loop);
	const attached = newContext ? withChangedFiles(loop.state.cases, earlier, loop.state.live) : [];
	if (newVariant) {
		loop.attempt(async () => {
			const [was, next] = [loop.state.live, armOf(loop, 'live', project.snapshot)];
			await applyVariant(loop, next, byGit ? 'git' : 'save');
			await tellOfInstall(loop, next, was);
			if (!byGit && loop.state.shown.snapshot.id === project.snapshot.id) await regrade(loop);
		});
	} else if (newCases && runsNewCases) {
		loop.attempt(async () => {
			if (newContext) await session.probes.runAll([loop.state.shown, loop.state.baseline]);
			runNewCases(loop, byGit);
			if (!byGit) await regrade(loop);
		});
	} else if (attached.length > 0) {
		loop.tell(`A file has changed that is mentioned in ${count(attached.length, 'case')}.`);
		rerun(loop, wholeScope(attached), {gitChange: wasChangedByGit(before, project) ? 'a mentioned file' : undefined});
	} else if (newContext)
		loop.tell('The context has changed, so earlier results no longer count.', 'info', {keys: 'Press r to run.'});
	else if (fixed || (paths.length > 0 && !problem && project.held.length === 0))
		loop.tell('Saved with no change, so nothing was run.');
	if (problem) {
		const held = project.held.includes(problem.file) ? ' The last valid text is used.' : '';
		loop.tell(describeProblem(problem) + held, 'error', {problem});
	}
	return newVariant || newCases || newContext || problem !== undefined || fixed;
}

/** Shows the cases that a key has just written, and takes no shot for them. */
export function rereadOwnWrite(loop: WatchLoop): void {
	reread(loop, [], false);
	loop.emit('wrote');
}
