import type {WiredHook} from '../../core/hook-config.ts';
import {isInside, pathFrom} from '../../platform/folders.ts';
import type {HookChange} from '../../project/edit/hook-target.ts';
import type {RulesDraft} from '../../project/edit/init-rules.ts';
import {findDestination} from '../../project/edit/write-file.ts';
import {changeLines, lineChange} from '../../report/terminal/variant-diff.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';

export function handlerText({command, type}: WiredHook['handler']): string {
	return command ?? `a "${type}" hook`;
}

export function hookChangeText({edits, copies, removals, others}: HookChange, root: string, width: number): Line[] {
	const otherLines = others.flatMap(({file, hook: {event, handler}, stays}) => {
		const fate = stays ? styled('warn', '  stays    ') : styled('bad', '  removed  ');
		return wrap([fate, `${event}: ${handlerText(handler)}`, styled('dim', `  ${file}`)], width, ' '.repeat(11));
	});
	return sections(
		others.length > 0 ? [[styled('strong', 'Prompt-side hooks already there')], ...otherLines] : [],
		[
			...copies.map(({path, overwrites, isPrivate}): Line => [
				styled(overwrites ? 'warn' : 'good', overwrites ? 'overwrite ' : 'add '),
				findDestination(root, path).label,
				styled('warn', isPrivate ? ' (a copy of a git-ignored file: ignore it here too)' : ''),
			]),
			...removals.map((path): Line => [
				styled('bad', 'remove '),
				pathFrom(root, path),
				isInside(path, root) ? '' : ' (outside the project)',
			]),
		],
		...edits.map(({path, before, after}): Line[] => [
			[styled('strong', findDestination(root, path).label)],
			...changeLines(lineChange('', before, after), 10_000),
		]),
	);
}

/** `plugins` are those that the hook is installed in. */
export type ListedHook = {name: string; description: string; installed: boolean; plugins: readonly string[]};

export function hookListText(hooks: readonly ListedHook[], width: number): Line[] {
	const indent = Math.max(...hooks.map(({name}) => name.length)) + 2;
	return hooks.flatMap(({name, description, installed, plugins}) => {
		const status = plugins.length > 0 ? ` Installed in ${plugins.join(', ')}.` : ' Installed.';
		const line = [styled('accent', name.padEnd(indent)), description, styled('good', installed ? status : '')];
		return wrap(line, width, ' '.repeat(indent));
	});
}

/** The whole file, since the user is asked about all of it. */
export function rulesDraftText({destination, text}: RulesDraft): Line[] {
	const rows = text.trimEnd().split('\n');
	return [[styled('good', 'add '), destination.label], ...rows.map((row) => [row])];
}
