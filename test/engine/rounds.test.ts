import {expect, test} from 'vitest';
import {planShots, targetsOf, type Job} from '../../src/engine/plan.ts';
import {attemptOf, fakeAgent} from '../support/fake-agent.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {openSession} from '../support/session.ts';

async function start() {
	const expected = {a1: 'pdf', a2: 'pdf', a3: 'pdf', b1: 'docx', b2: 'docx', n1: 'none'};
	const scratch = makeScratch({
		'.claude/skills/pdf/SKILL.md': skill('PDF'),
		'.claude/skills/docx/SKILL.md': skill('Word'),
		'cases/all.yaml': Object.entries(expected).map(([prompt, name]) => ({prompt, expect: name})),
	});
	const {session, read} = await openSession(scratch, await startModel(), {agent: fakeAgent(async () => attemptOf([]))});
	const {snapshot, cases} = read();
	const arms = session.arms({poolKey: '', ...session.saveVariant(snapshot)}, [
		{poolKey: 'X', model: 'haiku'},
		{poolKey: 'Y', model: 'sonnet'},
	]);
	await session.probes.runAll(arms);
	return {results: session.results, arms, cases};
}

function orderOf(jobs: readonly Job[]): string {
	return jobs.map(({arm, item}) => item.prompt + arm.poolKey).join(' ');
}

test('every case gets one shot before the second, spread over the skills', async () => {
	const {results, arms, cases} = await start();

	expect(orderOf(planShots(results, targetsOf(arms.slice(0, 1), cases, 2)))).toBe(
		'a1X b1X n1X a2X b2X a3X a1X b1X n1X a2X b2X a3X',
	);
});

test('the arms of a comparison take turns within each round', async () => {
	const {results, arms, cases} = await start();

	expect(orderOf(planShots(results, targetsOf(arms, cases.slice(0, 2), 2)))).toBe('a1X a1Y a2X a2Y a1X a1Y a2X a2Y');
});

test("a caller's own order of cases is kept, and so is one arm before another", async () => {
	const {results, arms, cases} = await start();
	const chosen = cases.slice(1, 4).toReversed();
	const groups = arms.flatMap((arm) => chosen.map((item) => [{arm, item, shots: 2}]));

	expect(orderOf(planShots(results, groups))).toBe('b1X a3X a2X b1X a3X a2X b1Y a3Y a2Y b1Y a3Y a2Y');
});
