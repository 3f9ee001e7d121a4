import {expect, test} from 'vitest';
import {runCli} from '../../../support/cli.ts';
import {firstShots, outcomes} from '../../../support/report.ts';
import {makeScratch, skill} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';
import {skillCall, type Reply} from '../../../support/scripted-reply.ts';

const skills = {
	'skills/pdf/SKILL.md': skill('Fill in PDF forms'),
	'skills/sheets/SKILL.md': skill('Edit spreadsheets', {name: 'excel', 'allowed-tools': 'Bash'}),
	'skills/manual/SKILL.md': skill('Deploy', {'disable-model-invocation': true}),
};
const read = {name: 'Read', input: {file_path: 'notes.txt'}};

type Row = readonly [prompt: string, expectation: object, reply: Reply, outcome: string];

async function measure(rows: readonly Row[], flags: readonly string[] = []) {
	const cases = rows.map(([prompt, expectation]) => ({prompt, ...expectation}));
	const scratch = makeScratch({...skills, 'cases/all.yaml': cases});
	const model = await startModel(({prompt}) => rows.find(([known]) => known === prompt)?.[2] ?? {});
	const {json, exitCode} = await runCli(scratch, model, ['run', '--json', '--shots', '1', ...flags]);
	const wanted = Object.fromEntries(rows.map(([prompt, , , outcome]) => [prompt, outcome]));
	return {json, exitCode, model, wanted, shots: firstShots(json)};
}

test('each kind of reply gets its outcome, and every call in the message counts', async () => {
	const odd = `-p "quoted" 'twice' 100% $HOME 日本語のPDF`;
	const {json, exitCode, wanted, shots} = await measure([
		['third call', {expect: 'pdf'}, {calls: [read, 'sheets', 'pdf']}, 'pass'],
		['alias', {expect: 'sheets'}, {calls: ['/excel']}, 'pass'],
		['quiet negative', {expect: 'none'}, {text: 'Four.'}, 'pass'],
		[odd, {expect: 'pdf'}, {text: '日本語', calls: ['pdf', '請求書'], splitCharacters: true}, 'pass'],
		['forbidden', {expect: 'pdf', forbid: ['sheets']}, {calls: ['pdf', 'sheets']}, 'false-fire'],
		['made up', {expect: 'pdf'}, {calls: ['PDF']}, 'invented'],
		['built in', {expect: 'pdf'}, {calls: [skillCall('simplify', 'pdf')]}, 'wrong-skill'],
		['reads first', {expect: 'pdf'}, {calls: [read]}, 'explored'],
		['answers', {expect: 'pdf'}, {text: 'Like so.'}, 'missed'],
		['barred', {expect: 'manual'}, {calls: ['manual']}, 'missed'],
	]);

	expect(outcomes(json)).toEqual(wanted);
	expect(shots['third call']).toMatchObject({
		skills: ['sheets', 'pdf'],
		calls: ['Read', 'Skill(sheets)', 'Skill(pdf)'],
	});
	expect(shots.alias?.skills).toEqual(['sheets']);
	expect(shots[odd]?.skills).toEqual(['pdf', '請求書']);
	expect(json.arms[0].summary).toMatchObject({passed: 4, measured: 10, rate: 0.4, falseFires: 1, explored: 1});
	expect(exitCode).toBe(1);
});

test('a long answer is cut and counted, while silence and a broken reply are errors outside the rate', async () => {
	const endless = {text: 'word '.repeat(5000), dripMs: 20};
	const {json, exitCode, wanted, shots} = await measure(
		[
			['long answer', {expect: 'pdf'}, endless, 'missed'],
			['long negative', {expect: 'none'}, endless, 'pass'],
			['silent', {expect: 'none'}, {stall: 'after-headers'}, 'error'],
			['stalls', {expect: 'none'}, {text: 'Let me', stall: 'mid-reply'}, 'error'],
			['dropped', {expect: 'none'}, {text: 'Let me', cut: 'mid-reply'}, 'error'],
			['server fault', {expect: 'none'}, {error: 500, retryAfter: 0}, 'error'],
		],
		['--timeout', '4', '--decide-after', '0.3'],
	);

	expect(outcomes(json)).toEqual(wanted);
	expect(shots['long answer']?.cut).toBe(true);
	expect(shots.silent?.reason).toMatch(/timed out/);
	expect(shots.stalls).toMatchObject({cut: false, reason: expect.stringMatching(/timed out/)});
	expect(json.arms[0].summary).toMatchObject({passed: 1, measured: 2, errors: 4, rate: 0.5, cut: 2});
	expect(exitCode).toBe(3);
});

test('a prompt that starts with a command is listed with the reason, and never sent', async () => {
	const {json, exitCode, model} = await measure([
		['/pdf a.pdf', {expect: 'pdf'}, {}, ''],
		['Print /etc/hosts as a PDF', {expect: 'pdf'}, {calls: ['pdf']}, 'pass'],
	]);

	expect(json.arms[0].cases[0]).toMatchObject({rate: null, shots: [], skipped: expect.stringMatching(/explicit/)});
	expect(model.requests.map(({prompt}) => prompt)).toEqual(['Print /etc/hosts as a PDF']);
	expect(json.arms[0].summary.rate).toBe(1);
	expect(exitCode).toBe(0);
});
