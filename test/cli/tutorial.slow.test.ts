import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {cliPath} from '../support/cli.ts';
import {environmentFor} from '../support/environment.ts';
import {makeScratch, writeFiles, type Scratch} from '../support/scratch.ts';
import {startModel, type ScriptedModel} from '../support/scripted-model.ts';
import {startInTerminal} from '../support/terminal.ts';
import {missingParts, readTutorial, type Commands, type Step} from '../support/tutorial.ts';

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

function edit({project}: Scratch, {kind, path, text}: Extract<Step, {path: string}>): void {
	const described = (): string => readFileSync(join(project, path), 'utf8').replace(/^description: .*\n/m, () => text);
	writeFiles(project, {[path]: kind === 'file' ? text : described()});
}

/** Does every step, and returns what each block of commands did. */
async function follow(steps: readonly Step[], model: ScriptedModel): Promise<(Result & {commands: Commands})[]> {
	let scratch = makeScratch({}, {'.gitconfig': '[user]\nname = A\nemail = a@example.com\n'});
	let workbench: {commands: Commands; quit: () => Promise<Result>} | undefined;
	const results = [];
	for (const step of steps) {
		if (step.kind !== 'commands') {
			edit(scratch, step);
			if (workbench) results.push({...(await workbench.quit()), commands: workbench.commands});
			workbench = undefined;
		} else if (step.script === 'skillwatch\n') workbench = {commands: step, quit: await openWorkbench(scratch, model)};
		else {
			const {folder, ...result} = await runBlock(scratch, model, step.script);
			scratch = {...scratch, project: folder};
			results.push({...result, commands: step});
		}
	}
	return results;
}

test('a reader without an account can follow the tutorial, and gets the output that it shows', async () => {
	const model = await startModel();
	const results = await follow(readTutorial(), model);

	const differences = results
		.map(({commands, ...result}) => ({commands, ...result, missing: missingParts(commands.sample, result.output)}))
		.filter(({commands, exitCode, missing}) => exitCode !== commands.exitCode || missing.length > 0);
	expect(differences).toEqual([]);
	// It ends at the gate, which a bad edit fails.
	expect(results.at(-1)).toMatchObject({exitCode: 1, output: expect.stringContaining('lost 1 (confirmed)')});
	expect(model.requests).toEqual([]);
});
