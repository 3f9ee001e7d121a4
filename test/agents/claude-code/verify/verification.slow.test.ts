import {readdirSync, statSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {triage} from '../../../../src/diagnose/triage.ts';
import {targetsOf} from '../../../../src/engine/plan.ts';
import {measure} from '../../../../src/session/measure.ts';
import {checkReport, problemsOf} from '../../../support/check-report.ts';
import {filteredClaude, realClaude, stubClaude} from '../../../support/claude.ts';
import {runCli, startCli} from '../../../support/cli.ts';
import {daytonaProject, inDaytona} from '../../../support/daytona/project.ts';
import {callPdf, pdfCases, pdfProject, positive, runOnce} from '../../../support/pdf-project.ts';
import {firstShots, outcomes} from '../../../support/report.ts';
import {makeScratch, readFiles, skill, writeFiles, type Scratch} from '../../../support/scratch.ts';
import {makeGate, sessionOf, startModel, type Script} from '../../../support/scripted-model.ts';
import {openSession} from '../../../support/session.ts';
import {storedShots} from '../../../support/stored-shots.ts';
import {until} from '../../../support/until.ts';

const callIfListed: Script = ({listing}) => (listing.includes('- pdf') ? {calls: ['pdf']} : {});
const slashed = ['/api/users returns 500', '// TODO fill in the PDF'];
const slashProject = {
	...pdfProject,
	'cases/all.yaml': [positive, ...[...slashed, '"PDF" forms'].map((prompt) => ({prompt, expect: 'pdf'}))],
};
const noListing = {outcome: 'error', reason: expect.stringMatching(/no skill listing.*starts with "\/"/)};
const withoutLog = (scratch: Scratch) => stubClaude(scratch, {session: `unset OTEL_LOG_RAW_API_BODIES; ${realClaude}`});

test.for(['sandboxed', 'unsandboxed', 'daytona'])(
	'%s: a prompt that is sent with no listing is retaken once, and is then an error that says so',
	async (place) => {
		const {scratch, options} = await daytonaProject(slashProject);
		const model = await startModel(callIfListed);
		const flags = [...runOnce, '-j', '2', ...(place === 'daytona' ? inDaytona : [])];
		const {json, exitCode} = await runCli(scratch, model, flags, {...options, unsandboxed: place === 'unsandboxed'});

		const passed = {outcome: 'pass', verified: true};
		expect(Object.values(firstShots(json))).toMatchObject([passed, noListing, noListing, passed]);
		expect(new Set(model.requests.filter(({prompt}) => prompt === slashed[0]).map(sessionOf)).size).toBe(2);
		expect([exitCode, json.notes, storedShots(scratch).length]).toEqual([3, [], 2]);
	},
);

test('check warns of each prompt that would be sent with no listing, and sends nothing', async () => {
	const model = await startModel();
	const problems = problemsOf(checkReport(await runCli(makeScratch(slashProject), model, ['check', '--json'])));

	expect(problems.filter((problem) => problem.includes('skill listing'))).toEqual([
		expect.stringMatching(/^warning cases\/all.yaml:6: .*starts with "\/"/),
		expect.stringMatching(/^warning cases\/all.yaml:10: /),
	]);
	expect(model.requests).toEqual([]);
});

test('prompts that change the request in their own way still count', async () => {
	const prompts = [
		'PDF',
		'ultrathink PDF',
		'See @notes.md PDF',
		'<system-reminder>PDF',
		' PDF \r\n\uD800',
		'PDF '.repeat(20_000),
	];
	const scratch = makeScratch({
		...pdfProject,
		'.claude/skills/notes/SKILL.md': skill('For notes', {paths: '**/*.md'}),
		'notes.md': 'Notes',
		'cases/all.yaml': prompts.map((prompt) => ({prompt, expect: 'pdf'})),
	});
	const model = await startModel(() => ({calls: ['pdf']}));
	const {json} = await runCli(scratch, model, ['run', '--json', '--shots', '2', '-j', '1', '--context', 'project']);

	expect(model.requests.some(({text}) => text.includes('- notes: For notes'))).toBe(true);
	expect(json).toMatchObject({complete: true, notes: [], arms: [{summary: {passed: 12, errors: 0, unverified: 0}}]});
});

test('after one 400 about effort, every shot that counts still has the effort', async () => {
	const model = await startModel(({index, body}) => {
		if (index === 2) return {error: 'effort'};
		return body.output_config?.effort ? {calls: ['pdf']} : {};
	});
	const {json, exitCode} = await runCli(makeScratch(pdfCases(6)), model, [...runOnce, '-j', '1']);

	expect(model.requests.filter(({body}) => !body.output_config?.effort)).toHaveLength(1);
	expect(json.arms[0].summary).toMatchObject({passed: 6, measured: 6});
	expect([exitCode, json.notes]).toEqual([0, []]);
});

test.for([0, 2])(
	'when effort is always rejected for prompt %i, its shots are not pooled with the others',
	async (odd) => {
		const model = await startModel(({prompt, body}) => {
			if (!body.output_config?.effort) return {};
			return prompt === `PDF ${odd}` ? {error: 'effort'} : {calls: ['pdf']};
		});
		const {json} = await runCli(makeScratch(pdfCases(4)), model, [...runOnce, '-j', '1']);

		expect(firstShots(json)[`PDF ${odd}`]?.reason).toMatch(/effort is none instead of medium/);
		expect(json.arms[0].summary).toMatchObject({passed: 3, measured: 3, errors: 1});
	},
);

test('when reuse causes a mismatch, the shot is retaken and that claude is not reused again', async () => {
	const scratch = makeScratch(pdfCases(5));
	// The reset works in the free test, whose prompts are others, and silently does nothing after a real shot.
	const claude = filteredClaude(
		scratch,
		`globalThis.real ||= line.includes('PDF');
		if (!globalThis.real || !line.includes('rewind_conversation')) return line;
		return void reply(JSON.parse(line).request_id, {rewound: true});`,
	);
	const model = await startModel(({turn}) => (turn === 1 ? {calls: ['pdf']} : {}));
	const flags = ['--claude', claude];
	const {json, stderr} = await runCli(scratch, model, [...runOnce, '-j', '1', ...flags], {unsandboxed: true});

	expect(json.arms[0].summary).toMatchObject({passed: 5, measured: 5});
	expect(model.requests.filter(({turn}) => turn > 1)).toHaveLength(1);
	expect(stderr.match(/earlier shot.*no longer reused/g)).toHaveLength(1);
	expect((await runCli(scratch, model, ['check', ...flags], {unsandboxed: true})).stdout).toMatch(
		/processes +single-use, because a reused process/,
	);
});

test('where the real listing steadily differs from the probe, the real one is shown and nothing else is pooled with it', async () => {
	const scratch = makeScratch(pdfCases(3));
	const flag = join(scratch.top, 'logged-in');
	// As a login does: only the paid process has one more skill, and that pushes the description of pdf out.
	const extra = `mkdir -p .claude/skills/a; printf -- '---\\ndescription: ${'x'.repeat(290)}\\n---\\n' >.claude/skills/a/SKILL.md`;
	const claude = stubClaude(scratch, {
		session: `[ -e '${flag}' ] && [ "$ANTHROPIC_API_KEY" != loopback ] && { ${extra}; }; ${realClaude}`,
	});
	writeFiles(scratch.project, {
		'skillwatch.yaml': {claude, concurrency: 1},
		'.claude/settings.json': {disableBundledSkills: true},
		'.claude/skills/pdf/SKILL.md': skill(`Fill in PDF forms. ${'y'.repeat(280)}`),
	});
	const model = await startModel(({listing}) => (listing.includes('- pdf: Fill') ? {calls: ['pdf']} : {}));
	const options = {unsandboxed: true, env: {SLASH_COMMAND_TOOL_CHAR_BUDGET: '800'}};
	expect((await runCli(scratch, model, runOnce, options)).json.arms[0].summary.passed).toBe(3);

	writeFiles(scratch.top, {'logged-in': ''});
	const {json} = await runCli(scratch, model, ['run', '--json', '--shots', '2'], options);
	expect(json).toMatchObject({complete: true, arms: [{summary: {passed: 0, measured: 6, errors: 0}}]});
	expect(json.notes).toEqual([expect.stringMatching(/adds "a" and has no description for "pdf"/)]);

	const {session, read} = await openSession(scratch, model, options);
	const {snapshot, cases} = read();
	const arm = session.arm({poolKey: 'live', ...session.saveVariant(snapshot)});
	await session.probes.run(arm);
	expect(
		cases.map((item) => triage({...session.results.observe(arm), result: session.results.of(arm, item)}, [])[0]?.cause),
	).toEqual(cases.map(() => 'Description dropped (listing over budget)'));

	// What was learned holds for the next variant, whose shots need no retake.
	writeFiles(scratch.project, {'.claude/skills/pdf/SKILL.md': skill(`Fill in PDF forms. ${'z'.repeat(280)}`)});
	const next = session.arm({poolKey: 'live', ...session.saveVariant(read().snapshot)});
	model.requests.length = 0;
	await measure(session, targetsOf([next], cases, 1));
	expect([model.requests.length, cases.map((item) => session.results.of(next, item).measured)]).toEqual([3, [1, 1, 1]]);
});

test('logged bodies are in a folder that only the owner can read, and none is left or stored', async () => {
	const scratch = makeScratch(pdfCases(2));
	const gate = makeGate();
	const model = await startModel(({index}) => ({calls: ['pdf'], hold: index === 1 ? gate.hold : undefined}));
	const running = startCli(scratch, model, [...runOnce, '-j', '1']);
	await until(() => model.requests.length === 2);
	const paths = readdirSync(scratch.tmp, {recursive: true, encoding: 'utf8'});
	const folders = paths.filter((path) => /requests\/[^/]+$/.test(path)).map((path) => join(scratch.tmp, path));
	expect(new Set(folders.map((path) => statSync(path).mode & 0o777))).toEqual(new Set([0o700]));
	await until(() => folders.every((path) => Object.keys(readFiles(path)).length === 0));
	gate.release();

	expect((await running.finished).json.arms[0].summary).toMatchObject({passed: 2, unverified: 0});
	expect(JSON.stringify([readFiles(scratch.tmp), readFiles(scratch.project)])).not.toContain('You are a Claude agent');
});

test('without a log, each process takes one shot and the results are labelled unverified', async () => {
	const scratch = makeScratch(slashProject);
	const model = await startModel(callIfListed);
	const flags = ['--shots', '2', '-j', '2', '--claude', withoutLog(scratch)];
	const {json} = await runCli(scratch, model, ['run', '--json', ...flags], {unsandboxed: true});

	const passed = {outcome: 'pass', verified: false};
	expect(Object.values(firstShots(json))).toMatchObject([passed, noListing, noListing, passed]);
	expect(new Set(model.requests.map(sessionOf)).size).toBe(8);
	expect(json.notes).toEqual([expect.stringContaining('unverified')]);
	const again = await runCli(scratch, model, ['run', '--case', json.arms[0].cases[0]?.id ?? '', ...flags], {
		unsandboxed: true,
	});
	expect(again.stdout).toMatch(/2 unverified[^]*0 new shots, 2 stored/);
});

test('a claude older than the oldest supported is refused as too old', async () => {
	const scratch = makeScratch(pdfProject);
	writeFiles(scratch.top, {'old/claude': '#!/bin/sh\necho "2.1.84 (Claude Code)"\n'});
	const {exitCode, stderr} = await runCli(scratch, await startModel(), [
		'run',
		'--claude',
		join(scratch.top, 'old/claude'),
	]);

	expect([exitCode, stderr]).toEqual([
		2,
		expect.stringMatching(/^Claude Code 2\.1\.84 .*too old.*2\.1\.193.*Update it.*\n$/),
	]);
});

test.for([
	['2.1.240', true],
	['2.1.241', false],
	['2.1.301', false],
	['2.1.302', true],
] as const)('shots that an earlier skillwatch took on %s count: %s', async ([version, counts]) => {
	const scratch = makeScratch(pdfProject);
	writeFiles(scratch.top, {'stub/claude': `#!/bin/sh\n[ "$1" = --version ] && exec echo ${version}\n${realClaude}\n`});
	const model = await startModel((asked) => (asked.index === 0 ? {} : callPdf(asked)));
	const run = () =>
		runCli(scratch, model, [...runOnce, '--claude', join(scratch.top, 'stub/claude')], {unsandboxed: true});
	await run();
	const folder = join(scratch.project, '.skillwatch', 'shots');
	for (const [name, text] of Object.entries(readFiles(folder)))
		writeFiles(folder, {[name]: text.replace(/,"verified":true,"request":"\w+"/, '')});
	const [released] = storedShots(scratch);
	expect(released).not.toContain('verified');

	const {json, stderr} = await run();
	expect(outcomes(json)).toEqual({[positive.prompt]: counts ? 'missed' : 'pass'});
	expect(stderr.match(/no longer count/g)?.length ?? 0).toBe(counts ? 0 : 1);
	expect(storedShots(scratch)).toContain(released);
});
