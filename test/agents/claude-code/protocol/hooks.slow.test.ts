import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli} from '../../../support/cli.ts';
import {callPdf, pdfProject, positive, runOnce} from '../../../support/pdf-project.ts';
import {firstShots} from '../../../support/report.ts';
import {makeScratch, wiring, writeFiles} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';

test('prompt hooks reach the model with their files and passed variables, and no other hook runs', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'skillwatch.yaml': 'hookFiles: [data]\npassEnv: [TEAM]\n',
		'data/words.txt': 'LISTED-FILE',
		'other/words.txt': 'UNLISTED-FILE',
		'.claude/hooks/start.sh': '#!/bin/sh\necho START-TEXT\n',
		'tools/prompt.sh': '#!/bin/sh\necho "$(cat */words.txt) team=$TEAM other=$OTHER."\n',
	});
	const mark = `touch "${join(scratch.top, 'mark')}"`;
	const hooks = wiring({
		SessionStart: '"$CLAUDE_PROJECT_DIR"/.claude/hooks/start.sh',
		UserPromptSubmit: `"${join(scratch.project, 'tools/prompt.sh')}"`,
		Stop: mark,
		SessionEnd: mark,
	});
	writeFiles(scratch.project, {'.claude/settings.json': {hooks}});
	const model = await startModel();
	const {json} = await runCli(scratch, model, runOnce, {unsandboxed: true, env: {TEAM: 'blue', OTHER: 'red'}});

	expect(model.requests[0]?.text).toContain('START-TEXT');
	expect(model.requests[0]?.text).toContain('LISTED-FILE team=blue other=.');
	expect(model.requests[0]?.text).not.toContain('UNLISTED-FILE');
	expect(firstShots(json)[positive.prompt]).toMatchObject({
		outcome: 'missed',
		hooks: [
			{event: 'SessionStart', delivery: 'delivered'},
			{event: 'UserPromptSubmit', delivery: 'delivered'},
		],
	});
	expect(existsSync(join(scratch.top, 'mark'))).toBe(false);
});

test('a hook that fails, blocks or delivers nothing makes an error, and never a passed negative', async () => {
	const script = `#!/bin/sh
case "$(cat)" in
*fails-now*) echo "no jq here" >&2; exit 1 ;;
*blocks-now*) exit 2 ;;
*wrong-key*) echo '{"additionalContext":"lost"}' ;;
esac
`;
	const scratch = makeScratch({
		...pdfProject,
		'cases/all.yaml': ['fails-now', 'blocks-now', 'wrong-key'].map((prompt) => ({prompt, expect: 'none'})),
		'.claude/hooks/prompt.sh': script,
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: '.claude/hooks/prompt.sh'})},
	});
	const {exitCode, json} = await runCli(scratch, await startModel(), runOnce);

	expect(firstShots(json)).toMatchObject({
		'fails-now': {outcome: 'error', reason: expect.stringMatching(/hook failed.*no jq here/)},
		'blocks-now': {outcome: 'error', reason: expect.stringMatching(/hook blocked/), costUsd: 0},
		'wrong-key': {outcome: 'error', reason: expect.stringMatching(/hookSpecificOutput/)},
	});
	expect(exitCode).toBe(3);
});

test('a SessionStart hook whose script is missing makes an error', async () => {
	const hooks = wiring({SessionStart: '.claude/hooks/gone.sh'});
	const scratch = makeScratch({...pdfProject, '.claude/settings.json': {hooks}});
	const {json} = await runCli(scratch, await startModel(callPdf), runOnce);

	expect(firstShots(json)[positive.prompt]).toMatchObject({
		outcome: 'error',
		reason: expect.stringMatching(/not found/),
	});
});
