import {ablate} from '../commands/authoring/ablate.ts';
import type {AuthoringContext} from '../commands/authoring/context.ts';
import {draftCases, draftFile, saveProposals, type Proposal} from '../commands/authoring/draft.ts';
import {outlines} from '../commands/authoring/outline.ts';
import {suggest} from '../commands/authoring/suggest.ts';
import {UserError} from '../core/problem.ts';
import type {Skill} from '../core/snapshot.ts';
import {count} from '../core/text.ts';
import {defaultWriter, requireWriter} from '../engine/consult.ts';
import type {Scratch} from '../project/edit/write-description.ts';
import {measurerOf} from '../session/measure.ts';
import {askToWrite} from './labels.ts';
import type {WatchLoop} from './loop.ts';
import type {Authoring, WatchState} from './state.ts';

export type AuthoringJob = keyof typeof outlines;

const jobs: Readonly<Record<AuthoringJob, (context: AuthoringContext) => Promise<Authoring['result']>>> = {
	draft: async (context) => ({proposals: await draftCases(context)}),
	ablate: async (context) => ({ablation: await ablate(context)}),
	suggest: async (context) => ({suggestion: await suggest(context, 1)}),
};

export function isAuthoring({authoring}: WatchState): boolean {
	return authoring !== undefined && !authoring.result && !authoring.failure;
}

/** Shows the plan, and on a yes does the job. `onStart` is called when there is something to show. */
export function startAuthoring(loop: WatchLoop, job: AuthoringJob, skill: Skill, onStart: () => void): void {
	const {session} = loop;
	const {project, choice, cases, holdouts, authoring} = loop.state;
	if (authoring && isAuthoring(loop.state)) {
		onStart();
		throw new UserError(`The ${authoring.job} of ${authoring.skill.name} is still running. Press X to cancel it.`);
	}
	const base = {project, skill, choice, cases: [...cases, ...holdouts], writer: defaultWriter};
	const idle = measurerOf(session, {});
	if (job !== 'ablate') requireWriter(idle, defaultWriter);
	const task = loop.startTask('authoring', {outline: outlines[job]({...base, measurer: idle})});
	let [isShown, isDeclined] = [false, false];
	const show = (outcome: Pick<Authoring, 'result' | 'failure'>): void => {
		if (task.signal.aborted) return;
		loop.set({authoring: {job, skill, ...outcome}});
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
			show({result: await jobs[job]({...base, measurer})});
		} catch (error) {
			if (!(error instanceof UserError)) throw error;
			if (isShown || !isDeclined) show({failure: error.message});
		}
	});
}

export function proposalsOf({authoring}: WatchState): readonly Proposal[] {
	return authoring?.result && 'proposals' in authoring.result ? authoring.result.proposals : [];
}

function recommendedBy({authoring}: WatchState): Scratch | undefined {
	const result = authoring?.result;
	return result && 'suggestion' in result ? result.suggestion.recommended : undefined;
}

export function hasAuthored(state: WatchState): boolean {
	return recommendedBy(state) !== undefined || proposalsOf(state).some(({keep}) => keep);
}

/** Writes the kept cases or the recommended description, after a question. */
export function writeAuthored(loop: WatchLoop, onWritten: () => void): void {
	const skill = loop.state.authoring?.skill;
	const kept = proposalsOf(loop.state).filter(({keep}) => keep);
	const scratch = recommendedBy(loop.state);
	if (!skill || !hasAuthored(loop.state)) throw new UserError('There is nothing here to write.');
	askToWrite(
		loop,
		scratch?.file ?? draftFile(skill),
		(label) => (scratch ? `Write this description to ${label}?` : `Add ${count(kept.length, 'case')} to ${label}?`),
		() => {
			if (scratch) scratch.apply();
			else saveProposals(loop.state.project, skill, kept);
			loop.set({authoring: undefined});
			onWritten();
		},
	);
}
