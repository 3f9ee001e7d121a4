import {ablationWarning, notShownIn} from '../../diagnose/not-shown.ts';
import {proposalsOf, startAuthoring, writeAuthored, type AuthoringJob} from '../../watch/authoring.ts';
import {findSkill} from '../../watch/variants.ts';
import type {KeyContext} from './actions.ts';

export function start({loop, screen}: KeyContext, job: AuthoringJob): void {
	const skill = findSkill(loop, screen.skillRow?.name);
	const begin = (): void =>
		startAuthoring(loop, job, skill, () => {
			screen.dispatch({type: 'cursorSet', list: 'proposals', index: 0});
			screen.open('authoring');
		});
	const {arm, probe} = loop.session.results.observe(loop.state.live);
	const found = job === 'ablate' && notShownIn(arm.snapshot, probe?.listing, skill.name);
	if (found) loop.ask({text: `${ablationWarning(found)} Ablate it anyway?`}, begin);
	else begin();
}

export function toggle({loop, screen}: KeyContext): void {
	const index = screen.focus.cursors.proposals;
	loop.dispatch({type: 'proposalChanged', index, change: {keep: !proposalsOf(loop.state)[index]?.keep}});
}

export function editPrompt({loop, screen}: KeyContext): void {
	const index = screen.focus.cursors.proposals;
	const proposal = proposalsOf(loop.state)[index];
	if (proposal)
		screen.askText('Prompt', proposal.prompt, (prompt) =>
			loop.dispatch({type: 'proposalChanged', index, change: {prompt, keep: true}}),
		);
}

export function write({loop, screen}: KeyContext): void {
	writeAuthored(loop, () => screen.open('main'));
}
