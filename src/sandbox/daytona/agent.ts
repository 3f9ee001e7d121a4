import {spawnSync} from 'node:child_process';
import {existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync} from 'node:fs';
import {homedir} from 'node:os';
import {delimiter, dirname, join} from 'node:path';
import {mapStrings} from '../../core/credentials.ts';
import {messageOf} from '../../core/problem.ts';
import {workFolder} from '../../core/snapshot.ts';
import type {Child} from '../../platform/child.ts';
import {splitLines, startProcess} from '../../platform/process-tree.ts';
import {removeFiles, withLog, writeFiles} from '../folder.ts';
import type {Summarize} from '../sandbox.ts';
import {
	exitMark,
	homeMark,
	numberLines,
	outputMark,
	programFor,
	takeInOrder,
	type Launch,
	type SyncPlan,
} from './protocol.ts';

// A session's input never closes, so a process would wait forever if skillwatch were killed.
const abandonedMs = 3_600_000;

function atHome(text: string): string {
	return text.replaceAll(homeMark, homedir);
}

function install(version: string): void {
	const link = atHome(programFor(version));
	const folder = dirname(link);
	const isRight = (path: string): boolean =>
		existsSync(path) && spawnSync(path, ['--version'], {encoding: 'utf8'}).stdout?.startsWith(`${version} `);
	if (isRight(link)) return;
	// The platform's package has the binary even where npm runs no install script.
	const installed = [`@anthropic-ai/claude-code-linux-${process.arch}/claude`, '.bin/claude'].map((name) =>
		join(folder, 'node_modules', name),
	);
	mkdirSync(folder, {recursive: true});
	const onPath = (process.env.PATH ?? '').split(delimiter).map((place) => join(place, 'claude'));
	let found = onPath.find(isRight);
	if (!found) {
		const args = ['install', '--prefix', folder, '--no-audit', '--no-fund', `@anthropic-ai/claude-code@${version}`];
		const {stderr, error} = spawnSync('npm', args, {encoding: 'utf8'});
		found = installed.find(isRight);
		if (!found) throw new Error(error?.message ?? (stderr.slice(-600) || 'the installed program does not run'));
	}
	rmSync(link, {force: true});
	symlinkSync(found, link);
}

// Any HTTP response shows that the host is reachable.
async function reach(origin: string): Promise<void> {
	try {
		await fetch(origin, {method: 'HEAD', redirect: 'manual', signal: AbortSignal.timeout(10_000)});
	} catch (error) {
		throw new Error(messageOf(error instanceof Error ? (error.cause ?? error) : error), {cause: error});
	}
}

// Uploads have no executable bit and are not atomic, so they go next to the plan and are moved into place here.
function sync(path: string): void {
	const {root, wipe, remove, write} = JSON.parse(readFileSync(path, 'utf8')) as SyncPlan;
	const incoming = dirname(path);
	if (wipe) rmSync(atHome(root), {recursive: true, force: true});
	mkdirSync(join(atHome(root), workFolder), {recursive: true});
	removeFiles(atHome(root), remove);
	const files = write.map((file) => ({...file, read: () => readFileSync(join(incoming, file.hash))}));
	writeFiles(atHome(root), files);

	// This plan's files stay, in case its response is lost and it is retried.
	const needed = new Set([path, ...write.map(({hash}) => join(incoming, hash))]);
	for (const name of readdirSync(incoming))
		if (!needed.has(join(incoming, name))) rmSync(join(incoming, name), {force: true});
}

// A session's stdout and stderr share one log and can interleave within a line, so only stdout is used.
function launch(summarize: Summarize): void {
	const numbered = numberLines();
	const abandon = setTimeout(() => process.exit(1), abandonedMs);
	// The log's reader may hold back the last line break that it has, so each line gets two.
	const emit = (line: string, then?: () => void): void => void process.stdout.write(`${numbered(line)}\n\n`, then);
	let child: Child | undefined;
	const start = (sent: Launch): Child => {
		const {program, args, env: given, folder, root, log} = mapStrings(sent, atHome);
		const env = {
			PATH: [process.env.PATH, dirname(process.execPath)].join(delimiter),
			HOME: homedir(),
			LANG: 'C.UTF-8',
			SHELL: process.env.SHELL ?? '/bin/sh',
			...given,
		};
		const onLine = (line: string): void => emit(outputMark + line);
		const command = {program, args, env, folder, scope: root, log: log && {...log, summarize}, onLine};
		const started = withLog(command, {folder: root, root}, startProcess);
		void started.exited.then((exit) => emit(exitMark + JSON.stringify(exit), () => process.exit(0)));
		return started;
	};
	const input = splitLines(
		takeInOrder((line) => {
			abandon.refresh();
			if (child) child.write(line);
			else child = start(JSON.parse(line) as Launch);
		}),
	);
	process.stdin.on('data', (chunk: Buffer) => input.push(chunk));
}

/** Runs inside a Daytona sandbox: agent <install | reach | sync | launch> [operand]. */
export function runAgent(summarize: Summarize): void {
	const [, , verb = '', operand = ''] = process.argv;
	const verbs: Readonly<Record<string, (operand: string) => unknown>> = {
		install,
		reach,
		sync,
		launch: () => launch(summarize),
	};
	Promise.resolve()
		.then(() => verbs[verb]?.(operand))
		.catch((error: unknown) => {
			process.stdout.write(messageOf(error));
			process.exitCode = 1;
		});
}
