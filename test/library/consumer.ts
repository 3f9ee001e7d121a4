import {cpSync, mkdirSync, readFileSync, symlinkSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {execa, type ResultPromise} from 'execa';
import {expect, onTestFinished} from 'vitest';
import {writeFiles, type Scratch} from '../support/scratch.ts';

export const repository = fileURLToPath(new URL('../..', import.meta.url));

type Environment = Readonly<Record<string, string>>;

/**
 * Copies what the package ships into a node_modules outside the checkout, and links only the packages that are named.
 * Without `@anthropic-ai/claude-code` among them, there is no Claude Code. Returns the folder of the copy.
 */
export function installPackage({top}: Scratch, linked: readonly string[] = []): string {
	const copy = join(top, 'node_modules', 'skillwatch');
	const {files} = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8')) as {files: string[]};
	for (const name of ['package.json', ...files]) cpSync(join(repository, name), join(copy, name), {recursive: true});
	for (const name of linked) {
		const link = join(top, 'node_modules', name);
		mkdirSync(dirname(link), {recursive: true});
		symlinkSync(join(repository, 'node_modules', name), link, 'junction');
	}
	return copy;
}

/** Starts Node with exactly this environment. It is ended with the test, if it still runs. */
export function startNode(
	cwd: string,
	env: Environment,
	args: readonly string[],
): ResultPromise<{reject: false; ipc: true}> {
	const child = execa(process.execPath, args, {cwd, env, extendEnv: false, stdin: 'ignore', reject: false, ipc: true});
	onTestFinished(async () => {
		child.kill();
		await child;
	});
	return child;
}

/**
 * Starts a script that has imported the library. `body` is that of an async function, whose result is sent as a message.
 * `failureOf(promise)` describes a rejection. The script never calls `process.exit`, so it ends only if nothing holds it.
 */
export function startScript(scratch: Scratch, env: Environment, body: string): ReturnType<typeof startNode> {
	const script = `import {run, tryPrompt, compare, check, evaluate, SkillwatchError} from 'skillwatch';
const failureOf = (call) => call.then(
	() => 'resolved',
	(error) => ({ours: error instanceof SkillwatchError && error.name === 'SkillwatchError', code: error.code, message: error.message, cause: error.cause?.message}),
);
process.send(await (async () => {${body}})());`;
	writeFiles(scratch.top, {'script.mjs': script});
	return startNode(scratch.project, env, [join(scratch.top, 'script.mjs')]);
}

/** The result of a script, which must end by itself and print nothing. */
export async function resultOf<Result>(script: ReturnType<typeof startNode>): Promise<Result> {
	const {exitCode, stdout, stderr, ipcOutput} = await script;
	expect({exitCode, stdout, stderr}).toEqual({exitCode: 0, stdout: '', stderr: ''});
	return ipcOutput.at(-1) as Result;
}

export function runScript<Result>(...given: Parameters<typeof startScript>): Promise<Result> {
	return resultOf(startScript(...given));
}
