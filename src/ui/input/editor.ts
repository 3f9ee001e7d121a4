import {resolve} from 'node:path';
import {execaSync} from 'execa';
import {UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {currentEnv} from '../../platform/environment.ts';
import {editorCommand} from '../../platform/find-executable.ts';
import type {WatchLoop} from '../../watch/loop.ts';
import {warmUp} from '../../watch/runs.ts';
import {whileIdle} from '../../watch/while-idle.ts';

export type Suspend = (work: () => Promise<void>) => Promise<void>;

const lineForms: readonly (readonly [names: RegExp, args: (path: string, line: number) => string[]])[] = [
	[
		/^(?:n?vi|[gmn]?vim(?:\.\w+)?|nano|pico|emacs(?:client)?|mg|micro|kak|joe|ne|mcedit|gedit)$/,
		(path, line) => [`+${line}`, path],
	],
	[/^(?:code(?:-insiders)?|codium|cursor|windsurf)$/, (path, line) => ['--goto', `${path}:${line}`]],
	[/^(?:subl|sublime_text|hx|helix|zed|zeditor)$/, (path, line) => [`${path}:${line}`]],
	[/^(?:idea|webstorm|pycharm|goland|kate|mate)$/, (path, line) => ['--line', String(line), path]],
];

/** What follows the editor's command. An unknown editor gets only the file, since it might take a line for another. */
export function editorArguments(editor: string, path: string, line?: number): string[] {
	const program = /^\s*("[^"]*"|'[^']*'|(?:\\ |\S)*)/.exec(editor)?.[1] ?? '';
	const name = program.replaceAll(/["']/g, '').replaceAll(/^.*[/\\]|\.(?:exe|cmd)$/gi, '');
	const form = lineForms.find(([names]) => names.test(name.toLowerCase()))?.[1];
	return form && line !== undefined && line > 0 ? form(path, line) : [path];
}

/**
 * Opens `$VISUAL` or `$EDITOR`, at a line that counts from 1. It must run synchronously, or Node steals its first keys.
 * That stops our clocks, so the running shots finish first.
 */
export async function openEditor(loop: WatchLoop, file: string, suspend: Suspend, line?: number): Promise<void> {
	const {active} = loop.session.scheduler.status;
	if (active.length > 0) loop.tell(`Opening the editor after ${count(active.length, 'running shot')}…`);
	await whileIdle(loop, 'finish', async () => {
		warmUp(loop);
		const editor = process.env.VISUAL || process.env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
		const target = editorArguments(editor, resolve(loop.state.project.options.root, file), line);
		let exitCode: number | undefined;
		loop.set({notice: undefined});
		await suspend(async () => {
			const [program, ...args] = editorCommand(editor);
			({exitCode} = execaSync(program, [...args, ...target], {stdio: 'inherit', reject: false, env: currentEnv()}));
		});
		if (exitCode === undefined || exitCode >= 126)
			throw new UserError(`The editor "${editor}" did not run. Set EDITOR, or press i to edit the description here.`);
	});
}
