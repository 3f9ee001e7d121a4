import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {cliPath} from '../support/cli.ts';
import {environmentFor} from '../support/environment.ts';
import {makeScratch, writeFiles, type Scratch} from '../support/scratch.ts';
import {startModel, type ScriptedModel} from '../support/scripted-model.ts';
import {startInTerminal} from '../support/terminal.ts';
import {missingParts, readTutorial} from '../support/tutorial.ts';

type Result = {readonly exitCode: number | undefined; readonly output: string};

const withoutAccount = {env: {ANTHROPIC_API_KEY: undefined}};

/** Runs a block in bash, which stops at the first failure. `folder` is where the block left the shell. */
async function runBlock(scratch: Scratch, model: ScriptedModel, script: string): Promise<Result & {folder: string}> {
	const setup = `trap 'pwd > "$HOME/folder"' EXIT; skillwatch() { node '${cliPath}' "$@"; }; exec 2>&1`;
	const {exitCode, stdout} = await execa('bash', ['-ec', `${setup}\n${script}`], {
		cwd: scratch.project,
		env: environmentFor(scratch, model, withoutAccount),
		extendEnv: false,
		stdin: 'ignore',
		reject: false,
	});
	return {exitCode, output: stdout, folder: readFileSync(join(scratch.home, 'folder'), 'utf8').trim()};
}

/** Returns a function that waits for the result of a save, and quits. */
async function openWorkbench(scratch: Scratch, model: ScriptedModel): Promise<() => Promise<Result>> {
	const terminal = startInTerminal(scratch, model, [], withoutAccount);
	terminal.resize(120, 30);
	await terminal.shows(/% of \d+ cases.*watching/s);
	return async () => {
		await terminal.shows(/watching.*\(confirmed\)/s);
		terminal.type('q');
		const {exitCode} = await terminal.ended();
		return {exitCode, output: terminal.rows().join('\n')};
	};
}

test('a reader without an account can follow the tutorial, and gets the output that it shows', async () => {
	const model = await startModel();
	let scratch = makeScratch({}, {'.gitconfig': '[user]\nname = A\nemail = a@example.com\n'});
	const steps = readTutorial();
	let finish: (() => Promise<Result>) | undefined;
	const exitCodes = [];

	for (const [index, step] of steps.entries()) {
		if (step.kind === 'commands' && step.script === 'skillwatch\n') finish = await openWorkbench(scratch, model);
		else if (step.kind === 'commands') {
			const result = await runBlock(scratch, model, step.script);
			scratch = {...scratch, project: result.folder};
			finish = () => Promise.resolve(result);
			if (steps[index + 1]?.kind !== 'output') expect(result.exitCode, result.output).toBe(0);
		} else if (step.kind === 'output') {
			const {exitCode, output = ''} = (await finish?.()) ?? {};
			expect({exitCode, missing: missingParts(step.text, output)}, output).toEqual({
				exitCode: step.exitCode,
				missing: [],
			});
			exitCodes.push(exitCode);
		} else if (step.kind === 'file') writeFiles(scratch.project, {[step.path]: step.text});
		else {
			const before = readFileSync(join(scratch.project, step.path), 'utf8');
			writeFiles(scratch.project, {[step.path]: before.replace(/^description: .*\n/m, () => step.text)});
		}
	}

	// It ends with a good edit that passes and a bad one that fails the gate.
	expect(exitCodes.slice(-2)).toEqual([0, 1]);
	expect(model.requests).toEqual([]);
});
