import {findDestination} from '../../project/edit/destination.ts';
import type {HookChange} from '../../project/edit/install-hook.ts';
import {isInside, pathFrom} from '../../platform/folders.ts';
import {sections, toned, wrap, type Line} from '../text/line.ts';
import {changeLines, lineChange} from './variant-diff.ts';

export function hookChangeText({settings, copies, removals, others}: HookChange, root: string, width: number): Line[] {
	const otherLines = others.flatMap(({file, hook: {event, handler}, stays}) =>
		wrap(
			[
				toned(stays ? 'warn' : 'bad', stays ? '  stays    ' : '  removed  '),
				`${event}: ${handler.command ?? `a "${handler.type}" hook`}`,
				toned('dim', `  ${file}`),
			],
			width,
			' '.repeat(11),
		),
	);
	return sections(
		others.length > 0 ? [[toned('strong', 'Prompt-side hooks already there')], ...otherLines] : [],
		[
			...copies.map(({path, overwrites, isPrivate}): Line => [
				toned(overwrites ? 'warn' : 'good', overwrites ? 'overwrite ' : 'add '),
				findDestination(root, path).label,
				toned('warn', isPrivate ? ' (a copy of a git-ignored file: ignore it here too)' : ''),
			]),
			...removals.map((path): Line => [
				toned('bad', 'remove '),
				pathFrom(root, path),
				isInside(path, root) ? '' : ' (outside the project)',
			]),
		],
		settings.before === settings.after
			? []
			: [
					[toned('strong', findDestination(root, settings.path).label)],
					...changeLines(lineChange('', settings.before, settings.after), 10_000),
				],
	);
}
