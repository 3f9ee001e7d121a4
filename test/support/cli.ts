import {symlinkSync} from 'node:fs';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {execa} from 'execa';
import {onTestFinished} from 'vitest';
import {environmentFor, type EnvironmentOptions} from './environment.ts';
import type {Report} from './report.ts';
import type {Scratch} from './scratch.ts';
import type {ScriptedModel} from './scripted-model.ts';

export const cliPath = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export type Finished = {
	readonly exitCode: number | undefined;
	readonly stdout: string;
	readonly stderr: string;
	/** Parsed when it is read; throws, with all the output, if stdout is not JSON. */
	readonly json: Report;
};

export type Running = {
	readonly pid: number;
	/** What has been printed so far. */
	readonly output: {stdout: string; stderr: string};
	readonly finished: Promise<Finished>;
	signal(name: NodeJS.Signals): void;
};

export type CliOptions = EnvironmentOptions & {
	readonly cwd?: string;
	/** Its standard input. */
	readonly input?: string | Uint8Array;
	/** A program and its arguments, to which the command line is added. */
	readonly under?: readonly string[];
};

/** Starts the built program in the scratch project. It is ended with the test, if it still runs. */
export function startCli(
	scratch: Scratch,
	model: ScriptedModel,
	args: readonly string[],
	options: CliOptions = {},
): Running {
	const [program = '', ...rest] = [...(options.under ?? []), process.execPath, cliPath, ...args];
	const child = execa(program, rest, {
		cwd: options.cwd ?? scratch.project,
		env: environmentFor(scratch, model, options),
		extendEnv: false,
		...(options.input === undefined ? {stdin: 'ignore'} : {input: options.input}),
		buffer: false,
		reject: false,
	});
	const output = {stdout: '', stderr: ''};
	for (const name of ['stdout', 'stderr'] as const)
		child[name].setEncoding('utf8').on('data', (chunk: string) => (output[name] += chunk));
	const finished = child.then(({exitCode}): Finished => ({
		exitCode,
		...output,
		get json() {
			if (!output.stdout.startsWith('{')) throw new Error(`No JSON (${exitCode}):\n${output.stdout}${output.stderr}`);
			return JSON.parse(output.stdout) as Report;
		},
	}));
	onTestFinished(async () => {
		child.kill();
		await finished;
	});
	return {pid: child.pid ?? Number.NaN, output, finished, signal: (name) => void child.kill(name)};
}

export function runCli(...given: Parameters<typeof startCli>): Promise<Finished> {
	return startCli(...given).finished;
}

/** Puts a `skillwatch` command on the PATH of the scratch's child processes. */
export function addCommand(scratch: Scratch, model: ScriptedModel): void {
	const {PATH = ''} = environmentFor(scratch, model);
	symlinkSync(cliPath, join(PATH, 'skillwatch'));
}
