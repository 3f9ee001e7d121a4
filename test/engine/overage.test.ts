import {expect, test} from 'vitest';
import type {Agent} from '../../src/agents/agent.ts';
import {readRun, run} from '../../src/commands/run/run.ts';
import type {Host} from '../../src/session/host.ts';
import {togglePause} from '../../src/watch/runs.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {pdfCases, pdfProject} from '../support/pdf-project.ts';
import {startProject} from '../support/planning.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {startWatch} from '../support/watch.ts';

// As Claude Code does, it says so once, when the state changes.
function overageAt(shot: number): {agent: Agent; sent: () => number} {
	let sent = 0;
	return {agent: fakeAgent(async () => ({...attemptOf(['pdf'], 0.001), overage: ++sent === shot})), sent: () => sent};
}

test.for([
	{name: 'stops with nobody to ask', shots: 2, stops: true},
	{name: 'stops on a no', answer: false, shots: 2, stops: true},
	{name: 'goes on after a yes', answer: true, shots: 5},
	{name: 'goes on unasked with --yes', answer: false, yes: true, asks: 0, shots: 5},
	{name: 'asks nothing after the last shot', answer: false, at: 5, asks: 0, shots: 5},
])('at extra usage, a run says so and $name', async ({answer, yes, at = 2, asks = 1, shots, stops = false}) => {
	const {flags} = await startProject(pdfCases(5));
	const {agent, sent} = overageAt(at);
	const questions: string[] = [];
	const confirm = async (question: string): Promise<boolean> => questions.push(question) > 0 && answer === true;
	const host: Host = {agent, onEvent() {}, confirm: answer === undefined ? undefined : confirm};
	const result = await run(readRun({...flags, shots: 1, concurrency: 1, yes}, host), host);

	expect([sent(), questions.length]).toEqual([shots, answer === undefined ? 0 : asks]);
	expect(result.notes).toEqual([expect.stringContaining('extra usage is being billed')]);
	expect(result.stopped ?? '').toMatch(stops ? /extra usage.*--yes/ : /^$/);
});

test('at extra usage the workbench pauses, also for the next save, until the user continues', async () => {
	const {agent, sent} = overageAt(1);
	const {loop, change, idle} = await startWatch(makeScratch(pdfProject), await startModel(), {shots: 3}, {agent});
	await change({'.claude/skills/pdf/SKILL.md': skill('Fill in PDF files')});
	expect(await until(() => loop.session.scheduler.halt)).toMatchObject({kind: 'overage'});
	await change({'.claude/skills/pdf/SKILL.md': skill('Fill in any PDF')});
	await until(() => !loop.session.scheduler.isIdle);
	expect(sent()).toBe(1);

	togglePause(loop);
	await idle();
	expect([sent() > 3, loop.session.scheduler.halt]).toEqual([true, undefined]);
});
