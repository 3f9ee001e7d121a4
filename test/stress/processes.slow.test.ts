import {randomInt} from 'node:crypto';
import {setTimeout as sleep} from 'node:timers/promises';
import {expect, test} from 'vitest';
import {stubClaude} from '../support/claude.ts';
import {runCli, startCli} from '../support/cli.ts';
import {bubblewrapWorks} from '../support/environment.ts';
import {callPdf, pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {descendantsOf, processesWith, survivors} from '../support/processes.ts';
import {firstShots} from '../support/report.ts';
import {makeScratch, readFiles, wiring} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {seeded} from '../support/simulation.ts';
import {storedShots} from '../support/stored-shots.ts';
import {until} from '../support/until.ts';

const modes = [...(bubblewrapWorks ? ['sandboxed'] : []), ...(process.platform === 'linux' ? ['unsandboxed'] : [])];
// Every other case is missed, so a shot filed under the wrong prompt would show.
const cases = Array.from({length: 10}, (_, index) => ({
	prompt: `${index % 2 ? 'Form' : 'PDF'} ${index}`,
	expect: 'pdf',
}));
const project = {...pdfProject, 'cases/all.yaml': cases};

test('kill -9 at random moments loses no stored shot, counts none twice, and leaves no process or damage', async () => {
	const scratch = makeScratch(project);
	const files = readFiles(scratch.project);
	const model = await startModel(callPdf);
	const flags = ['run', '--json', '--shots', '3', '-j', '2'];
	// The first kill falls in the start, and the others among the shots.
	const random = seeded(20_270_101);
	const moments = [0, 1, 2, 3].map((round) => ({
		requests: round && 1 + Math.floor(4 * random()),
		ms: (round ? 40 : 1200) * random(),
	}));
	const kept = new Set<string>();
	for (const {requests, ms} of moments) {
		const goal = model.requests.length + requests;
		const killed = startCli(scratch, model, flags);
		await until(() => model.requests.length >= goal || killed.output.stdout !== '');
		await sleep(ms);
		const family = descendantsOf(killed.pid);
		killed.signal('SIGKILL');
		await killed.finished;
		await until(() => survivors(family).length === 0);
		for (const line of storedShots(scratch)) kept.add(line);
	}
	const {json} = await runCli(scratch, model, flags);

	const results = json.arms[0].cases;
	expect(results.map(({passed, measured}) => `${passed}/${measured}`)).toEqual(
		cases.map((_, index) => (index % 2 ? '0/3' : '3/3')),
	);
	expect(results.flatMap(({shots}) => shots.filter(({cached}) => cached))).toHaveLength(kept.size);
	expect(readFiles(scratch.project)).toMatchObject(files);
});

test.for([
	['crashes', 'kill -SEGV $$', /was ended by SIGSEGV|exited with code 139/],
	['prints garbage', String.raw`printf '\033[2J\377{"type":\n[1]\nnonsense\n'`, /exited with code 0: nonsense/],
] as const)('a claude that %s stops the run with one message, and no rate', async ([, session, reason]) => {
	const scratch = makeScratch(project);
	const flags = ['run', '--claude', stubClaude(scratch, {session})];
	const {exitCode, stdout, stderr} = await runCli(scratch, await startModel(), flags);

	expect(stderr.match(/^Stopped: .*"claude -p hello"/gm)).toEqual([expect.stringMatching(reason)]);
	expect([exitCode, storedShots(scratch)]).toEqual([3, []]);
	expect(stdout).toContain('Incomplete. No case was measured.');
	expect(stdout + stderr).not.toContain('\u001B');
});

test('a model that never replies stops the run after a few time-outs, and one that stalls in mid-reply is an error', async () => {
	const scratch = makeScratch(project);
	const silent = await startModel(() => ({stall: 'after-headers'}));
	const stopped = await runCli(scratch, silent, ['run', '--json', '--timeout', '1', '-j', '3']);
	expect(stopped.json).toMatchObject({stopped: expect.stringContaining('timed out'), arms: [{summary: {rate: null}}]});
	expect(silent.requests.length).toBeLessThan(9);

	const stalling = await startModel(() => ({text: 'Let me think about it', stall: 'mid-reply'}));
	const {json} = await runCli(makeScratch(pdfProject), stalling, [...runOnce, '--timeout', '1']);
	expect(firstShots(json)[positive.prompt]).toMatchObject({
		outcome: 'error',
		reason: expect.stringMatching(/^timed out/),
	});
});

test.for(modes)(
	'a hook that floods its output and leaves children is measured, and none outlives it (%s)',
	async (mode) => {
		const child = `sleep 600.${randomInt(1e9)}`;
		const command = `(${child} >/dev/null 2>&1 &); node -e 'console.log("flood ".repeat(1e6))'`;
		const scratch = makeScratch({...pdfProject, '.claude/settings.json': {hooks: wiring({UserPromptSubmit: command})}});
		let living = 0;
		const model = await startModel(() => {
			living = processesWith(child).length;
			return {calls: ['pdf']};
		});
		const {json} = await runCli(scratch, model, runOnce, {unsandboxed: mode === 'unsandboxed'});

		expect(firstShots(json)[positive.prompt]).toMatchObject({outcome: 'pass', hooks: [{delivery: 'cut'}]});
		expect(storedShots(scratch).join().length).toBeLessThan(20_000);
		expect(living).toBe(1);
		await until(() => processesWith(child).length === 0);
	},
);
