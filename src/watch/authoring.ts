import {ablate} from '../commands/authoring/ablate.ts';
import {outlines} from '../commands/authoring/commands.ts';
import type {AuthoringContext} from '../commands/authoring/context.ts';
import {draftFile, requireDraft, saveProposals, type Proposal} from '../commands/authoring/draft.ts';
import {planCuts} from '../commands/fit/action.ts';
import {fitListing, fitOutline} from '../commands/fit/fit.ts';
import {planWrite} from '../commands/suggest/candidates.ts';
import {suggest, suggestOutline, type Suggested} from '../commands/suggest/suggest.ts';
import type {Suggestion} from '../commands/suggest/suggestion.ts';
import {commands} from '../commands/table.ts';
import {UserError} from '../core/problem.ts';
import type {Skill} from '../core/snapshot.ts';
import {count, present} from '../core/text.ts';
import {defaultWriter, requireWriter} from '../engine/consult.ts';
import type {Measurer} from '../engine/measurer.ts';
import {findDestination, type PlannedWrite} from '../project/edit/write-file.ts';
import {measurerOf} from '../session/measure.ts';
import {askToApply} from './labels.ts';
import type {WatchLoop} from './loop.ts';
import {rereadOwnWrite} from './saves.ts';
import type {Authoring, WatchState} from './state.ts';

export type AuthoringJob = 'draft' | 'ablate' | 'suggest' | 'fit';

type Work = {
	readonly outline: string;
	readonly run: (measurer: Measurer, onUpdate: (standings: Suggestion) => void) => Promise<Authoring['result']>;
};

function workOf(job: AuthoringJob, base: Authoring['context']): Work {
	const {skill} = base;
	if (job === 'fit' || !skill)
		return {
			outline: fitOutline(base),
			run: async (measurer) => ({fitting: await fitListing({...base, measurer}, undefined), declined: new Set()}),
		};
	const context = {...base, skill};
	if (job === 'suggest') {
		const options = {rounds: commands.suggest.options.parse({}).rounds, candidates: []};
		return {
			outline: suggestOutline(context),
			run: (measurer, onUpdate) => suggest({...context, measurer}, options, {onUpdate}),
		};
	}
	const run: Work['run'] = async (measurer) =>
		job === 'draft'
			? {proposals: await requireDraft({...context, measurer})}
			: {ablation: await ablate({...context, measurer})};
	return {outline: outlines[job](context), run};
}

export function isAuthoring({authoring}: WatchState): boolean {
	return authoring !== undefined && !authoring.result && !authoring.failure;
}

/** Where no Claude model can be asked, `suggest` and `fit` still have their built-in edits. */
function writerFor(job: AuthoringJob, measurer: Measurer): string {
	try {
		if (job !== 'ablate') requireWriter(measurer, defaultWriter);
		return defaultWriter;
	} catch (error) {
		if (job === 'draft' || !(error instanceof UserError)) throw error;
		return 'none';
	}
}

/** Shows the plan, and on a yes does the job. `onStart` is called when there is something to show. */
export function startAuthoring(
	loop: WatchLoop,
	job: AuthoringJob,
	skill: Skill | undefined,
	onStart: () => void,
): void {
	const {session} = loop;
	const {project, choice, cases, holdouts, authoring} = loop.state;
	if (authoring && isAuthoring(loop.state)) {
		onStart();
		throw new UserError(`"${authoring.title}" is still running. Press X to cancel it.`);
	}
	const idle = measurerOf(session, {});
	const writer = writerFor(job, idle);
	const context = {project, skill, choice, cases: [...cases, ...holdouts], writer, measurer: idle};
	const {outline, run} = workOf(job, context);
	const task = loop.startTask('authoring', {outline});
	let [isShown, isDeclined] = [false, false];
	const show = (outcome: Pick<Authoring, 'result' | 'failure' | 'standings'>): void => {
		if (task.signal.aborted) return;
		loop.set({authoring: {title: present(job, skill?.name).join(' '), context, ...outcome}});
		if (!isShown) onStart();
		isShown = true;
	};
	const measurer = measurerOf(session, {
		...task,
		async approve(...plan) {
			const agreed = (await task.approve?.(...plan)) ?? true;
			if (agreed) show({});
			isDeclined = !agreed && !isShown;
			return agreed;
		},
	});
	loop.attempt(async () => {
		try {
			show({result: await run(measurer, (standings) => isShown && show({standings}))});
		} catch (error) {
			if (!(error instanceof UserError)) throw error;
			if (isShown || !isDeclined) show({failure: error.message});
		}
	});
}

export function proposalsOf({authoring}: WatchState): readonly Proposal[] {
	return authoring?.result && 'proposals' in authoring.result ? authoring.result.proposals : [];
}

/** The finished suggestion, with what it was made from. */
export function suggestedOf({authoring}: WatchState): (Suggested & {readonly context: AuthoringContext}) | undefined {
	const {result, context} = authoring ?? {};
	return result && 'suggestion' in result && context?.skill
		? {...result, context: {...context, skill: context.skill}}
		: undefined;
}

/** The rows that the cursor of the page moves over. */
export function authoredRows(state: WatchState): number {
	const result = state.authoring?.result;
	if (result && 'fitting' in result) return result.fitting.skills.length;
	return suggestedOf(state)?.suggestion.candidates.length ?? proposalsOf(state).length;
}

/** Keeps or drops a drafted case, or the cut of a skill. */
export function toggleAuthored(loop: WatchLoop, index: number): void {
	const {authoring} = loop.state;
	const result = authoring?.result;
	if (!result || !('fitting' in result))
		return loop.dispatch({type: 'proposalChanged', index, change: {keep: !proposalsOf(loop.state)[index]?.keep}});
	const declined = new Set(result.declined);
	const name = result.fitting.skills[index]?.name ?? '';
	if (!declined.delete(name)) declined.add(name);
	return loop.set({authoring: {...authoring, result: {...result, declined}}});
}

function planKeeping({state}: WatchLoop, skill: Skill, kept: readonly Proposal[]): PlannedWrite {
	const destinations = [findDestination(state.project.options.root, draftFile(skill))];
	return {destinations, apply: () => void saveProposals(state.project, skill, kept), undo: ''};
}

/** Writes the kept cases, the accepted cuts or the candidate in this row, after a question. */
export function writeAuthored(loop: WatchLoop, row: number, onWritten: () => void): void {
	const {result, context} = loop.state.authoring ?? {};
	const finish = (): void => {
		loop.set({authoring: undefined});
		onWritten();
	};
	const cuts =
		result && 'fitting' in result ? result.fitting.skills.filter(({name}) => !result.declined.has(name)) : [];
	if (context && cuts.length > 0)
		return askToApply(loop, count(cuts.length, 'shorter description'), planCuts(context, cuts), finish);
	const suggested = suggestedOf(loop.state);
	const candidate = suggested?.suggestion.candidates[row];
	const kept = (suggested?.suggestion.drafted ?? proposalsOf(loop.state)).filter(({keep}) => keep);
	const keeping = context?.skill && kept.length > 0 ? planKeeping(loop, context.skill, kept) : undefined;
	const drafted = count(kept.length, 'model-labelled case');
	if (suggested && candidate) {
		const what = candidate.trial?.confidence ? 'this fix' : `${candidate.name}, which is not shown to work,`;
		const fix = planWrite(suggested.context, candidate);
		const write = (...writes: PlannedWrite[]): void => {
			const destinations = writes.flatMap((one) => one.destinations);
			const apply = (): void => writes.forEach((one) => one.apply());
			askToApply(loop, what, {...fix, destinations, apply}, () => {
				finish();
				rereadOwnWrite(loop);
			});
		};
		if (!keeping) return write(fix);
		// This is asked first, since the save of the fix would close an open question.
		const question = {text: `Keep the ${drafted} with the fix?`};
		return loop.ask(
			question,
			() => write(fix, keeping),
			() => write(fix),
		);
	}
	if (!keeping) throw new UserError('There is nothing here to write.');
	return askToApply(loop, drafted, keeping, finish);
}
