import {join} from 'node:path';
import {expect, test} from 'vitest';
import {realClaude, stubClaude} from '../../../support/claude.ts';
import {runCli} from '../../../support/cli.ts';
import {replied, said, sessionText} from '../../../support/conversation.ts';
import {bubblewrapWorks} from '../../../support/environment.ts';
import {callPdf, negative, pdfProject, positive, runOnce} from '../../../support/pdf-project.ts';
import {firstShots} from '../../../support/report.ts';
import {makeScratch, writeFiles} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';

const answerControl = String.raw`read -r line; id=${'$'}{line#*\"request_id\":\"}; id=${'$'}{id%%\"*}
printf '{"type":"control_response","response":{"subtype":"success","request_id":"%s"}}\n' "$id"`;

test.for([
	['exits with an error', 'echo "out of memory" >&2; exit 1', /exited with code 1: out of memory/],
	['hangs', `${answerControl}; ${answerControl}; sleep 600`, /timed out/],
	['is not logged in', 'echo "Not logged in · Please run /login"; exit 1', /Not logged in/],
] as const)('when claude %s, a positive and a negative are both errors', async ([, session, reason]) => {
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [positive, negative]});
	const flags = ['--claude', stubClaude(scratch, {session}), '--timeout', '0.3'];
	const {exitCode, json} = await runCli(scratch, await startModel(), [...runOnce, ...flags]);

	const failed = {rate: null, measured: 0, shots: [{outcome: 'error', reason: expect.stringMatching(reason)}]};
	expect(json.arms[0].cases).toMatchObject([failed, failed]);
	expect(json).toMatchObject({complete: false, arms: [{summary: {rate: null, errors: 2}}]});
	expect(exitCode).toBe(3);
});

test('a skill that claude does not list is "not loaded", has no rate, and takes no shots', async () => {
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [positive, negative]});
	const claude = stubClaude(scratch, {session: `rm -rf .claude/skills/pdf; ${realClaude}`});
	const model = await startModel(callPdf);
	const {exitCode, json} = await runCli(scratch, model, ['run', '--json', '--claude', claude], {unsandboxed: true});

	expect(json.arms[0].cases.map(({rate}) => rate)).toEqual([null, null]);
	expect(firstShots(json)[positive.prompt]?.reason).toMatch(/not loaded.*does not list pdf/);
	expect(model.requests).toEqual([]);
	expect(exitCode).toBe(3);
});

test.runIf(bubblewrapWorks)('a wrapper that cannot start inside bubblewrap runs unsandboxed, and says so', async () => {
	const scratch = makeScratch(pdfProject);
	writeFiles(scratch.top, {'shims/claude': `#!/bin/sh\ntouch "$HOME/shim.lock" || exit 1\n${realClaude}\n`});
	const flags = ['--claude', join(scratch.top, 'shims/claude')];
	const {exitCode, stderr} = await runCli(scratch, await startModel(callPdf), [...runOnce, ...flags]);

	expect(stderr).toContain('Not sandboxed: claude does not start inside bubblewrap');
	expect(exitCode).toBe(0);
});

test('check reports a claude that exits at once as a setup error', async () => {
	const scratch = makeScratch(pdfProject);
	const claude = stubClaude(scratch, {session: 'echo "Cannot find module" >&2; exit 1'});
	const {exitCode, stdout, stderr} = await runCli(scratch, await startModel(), ['check', '--claude', claude], {
		unsandboxed: true,
	});

	expect([exitCode, stdout]).toEqual([2, expect.stringContaining('Cannot find module')]);
	expect(stderr).not.toContain('has a bug');
});

test('a claude that ends during the test of a compaction gives an error, and no answer that is kept', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'cases/long.jsonl': sessionText(said('We have talked.', {isCompactSummary: true}), replied('Yes.')),
		'cases/all.yaml': [{...positive, history: 'long.jsonl'}],
	});
	const untilCompact = String.raw`while IFS= read -r line; do case $line in *'"/compact"'*) exit;; esac; printf '%s\n' "$line"; done`;
	const claude = stubClaude(scratch, {session: `${untilCompact} | ${realClaude}`});
	const {stdout} = await runCli(scratch, await startModel(), ['check', '--json', '--claude', claude], {
		unsandboxed: true,
	});

	expect(stdout).toContain('A free test of the agent failed');
});

test('a history is prepared while lock folders come and go beside its session file', async () => {
	const history = [{user: 'Hello'}, {assistant: 'Hi'}];
	const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [{...positive, history}]});
	const churn =
		'for (;;) for (const change of [fs.mkdirSync, fs.rmdirSync]) for (let n = 0; n < 200; n++) change(path.join(process.env.CLAUDE_CONFIG_DIR, n + ".lock"))';
	const session = `case "$*" in *--session-id*) node -e '${churn}' & ;; esac; ${realClaude}`;
	const args = [...runOnce, '--claude', stubClaude(scratch, {session})];
	const {json} = await runCli(scratch, await startModel(() => ({calls: ['pdf']})), args, {unsandboxed: true});

	expect(firstShots(json)[positive.prompt]).toMatchObject({outcome: 'pass'});
});
