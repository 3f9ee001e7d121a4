import {oneLine} from '../../core/text.ts';
import {marks} from '../../report/text/figures.ts';
import {fit, textOf, toned, wrap, type Line} from '../../report/text/line.ts';
import type {CaseRow, WatchView} from '../../watch/selectors.ts';
import {windowAround} from '../input/focus.ts';
import {Pane, type PaneProps} from './pane.tsx';
import {notShownLabels} from '../../diagnose/not-shown.ts';
import {guessedMark} from '../../report/text/case-words.ts';

function status({item, stale, pending, diff, notShown}: CaseRow, wide: boolean): Line {
	if (item.skip) return [toned('dim', 'skip')];
	if (diff?.change === 'won') return [toned('good', 'won')];
	if (diff?.change === 'lost') return [toned('bad', wide && diff.takenBy ? `taken by ${diff.takenBy}` : 'lost')];
	if (diff?.change === 'new') return [toned('accent', 'new')];
	if (stale && pending === 0) return [toned('dim', wide ? `stale, from ${stale.arm.variant}` : 'stale')];
	return wide && notShown[0] ? [toned('warn', notShownLabels[notShown[0].status])] : [];
}

function nowMarks({result, stale, pending, item}: CaseRow, room: number): Line {
	if (result.shots.length + pending > 0) return marks(result, room, pending);
	return stale
		? marks(stale.result, room).map((span) => toned('dim', textOf(span)))
		: [toned('dim', item.skip ? '' : '·')];
}

function heading({selection, failing, filter, rows}: WatchView): Line {
	const guessed = rows.filter(({item}) => item.guessed !== undefined).length;
	const parts = [
		selection.size > 0 && `${selection.size} selected`,
		failing && 'failing',
		filter && `/${filter}`,
	].filter(Boolean);
	return [
		toned('strong', 'Cases'),
		toned('accent', parts.length > 0 ? ` ${parts.join(' · ')}` : ''),
		toned('warn', guessed > 0 ? ` ${guessed} guessed` : ''),
	];
}

export function CasesPane({view, focus, width, height}: PaneProps): React.JSX.Element {
	const {rows, comparing, baseline, shown} = view;
	const cursor = Math.min(focus.cursors.cases, rows.length - 1);
	const active = focus.pane === 'cases';
	const visible = windowAround(rows, cursor, height - 2);
	const wide = width >= 100;
	const most = Math.max(
		3,
		...visible.flatMap(([, {result, pending, diff}]) => [
			result.shots.length + pending,
			diff?.before.shots.length ?? 0,
		]),
	);
	const room = Math.max(Math.min(most, wide ? 12 : 6), shown.variant.length, baseline.variant.length);
	const statusWidth = wide && comparing ? 30 : wide ? 16 : 5;
	const promptWidth = width - 2 - 2 - (comparing ? 2 : 1) * (room + 1) - statusWidth - 1;

	const lines = visible.map(([index, row]): Line => [
		active && index === cursor ? toned('accent', '▸') : ' ',
		view.selection.has(row.item.id) ? toned('accent', '●') : ' ',
		...fit(
			[
				...guessedMark(row.item),
				toned(index === cursor ? 'strong' : row.item.skip ? 'dim' : undefined, oneLine(row.item.prompt.slice(0, 1000))),
			],
			promptWidth,
		),
		...(row.diff ? [' ', ...fit(marks(row.diff.before, room, row.pendingInBaseline), room)] : []),
		' ',
		...fit(nowMarks(row, room), room),
		' ',
		...status(row, wide),
	]);
	const labels = [...(comparing ? [baseline.variant] : []), shown.variant]
		.map((label) => ` ${label.padEnd(room)}`)
		.join('');
	const empty =
		view.cases.length > 0
			? 'No case matches. Press Esc to clear the filter.'
			: 'No cases yet. Press D to have some drafted, or t to try a prompt and keep it. Or write cases/<name>.yaml, with "- prompt: …" and "expect: <skill>".';
	return (
		<Pane
			{...{width, height, active}}
			title={heading(view)}
			aside={rows.length > 0 ? [`${labels} `, toned(active ? 'accent' : 'dim', '─'.repeat(statusWidth))] : []}
			foot={rows.length > visible.length ? `${cursor + 1} of ${rows.length}` : undefined}
			lines={rows.length > 0 ? lines : wrap([' ', empty], width - 3, ' ')}
		/>
	);
}
