import {bareName} from '../../core/names.ts';
import {count} from '../../core/text.ts';
import {bar, caveats, percent, range, rateTone} from '../../report/text/figures.ts';
import {fit, toned, widthOf, wrap, type Line} from '../../report/text/line.ts';
import {noSkillsMessage} from '../../project/project.ts';
import type {SkillRow} from '../../watch/selectors.ts';
import {focusedSkill, windowAround} from '../input/focus.ts';
import {Pane, type PaneProps} from './pane.tsx';
import {notShownLabels} from '../../diagnose/not-shown.ts';

function trend({trend: change, broken}: SkillRow): Line {
	if (broken) return [toned('bad', '!')];
	return [Math.abs(change) < 0.005 ? ' ' : change > 0 ? toned('good', '▲') : toned('bad', '▼')];
}

// A plugin's skills all start alike.
function shortName(name: string, width: number): string {
	return widthOf([name]) > width && name.includes(':') ? `…:${bareName(name)}` : name;
}

function rateRemarks({summary, staleCases, allStale, notShown}: SkillRow): string {
	const stale = staleCases > 0 && !allStale && `${staleCases} stale`;
	return [notShown && notShownLabels[notShown.status], stale, caveats(summary)].filter(Boolean).join(', ');
}

// Unwanted calls are no caveat of the skill's own rate, so they alone give its row no mark.
function remarks(row: SkillRow): string {
	return [rateRemarks(row), row.alsoFired > 0 && `also fired ×${row.alsoFired}`].filter(Boolean).join(', ');
}

function figures(row: SkillRow, barWidth: number, countWidth: number, hasRoom: boolean): Line {
	const {summary, allStale, cases, notShown} = row;
	const {rate, passed, measured, errors, interval} = summary;
	if (rate === null)
		return [
			toned(
				errors > 0 ? 'warn' : 'dim',
				cases.length === 0
					? row.hasOthers
						? 'none selected'
						: 'no cases'
					: errors > 0
						? count(errors, 'error')
						: `${count(cases.length, 'case')}, not run`,
			),
		];
	const drawn = barWidth > 0 ? [...bar(rate, barWidth), ' '] : [];
	const line = [
		...drawn,
		toned(rateTone(rate), percent(rate).padStart(4)),
		...(notShown && !hasRoom && !allStale
			? [toned('warn', ` ${notShown.status === 'cut' ? 'cut' : notShownLabels[notShown.status]}`)]
			: [
					` ${`${passed}/${measured}`.padStart(countWidth)} `,
					toned('dim', (allStale ? 'stale' : range(interval)).padStart(7)),
				]),
	];
	return allStale ? line.map((span) => toned('dim', typeof span === 'string' ? span : span.text)) : line;
}

export function SkillsPane({view, focus, width, height}: PaneProps): React.JSX.Element {
	const {skills} = view;
	const focused = focusedSkill(view, focus);
	const cursor = skills.findIndex((row) => row === focused);
	const active = focus.pane === 'skills';
	const rows = windowAround(skills, cursor, height - 2);
	const countWidth = Math.max(5, ...rows.map(([, {summary}]) => `${summary.passed}/${summary.measured}`.length));
	const room = width - 2 - (countWidth + 18);
	const nameWidth = Math.min(room, Math.max(8, ...rows.map(([, {name}]) => widthOf([name]))));
	const barWidth = room - nameWidth > 5 ? Math.min(20, Math.max(5, Math.floor((room - nameWidth) / 2))) : 0;
	const hasRoom = room - nameWidth - barWidth >= 14;

	const lines = rows.map(([index, row]): Line => [
		active && index === cursor ? toned('accent', '▸') : ' ',
		...fit([toned(index === cursor ? 'strong' : undefined, shortName(row.name, nameWidth))], nameWidth),
		' ',
		...fit(figures(row, barWidth, countWidth, hasRoom), countWidth + 13 + (barWidth && barWidth + 1)),
		toned('warn', rateRemarks(row) && !hasRoom ? '*' : ' '),
		...trend(row),
		toned('warn', hasRoom ? ` ${remarks(row)}` : ''),
	]);
	// Where a row has no room for its remarks, the border carries those of the skill in hand, or says what the mark means.
	const inHand =
		(focused && remarks(focused)) ||
		(rows.some(([, row]) => rateRemarks(row)) &&
			(rows.some(([, row]) => row.staleCases > 0) ? 'partly stale' : 'has a caveat'));
	const foot = [
		!hasRoom && inHand && `${focused && remarks(focused) && !rateRemarks(focused) ? '' : '* '}${inHand}`,
		skills.length > rows.length && `${cursor + 1} of ${skills.length}`,
	]
		.filter(Boolean)
		.join(' · ');
	const empty = wrap([' ', noSkillsMessage(view.project.options)], width - 3, ' ');
	return (
		<Pane
			{...{width, height, active, foot}}
			title={[toned('strong', 'Skills')]}
			lines={skills.length > 0 ? lines : empty}
		/>
	);
}
