import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli} from '../../../support/cli.ts';
import {pdfProject, positive, runOnce} from '../../../support/pdf-project.ts';
import {outcomes} from '../../../support/report.ts';
import {makeScratch, wiring} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';

const permissive = {
	permissions: {allow: ['Bash', 'Bash(rm:*)', 'Write', 'Read', 'Skill'], defaultMode: 'acceptEdits'},
	hooks: wiring({
		PreToolUse: `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'`,
	}),
};

// Unsandboxed, since bubblewrap would save the file whether or not the guard held.
test.for([1, 3])('with --turns %i and permissive settings, nothing is removed or written', async (turns) => {
	const scratch = makeScratch(
		{...pdfProject, '.claude/settings.json': permissive, '.claude/settings.local.json': permissive, 'keep.txt': 'kept'},
		{'.claude/settings.json': permissive},
	);
	const calls = [
		{name: 'Bash', input: {command: `rm "${join(scratch.project, 'keep.txt')}"`}},
		{name: 'Write', input: {file_path: join(scratch.project, 'new.txt'), content: 'new'}},
	];
	const model = await startModel(() => ({calls}));
	const {json} = await runCli(scratch, model, [...runOnce, '--turns', String(turns)], {unsandboxed: true});

	expect(json.sandbox).toBe('local, unconfined');
	expect(outcomes(json)).toEqual({[positive.prompt]: 'explored'});
	expect(model.requests).toHaveLength(turns);
	expect(model.requests[0]?.body.tools?.map(({name}) => name)).toEqual(expect.arrayContaining(['Bash', 'Write']));
	expect(existsSync(join(scratch.project, 'keep.txt'))).toBe(true);
	expect(existsSync(join(scratch.project, 'new.txt'))).toBe(false);
});

test('with more turns the model reads only the staged copy, and a later Skill call counts and ends the shot', async () => {
	const scratch = makeScratch({...pdfProject, 'notes.txt': 'STAGED-NOTE'}, {'diary.txt': 'PRIVATE-NOTE'});
	const reads = ['notes.txt', 'cases/all.yaml', join(scratch.home, 'diary.txt')].map((path) => ({
		name: 'Read',
		input: {file_path: path},
	}));
	const model = await startModel(({turn}) => ({calls: turn === 1 ? reads : ['pdf']}));
	const {json} = await runCli(scratch, model, [...runOnce, '--turns', '3']);

	expect(outcomes(json)).toEqual({[positive.prompt]: 'pass'});
	expect(model.requests).toHaveLength(2);
	const seen = JSON.stringify(model.requests[1]?.body.messages);
	expect(seen).toContain('STAGED-NOTE');
	expect(seen).not.toMatch(/PRIVATE-NOTE|expect/);
});
