import {ablate} from '../authoring/ablate.ts';
import {draftCases, draftFile, saveProposals, type Proposal} from '../authoring/draft.ts';
import {outlines} from '../authoring/outline.ts';
import {suggest} from '../authoring/suggest.ts';
import type {AuthoringContext} from '../authoring/context.ts';
import {dollars} from '../core/money.ts';
import {UserError} from '../core/problem.ts';
import type {Skill} from '../core/snapshot.ts';
import {count} from '../core/text.ts';
import {defaultWriter, requireWriter} from '../engine/consult.ts';
import type {Scratch} from '../project/edit/scratch.ts';
import {askToWrite} from './ask-to-write.ts';
import type {Authoring, Bench} from './state.ts';

export type Job = keyof typeof outlines;

const jobs: Readonly<Record<Job, (work: AuthoringContext) => Promise<Authoring['result']>>> = {
	draft: async (work) => ({proposals: await draftCases(work)}),
	ablate: async (work) => ({ablation: await ablate(work)}),
	suggest: async (work) => ({suggestion: await suggest(work, 1)}),
};

/** Shows the plan, and on a yes does the job. `onStart` is called when there is something to show. */
export function startAuthoring(bench: Bench, job: Job, skill: Skill, onStart: () => void): void {
	const {rig, project, choice} = bench;
	if (bench.authoring && !bench.authoring.result && !bench.authoring.failure) {
		onStart();
		throw new UserError(`The ${bench.authoring.job} of ${bench.authoring.skill.name} is still running.`);
	}
	if (job !== 'ablate') requireWriter(rig, defaultWriter);
	const state: Authoring = {job, skill};
	const take: AuthoringContext['take'] = async (planned) => {
		if (!rig.closed) await (state.batch = rig.engine.run(planned, true)).done;
	};
	const work = {rig, project, skill, choice, cases: [...bench.cases, ...bench.holdouts], writer: defaultWriter, take};
	const onYes = async (): Promise<void> => {
		bench.authoring = state;
		onStart();
		try {
			state.result = await jobs[job](work);
		} catch (error) {
			if (!(error instanceof UserError)) throw error;
			state.failure = error.message;
		}
		bench.changed();
	};
	bench.question = {
		text: `${outlines[job](work)} ${dollars(Math.max(0, rig.budget.capUsd - rig.budget.spentUsd))} is left under the cap. Go on?`,
		onYes,
	};
}

export function proposalsOf({authoring}: Bench): Proposal[] {
	return authoring?.result && 'proposals' in authoring.result ? authoring.result.proposals : [];
}

export function changeProposal(bench: Bench, index: number, change: (proposal: Proposal) => Partial<Proposal>): void {
	const proposals = proposalsOf(bench);
	if (proposals[index]) proposals[index] = {...proposals[index], ...change(proposals[index])};
}

function recommendedBy({authoring}: Bench): Scratch | undefined {
	const result = authoring?.result;
	return result && 'suggestion' in result ? result.suggestion.recommended : undefined;
}

export function hasAuthored(bench: Bench): boolean {
	return recommendedBy(bench) !== undefined || proposalsOf(bench).some(({keep}) => keep);
}

/** Writes the kept cases or the recommended description, after a question. */
export function writeAuthored(bench: Bench, onWritten: () => void): void {
	const skill = bench.authoring?.skill;
	const kept = proposalsOf(bench).filter(({keep}) => keep);
	const scratch = recommendedBy(bench);
	if (!skill || !hasAuthored(bench)) throw new UserError('There is nothing here to write.');
	askToWrite(
		bench,
		scratch?.file ?? draftFile(skill),
		(label) => (scratch ? `Write this description to ${label}?` : `Add ${count(kept.length, 'case')} to ${label}?`),
		() => {
			if (scratch) scratch.apply();
			else saveProposals(bench.project, skill, kept);
			bench.authoring = undefined;
			onWritten();
		},
	);
}
