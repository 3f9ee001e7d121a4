import {changeProposal, proposalsOf, startAuthoring, writeAuthored, type Job} from '../../watch/authoring.ts';
import {findSkill} from '../../watch/variants.ts';
import type {Context} from './actions.ts';

export function start({bench, focus}: Context, job: Job): void {
	startAuthoring(bench, job, findSkill(bench, focus.skillRow?.name), () => {
		focus.cursors.proposals = 0;
		focus.open('authoring');
	});
}

export function toggle({bench, focus}: Context): void {
	changeProposal(bench, focus.cursors.proposals, ({keep}) => ({keep: !keep}));
}

export function editPrompt({bench, focus}: Context): void {
	const index = focus.cursors.proposals;
	const proposal = proposalsOf(bench)[index];
	if (proposal)
		focus.ask('Prompt', proposal.prompt, (prompt) => changeProposal(bench, index, () => ({prompt, keep: true})));
}

export function write({bench, focus}: Context): void {
	writeAuthored(bench, () => focus.open('main'));
}
