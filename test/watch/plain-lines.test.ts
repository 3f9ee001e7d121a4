import {expect, test} from 'vitest';
import {startCli} from '../support/cli.ts';
import {makeScratch, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {callByLastWord, describePdf, wordProject} from '../support/word-project.ts';

test('without a terminal, the same loop prints plain lines', async () => {
	const scratch = makeScratch(wordProject);
	const running = startCli(scratch, await startModel(callByLastWord), ['--shots', '1', '-j', '1']);
	await until(() => running.output.stderr.includes('Nothing is spent'));

	writeFiles(scratch.project, describePdf('Can split'));
	await until(() => running.output.stdout.includes('Compared on'));
	running.signal('SIGINT');
	const {exitCode, stdout, stderr} = await running.finished;

	expect(stdout).toMatch(/Won 1, lost 1.*v1 → v2.*\nlost .*Please merge.*\nwon .*Please split.*\nall +50% +50%/s);
	expect(stdout + stderr).not.toContain('\u001B');
	expect(stderr).not.toMatch(/press|start a run/i);
	expect(exitCode).toBe(130);
});
