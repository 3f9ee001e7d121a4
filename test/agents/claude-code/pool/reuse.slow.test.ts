import {rmSync} from 'node:fs';
import {join} from 'node:path';
import fc from 'fast-check';
import {expect, onTestFinished, test} from 'vitest';
import type {ClaudeCodeAgent} from '../../../../src/agents/claude-code/agent.ts';
import {targetsOf} from '../../../../src/engine/plan.ts';
import {typedCase} from '../../../../src/project/cases/written-case.ts';
import {measure} from '../../../../src/session/measure.ts';
import {Session} from '../../../../src/session/session.ts';
import {filteredClaude} from '../../../support/claude.ts';
import {runCli} from '../../../support/cli.ts';
import {callPdf, pdfCases, pdfProject, runOnce} from '../../../support/pdf-project.ts';
import {makeScratch, skill, wiring, writeFiles, type Scratch} from '../../../support/scratch.ts';
import {sessionOf, startModel, type Asked} from '../../../support/scripted-model.ts';
import {openSession} from '../../../support/session.ts';
import {until} from '../../../support/until.ts';

// All but what differs between any two new processes: ids, the billing line and, unsandboxed, the slot's number.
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
	const {session, read} = await openSession(scratch, model);
	const single = await Session.open(read(), {...session.settings, reuse: false}, {watching: false, onMessage() {}});
	onTestFinished(() => single.close());
	expect(await (session.agents.get('claude-code') as ClaudeCodeAgent).pool.prove()).toEqual({holds: true});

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
		const shoot = (on: Session, prompt: string, signal?: AbortSignal) => {
			const arm = on.buildArm({poolKey: 'live', snapshot, variant: 'v', view: 'fresh'});
			// Without a probe, so that only these shots use the processes.
			on.probes.load(arm);
			return measure(on, targetsOf([arm], [typedCase(prompt, [], snapshot.skills)], 1), {signal});
		};
		const prelude = `${preludes[step]} ${step}`;
		const controller = new AbortController();
		const before = shoot(session, prelude, controller.signal);
		if (prelude.startsWith('Stall')) {
			await until(() => model.requests.some(({prompt}) => prompt === prelude));
			controller.abort();
		}
		await before;
		await shoot(session, `Step ${step}`);
		await shoot(single, `Step ${step}`);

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
	const {json, exitCode} = await runCli(scratch, model, [...runOnce, '-j', '2', ...flags], {unsandboxed: true});

	expect([exitCode, json.arms[0].summary.passed]).toEqual([0, 5]);
	expect(new Set(model.requests.map(sessionOf)).size).toBe(5);
	expect(model.requests.map(({turn}) => turn)).toEqual([1, 1, 1, 1, 1]);
	expect((await runCli(scratch, model, ['check', ...flags], {unsandboxed: true})).stdout).toMatch(
		/processes +single-use, because claude refused/,
	);
});

test('an overload lowers concurrency, loses no shot, and is recovered from', async () => {
	const model = await startModel(({index}) => (index < 3 ? {error: 529} : {calls: ['pdf']}));
	const {session, read} = await openSession(makeScratch(manyCases), model);
	const {snapshot, cases} = read();
	const arm = session.arm({poolKey: 'live', ...session.saveVariant(snapshot)});
	const limits: number[] = [];
	session.scheduler.on('shot', () => limits.push(session.scheduler.throttle.limit));
	await measure(session, targetsOf([arm], cases, 1));
	await measure(session, targetsOf([arm], cases, 7));

	expect(
		cases.map((item) => [session.results.of(arm, item).passed, session.results.of(arm, item).shots.length]),
	).toEqual(cases.map(() => [7, 7]));
	expect(Math.min(...limits)).toBeLessThan(session.settings.concurrency);
	expect(limits.at(-1)).toBeGreaterThan(Math.min(...limits));
});
