import {posix} from 'node:path';
import type {WiredHook} from '../core/hook-config.ts';
import {unique} from '../core/lists.ts';
import type {Problem} from '../core/problem.ts';
import {allHookConfigs, type Snapshot, type SnapshotFile} from '../core/snapshot.ts';
import {escapeRegExp, lineAt, quoteForShell} from '../core/text.ts';
import {runGuarded} from '../rules/regex-timeout.ts';

function lineOf({distribution}: Snapshot, file: string, near: string): number | undefined {
	const text = distribution?.files.find(({origin}) => origin === file)?.content.toString() ?? '';
	const offset = text.indexOf(JSON.stringify(near).slice(1, -1));
	return offset === -1 ? undefined : lineAt(text, offset);
}

// The shell does not split a variable in quotes, in an assignment or in [[ ]].
function unquotedVariable({handler: {command = '', args}}: WiredHook): string | undefined {
	const bare = command.replaceAll(/"(?:\\.|[^"\\])*"|'[^']*'|\\./g, '').replaceAll(/\[\[.*?\]\]|(?<!\S)\w+=\S*/g, '');
	return args || /^echo [^;|&`(<>]*$/.test(command)
		? undefined
		: /\$\{?(CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT)\b/.exec(bare)?.[1];
}

/** Shots run in a copy whose path has no space, so they cannot show this. */
export function unquotedProblems(snapshot: Snapshot, root: string): Problem[] {
	return allHookConfigs(snapshot).flatMap(({file, hooks}) =>
		hooks.flatMap((hook): Problem[] => {
			const name = unquotedVariable(hook);
			if (!name) return [];
			const isProject = name === 'CLAUDE_PROJECT_DIR';
			const failsHere = isProject && /\s/.test(root);
			const effect = failsHere
				? "fails in this project's path, which has a space, although it passes in shots"
				: 'fails in any path with a space';
			const message = `$${name} is not in quotes, so its hook ${effect}. Write \\"$${name}\\".`;
			// A plugin is installed under the home folder, whose path rarely has a space.
			const severity = failsHere ? 'error' : isProject ? 'warning' : 'note';
			return [{id: 'unquoted-path', severity, file, line: lineOf(snapshot, file, hook.handler.command ?? ''), message}];
		}),
	);
}

function runsOn(source: string, {matcher = ''}: WiredHook): boolean {
	if (matcher === '' || matcher === '*') return true;
	if (/^[\w|, ]+$/.test(matcher)) return matcher.split(/[|, ]+/).includes(source);
	return runGuarded([() => new RegExp(matcher).test(source)])[0] === true;
}

function startupOnlyProblems(snapshot: Snapshot): Problem[] {
	return allHookConfigs(snapshot).flatMap(({file, hooks}) => {
		const atStart = hooks.filter(
			({event, handler}) =>
				event === 'SessionStart' && !handler.async && !/[^2]> *\/dev\/null(?: 2>&1)?$/.test(handler.command ?? ''),
		);
		return atStart.flatMap((hook): Problem[] => {
			// A hook that does not run at startup was written to restore the text.
			const stands = atStart.filter(
				(other) => other.handler.command === hook.handler.command || !runsOn('startup', other),
			);
			const lost = ['clear', 'compact'].filter((source) => !stands.some((other) => runsOn(source, other)));
			if (lost.length === 0 || !runsOn('startup', hook)) return [];
			const message = `the text of its SessionStart hook is gone after ${lost.map((source) => `/${source}`).join(' and ')}, because the matcher is "${hook.matcher}". Write "${[hook.matcher, ...lost].join('|')}".`;
			const line = lineOf(snapshot, file, hook.matcher ?? '');
			return [{id: 'startup-only-hook', severity: 'note', file, line, message}];
		});
	});
}

// A shell cannot read such a script at all. Any other interpreter can, unless the first line has to name it.
function failsOnLineEnds({path, role, content, executable}: SnapshotFile, commands: string): boolean {
	const first = content.toString('latin1', 0, 300).split('\n', 1)[0] ?? '';
	if (!first.endsWith('\r')) return false;
	const name = escapeRegExp(posix.basename(path));
	if (role === 'plugin' && !new RegExp(`/${name}`).test(commands)) return false;
	if (/^#!.*\b(?:ba|z|da)?sh\b/.test(first) || /\.(?:ba)?sh$/.test(path)) return true;
	return (
		first.startsWith('#!') &&
		executable &&
		!new RegExp(String.raw`\b(?:node|bun|tsx|python3?|ruby|perl|run) \S*${name}`).test(commands)
	);
}

/** Hooks and scripts that work less often in a real session than their author expects. */
export function hookFaults(snapshot: Snapshot, root: string): Problem[] {
	const commands = allHookConfigs(snapshot)
		.flatMap(({hooks}) => hooks.map(({handler}) => [handler.command, ...(handler.args ?? [])].join(' ')))
		.join('\n');
	const scripts = process.platform === 'win32' ? [] : snapshot.files.filter((file) => failsOnLineEnds(file, commands));
	return [
		...unquotedProblems(snapshot, root),
		...startupOnlyProblems(snapshot),
		...unique(scripts.map(({origin}) => origin)).map((file): Problem => ({
			id: 'script-line-ends',
			severity: 'warning',
			file,
			line: 1,
			message: `its first line ends in CRLF, so it does not run on macOS or Linux. Save it with LF: perl -pi -e 's/\\r$//' ${quoteForShell(file)}`,
		})),
	];
}
