import {rmSync} from 'node:fs';
import {join} from 'node:path';
import fc from 'fast-check';
import {expect, onTestFinished, test} from 'vitest';
import {planShots} from '../../../../src/engine/plan.ts';
import {Session} from '../../../../src/app/session.ts';
import {typedCase} from '../../../../src/project/cases/typed-case.ts';
import {filteredClaude} from '../../../support/claude.ts';
import {runCli} from '../../../support/cli.ts';
import {callPdf, pdfCases, pdfProject, runOnce} from '../../../support/pdf-project.ts';
import {openRig} from '../../../support/session.ts';
import {makeScratch, skill, wiring, writeFiles, type Scratch} from '../../../support/scratch.ts';
import {sessionOf, startModel, type Asked} from '../../../support/scripted-model.ts';
import {until} from '../../../support/until.ts';

// All but what differs between any two new processes: ids, the billing line and, unconfined, the slot's number.
function comparable({body: {metadata: _metadata, system, ...rest}}: Asked): string {
	return JSON.stringify([system?.slice(1), rest]).replaceAll(/(?<=skillwatch-\w+[/-][\da-f]{8})-\d+/g, '');
}

const oncePerSession = `#!/bin/sh
mark="/tmp/said-$(grep -o '"session_id":"[^"]*"' | grep -o '[0-9a-f-]\\{36\\}')"
[ -d "$TMPDIR" ] && mark="$TMPDIR/\${mark#/tmp/}"
[ -e "$mark" ] || { touch "$mark"; echo "Said once"; }
`;

const hooks = (commands: Record<string, string>) => ({'.claude/settings.json': {hooks: wiring(commands)}});
const moves: Record<string, (project: string, step: number) => void> = {
	edit: (project, step) => writeFiles(project, {'.claude/skills/pdf/SKILL.md': skill(`PDF forms, edit ${step}`)}),
	add: (project, step) => writeFiles(project, {[`.claude/skills/extra/SKILL.md`]: skill(`Added in ${step}`)}),
	remove: (project) => rmSync(join(project, '.claude/skills/extra'), {recursive: true, force: true}),
	command: (project, step) => writeFiles(project, {'.claude/commands/ship.md': `Ship it, ${step}\n`}),
	echoHook: (project, step) => writeFiles(project, hooks({UserPromptSubmit: `echo Hint ${step}`})),
	statefulHook: (project) =>
		writeFiles(project, {
			...hooks({UserPromptSubmit: '.claude/hooks/once.sh'}),
			'.claude/hooks/once.sh': oncePerSession,
		}),
	startHook: (project, step) => writeFiles(project, hooks({SessionStart: `echo Start ${step}`})),
	noHook: (project) => writeFiles(project, hooks({})),
};

test('through random saves, hook edits and cancellations, each request equals a new process’s', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'.claude/skills/typed/SKILL.md': skill('For TypeScript', {paths: '**/*.md'}),
	});
	const model = await startModel(({prompt}) =>
		prompt.startsWith('Stall')
			? {stall: 'mid-reply', text: 'Well then'}
			: prompt.includes('Read')
				? {calls: [{name: 'Read', input: {file_path: 'a.md'}}]}
				: {calls: ['pdf']},
	);
	const {rig, read} = await openRig(scratch, model);
	const single = await Session.open(read(), {...rig.settings, reuse: false}, {patient: false, warn: () => {}});
	onTestFinished(() => single.close());
	expect(await rig.claude.pool.prove()).toEqual({holds: true});

	// Every move once in a seeded order, each followed by a plain edit so that a used process meets changed skills.
	const [order = []] = fc.sample(fc.shuffledSubarray(Object.keys(moves), {minLength: Object.keys(moves).length}), {
		seed: 7,
		numRuns: 1,
	});
	const preludes = fc.sample(
		fc.constantFrom('Stall', 'Plain', 'ultrathink +500k', 'See @.claude/skills/pdf/SKILL.md', 'Read it', 'Stall'),
		{seed: 11, numRuns: 16},
	);
	const sessions: unknown[] = [];
	for (const [step, move] of ['noHook', 'edit', ...order, 'noHook', 'add', 'edit', 'remove'].entries()) {
		moves[move]?.(scratch.project, step);
		const {snapshot} = read();
		const shoot = (on: Session, prompt: string) => {
			const arm = on.storedArm({lane: 'live', snapshot, variant: 'v', view: 'fresh'});
			return on.engine.run(planShots([arm], [typedCase(prompt, [], snapshot.skills)], () => 1));
		};
		const prelude = `${preludes[step]} ${step}`;
		const before = shoot(rig, prelude);
		if (prelude.startsWith('Stall')) {
			await until(() => model.requests.some(({prompt}) => prompt === prelude));
			rig.engine.cancel([before]);
		}
		await before.done;
		await shoot(rig, `Step ${step}`).done;
		await shoot(single, `Step ${step}`).done;

		const [warm, fresh] = model.requests.filter(({prompt}) => prompt === `Step ${step}`);
		expect(comparable(warm as Asked), `step ${step}: ${move} after "${prelude}"`).toBe(comparable(fresh as Asked));
		sessions.push(sessionOf(warm as Asked));
	}
	expect(
		model.requests.filter(({text, prompt}) => text.includes('Said once') && prompt.startsWith('Step')).length,
	).toBeGreaterThanOrEqual(2);
	expect(new Set(sessions).size).toBeLessThan(sessions.length - 1);
});

const manyCases = pdfCases(5);

test('a reused process reports each shot’s own cost, and --no-reuse takes a process a shot', async () => {
	const model = await startModel(() => ({calls: ['pdf'], usage: {input: 10_000, output: 100}}));
	const reused = await runCli(makeScratch(manyCases), model, [...runOnce, '-j', '1']);
	expect(new Set(model.requests.splice(0).map(sessionOf)).size).toBe(1);
	const single = await runCli(makeScratch(manyCases), model, [...runOnce, '-j', '2', '--no-reuse']);
	expect(new Set(model.requests.map(sessionOf)).size).toBe(5);

	const [first] = single.json.arms[0].cases;
	expect(first?.shots[0]?.costUsd).toBeGreaterThan(0);
	for (const {shots} of reused.json.arms[0].cases)
		expect(shots[0]?.costUsd).toBeCloseTo(first?.shots[0]?.costUsd ?? 0, 9);
});

// The real program behind a filter that renames the reset, as a version without it would see it.
function withoutReset(scratch: Scratch): string {
	return filteredClaude(scratch, `return line.replace('rewind_conversation', 'no_such_request')`);
}

test('a claude that refuses the reset gets a process a shot, and check says so', async () => {
	const scratch = makeScratch(manyCases);
	const model = await startModel(callPdf);
	const flags = ['--claude', withoutReset(scratch)];
	const {json, exitCode} = await runCli(scratch, model, [...runOnce, '-j', '2', ...flags], {unconfined: true});

	expect([exitCode, json.arms[0].summary.passed]).toEqual([0, 5]);
	expect(new Set(model.requests.map(sessionOf)).size).toBe(5);
	expect(model.requests.map(({turn}) => turn)).toEqual([1, 1, 1, 1, 1]);
	expect((await runCli(scratch, model, ['check', ...flags], {unconfined: true})).stdout).toMatch(
		/processes +single-use, because claude refused/,
	);
});

test('an overload lowers concurrency, loses no shot, and is recovered from', async () => {
	const model = await startModel(({index}) => (index < 3 ? {error: 529} : {calls: ['pdf']}));
	const {rig, read} = await openRig(makeScratch(manyCases), model);
	const {snapshot, cases} = read();
	const arm = rig.arm({lane: 'live', ...rig.keep(snapshot)});
	const limits: number[] = [];
	rig.engine.on('shot', () => limits.push(rig.engine.throttle.limit));
	await rig.engine.run(planShots([arm], cases, () => 1)).done;
	await rig.engine.run(planShots([arm], cases, () => 7)).done;

	expect(cases.map((item) => [arm.result(item).passed, arm.result(item).shots.length])).toEqual(
		cases.map(() => [7, 7]),
	);
	expect(Math.min(...limits)).toBeLessThan(rig.settings.concurrency);
	expect(limits.at(-1)).toBeGreaterThan(Math.min(...limits));
});
