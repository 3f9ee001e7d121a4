import type {HookChange} from '../project/install-hook.ts';
import {pathFrom} from '../project/places.ts';
import {sections, toned, wrap, type Line} from './line.ts';
import {changeLines, lineChange} from './variant-diff.ts';

export function hookChangeText({settings, copies, removes, others}: HookChange, root: string, width: number): Line[] {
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
			...copies.map(({path, overwrites}): Line => [
				toned(overwrites ? 'warn' : 'good', overwrites ? 'overwrite ' : 'add '),
				pathFrom(root, path),
			]),
			...(removes ? [[toned('bad', 'remove '), `${pathFrom(root, removes)}/`]] : []),
		],
		settings.before === settings.after
			? []
			: [
					[toned('strong', pathFrom(root, settings.path))],
					...changeLines(lineChange('', settings.before, settings.after), 10_000),
				],
	);
}
