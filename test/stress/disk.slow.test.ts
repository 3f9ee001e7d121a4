import {existsSync, readdirSync, renameSync, rmSync, symlinkSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli, startCli} from '../support/cli.ts';
import {bubblewrapWorks} from '../support/environment.ts';
import {callPdf, pdfProject, runOnce} from '../support/pdf-project.ts';
import {makeScratch, readFiles} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {storedShots} from '../support/stored-shots.ts';
import {until} from '../support/until.ts';

// Real mounts, since permissions do not stop root.
const mounting = (...mounts: string[]) => ({under: ['bwrap', '--dev-bind', '/', '/', ...mounts]});
const small = (path: string) => ['--size', '4096', '--tmpfs', path];

test.runIf(existsSync('/dev/full'))('shots that a full disk refused are saved once there is room', async () => {
	const scratch = makeScratch(pdfProject);
	const {hold, release} = makeGate();
	const model = await startModel(({index}) => ({calls: ['pdf'], hold: index === 3 ? hold : undefined}));
	await runCli(scratch, model, runOnce);
	const folder = join(scratch.project, '.skillwatch', 'shots');
	const file = join(folder, readdirSync(folder)[0] ?? '');
	renameSync(file, join(scratch.top, 'aside'));
	symlinkSync('/dev/full', file);

	const running = startCli(scratch, model, ['run', '--json', '--shots', '3', '-j', '1']);
	await until(() => model.requests.length === 4 && running.output.stderr.includes('ENOSPC'));
	rmSync(file);
	release();
	const {json, stderr, exitCode} = await running.finished;

	expect([exitCode, json.arms[0].summary.measured, storedShots(scratch).length]).toEqual([0, 3, 3]);
	expect(stderr.match(/Results cannot be saved/g)).toHaveLength(1);
});

test.runIf(bubblewrapWorks)('with no room for the store, the rates are right and it says so once', async () => {
	const scratch = makeScratch(pdfProject);
	const options = mounting(...small(join(scratch.project, '.skillwatch')));
	const {json, stderr} = await runCli(scratch, await startModel(callPdf), runOnce, options);

	expect(json.arms[0].summary).toMatchObject({passed: 1, measured: 1, errors: 0});
	expect(stderr.match(/Results cannot be saved.*ENOSPC.*free space/g)).toHaveLength(1);
});

test.runIf(bubblewrapWorks)('with no room for the sandbox, nothing is sent and the cure is named', async () => {
	const scratch = makeScratch({...pdfProject, '.claude/skills/pdf/forms.md': 'form '.repeat(4000)});
	const model = await startModel(callPdf);
	const {json, stderr, exitCode} = await runCli(scratch, model, runOnce, mounting(...small(scratch.tmp)));

	expect([exitCode, json.arms[0].summary.rate, model.requests]).toEqual([3, null, []]);
	expect(stderr).toMatch(/Stopped: .*ENOSPC.*set TMPDIR/);
});

test.runIf(bubblewrapWorks)('a read-only project keeps its shots elsewhere, and an edit is refused', async () => {
	const scratch = makeScratch(pdfProject);
	const files = readFiles(scratch.project);
	const model = await startModel(callPdf);
	const options = mounting('--ro-bind', scratch.project, scratch.project);
	const [first, second] = [
		await runCli(scratch, model, runOnce, options),
		await runCli(scratch, model, runOnce, options),
	];
	const saved = await runCli(scratch, model, ['try', 'A new PDF', '--expect', 'pdf', '--save'], options);

	expect([first.exitCode, second.exitCode, model.requests.length]).toEqual([0, 0, 1]);
	expect(saved).toMatchObject({exitCode: 2, stderr: expect.stringMatching(/tried.yaml could not be written.*EROFS/)});
	expect(readFiles(scratch.project)).toEqual(files);
});

test('a closed pipe on stdout keeps the exit code and the shots, and ends a watch', async () => {
	const scratch = makeScratch(pdfProject);
	const model = await startModel(() => ({}));
	const piped = {under: ['bash', '-c', 'set -o pipefail; "$@" | :', 'bash']};

	const run = await runCli(scratch, model, ['run', '--shots', '1'], piped);
	const watch = await runCli(scratch, model, ['--shots', '1', '-j', '1'], piped);
	expect([run.exitCode, watch.exitCode, storedShots(scratch).length]).toEqual([1, 0, 1]);
	expect(run.stderr + watch.stderr).not.toMatch(/EPIPE|bug/);
});

test.runIf(existsSync('/dev/full'))('output to a full disk is an error that says so', async () => {
	const under = ['sh', '-c', '"$@" >/dev/full', 'sh'];
	expect(await runCli(makeScratch(pdfProject), await startModel(), ['hook', 'list'], {under})).toMatchObject({
		exitCode: 2,
		stderr: expect.stringMatching(/^The output could not be written \(ENOSPC/),
	});
});
