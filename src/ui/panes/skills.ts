import {count} from '../../core/text.ts';
import {notShownLabels} from '../../diagnose/not-shown.ts';
import {noSkillsMessage} from '../../project/project.ts';
import {bar, percent, range, rateTone} from '../../report/text/figures.ts';
import {fit, styled, widthOf, wrap, type Line} from '../../report/text/line.ts';
import type {Summary} from '../../stats/rates.ts';
import type {SkillRow, WatchView} from '../../watch/selectors.ts';
import {skillCursor, type Focus} from '../input/focus.ts';
import {cursorMark, listWindow, type Pane, type Size} from './pane.ts';

export const allSkills = 'All skills';

type Columns = {readonly name: number; readonly bar: number; readonly shots: number; readonly range: number};

const rateWidth = 4;
const rangeWidth = 8;
const barWidth = 10;

// Each case counts once in a rate, so after a retest the fraction of the shots would seem to contradict it.
function shotsText({passed, measured, rate}: Summary): string {
	return Math.abs((rate ?? 0) - passed / measured) >= 0.01 ? String(measured) : `${passed}/${measured}`;
}

function longestName({skills, nameOf}: WatchView): number {
	return Math.max(allSkills.length, ...skills.map(({name}) => widthOf([nameOf(name)])));
}

// The borders, the cursor, the badge, the rate, the two marks and the spaces between them.
const fixedWidth = 2 + 3 + 1 + rateWidth + 1 + 2;

function shotsWidth({skills}: WatchView): number {
	return Math.max('shots'.length, ...skills.map(({summary}) => shotsText(summary).length));
}

/** Enough for the names, and on a wide screen for bars and intervals too. */
export function skillsWidth(view: WatchView, screenWidth: number): number {
	const needed = fixedWidth + shotsWidth(view) + longestName(view);
	const extras = screenWidth >= 150 ? barWidth + 1 + rangeWidth : screenWidth >= 100 ? barWidth / 2 + 1 : 0;
	return Math.min(Math.max(needed + extras, 34), Math.round(screenWidth * (screenWidth < 100 ? 0.43 : 0.4)));
}

function columnsOf(view: WatchView, width: number): Columns {
	const shots = shotsWidth(view);
	const room = width - fixedWidth - shots;
	const spare = room - longestName(view);
	const interval = spare > barWidth + rangeWidth ? rangeWidth : 0;
	const bars = [barWidth, barWidth / 2].find((size) => size < spare - interval) ?? 0;
	return {name: room - interval - (bars && bars + 1), bar: bars, shots, range: interval};
}

function figures(summary: Summary, columns: Columns): Line {
	const shots = shotsText(summary).length > columns.shots ? String(summary.measured) : shotsText(summary);
	return [
		...(columns.bar > 0 ? [...bar(summary.rate, columns.bar), ' '] : []),
		styled(rateTone(summary.rate), percent(summary.rate).padStart(rateWidth)),
		` ${shots.padStart(columns.shots)}`,
		styled('dim', columns.range > 0 ? range(summary.interval).padStart(columns.range) : ''),
	];
}

function whyNoRate({cannotLoad, summary: {errors}, notShown, rows, hasOthers}: SkillRow): Line {
	if (cannotLoad) return [styled('bad', 'cannot load')];
	if (errors > 0) return [styled('warn', count(errors, 'error'))];
	if (notShown) return [styled('warn', notShown.status === 'cut' ? 'text cut' : notShownLabels[notShown.status])];
	if (rows.length === 0) return [styled('dim', hasOthers ? 'left out' : 'no cases')];
	return [styled('dim', rows.some(({pending}) => pending > 0) ? 'running' : 'not run')];
}

function badge({cannotLoad, broken, notShown}: SkillRow): Line[number] {
	if (cannotLoad || broken) return styled('bad', '✗');
	return notShown ? styled('warn', '⚠') : ' ';
}

function marks({staleCases, trend, summary, rows}: SkillRow, {running}: WatchView): Line {
	// A rate also moves by chance.
	const hasMoved = Math.abs(trend) >= 0.005 && rows.some(({move}) => move && (move.isConfirmed || !running));
	const arrow = !hasMoved ? ' ' : trend > 0 ? styled('good', '▲') : styled('bad', '▼');
	return [
		staleCases > 0 ? styled('dim', '*') : styled('warn', summary.errors > 0 && summary.rate !== null ? '!' : ' '),
		arrow,
	];
}

function rowLine(view: WatchView, row: SkillRow | undefined, columns: Columns, isAt: boolean): Line {
	const name = fit([styled(isAt ? 'strong' : undefined, row ? view.nameOf(row.name) : allSkills)], columns.name);
	const figuresWidth = (columns.bar && columns.bar + 1) + rateWidth + 1 + columns.shots + columns.range;
	if (!row) {
		const hasRate = view.overall.rate !== null;
		const isMixed = view.skills.some(({staleCases}) => staleCases > 0);
		return ['  ', ...name, ' ', ...(hasRate ? figures(view.overall, columns) : []), styled('dim', isMixed ? '*' : '')];
	}
	if (row.summary.rate === null) return [badge(row), ' ', ...name, ' ', ...fit(whyNoRate(row), figuresWidth + 2)];
	return [badge(row), ' ', ...name, ' ', ...figures(row.summary, columns), ...marks(row, view)];
}

/** How much of the listing's budget is used, or how many descriptions it has no room for. */
function listingText({skills, health}: WatchView, isShort: boolean): Line {
	const dropped = skills.filter(({notShown}) => notShown?.status === 'name-only');
	const isFull = dropped.some(({notShown}) => notShown?.cause === 'listing over budget');
	if (dropped.length > 0)
		return [styled('warn', `⚠ ${dropped.length} name only${isFull && !isShort ? ': the listing is full' : ''}`)];
	const {used = 0, limit} = health?.budget ?? {};
	return limit ? [styled('dim', `listing ${percent(used / limit)} full`)] : [];
}

export function skillsPane(view: WatchView, focus: Focus, {width, height}: Size): Pane {
	const {rows, index} = skillCursor(view, focus);
	const {skillSearch, order} = focus;
	const columns = columnsOf(view, width);
	const title = [
		styled('strong', 'Skills'),
		skillSearch
			? styled('accent', ` /${skillSearch}`)
			: styled('dim', order === 'name' ? ' by name' : width < 40 ? ' by rate' : ', worst first'),
	];
	if (view.skills.length === 0)
		return {title, lines: wrap([' ', noSkillsMessage(view.project.options)], width - 3, ' ')};
	if (rows.length === 0) return {title, lines: wrap([' No skill matches. Press Esc.'], width - 3, ' ')};

	const legend = view.skills.some(({staleCases}) => staleCases > 0)
		? [[styled('dim', ' * includes earlier results')]]
		: [];
	const room = height - 2 - legend.length;
	const list = listWindow({length: rows.length, cursor: index, top: focus.tops.skills}, room, (place) => [
		[cursorMark(place === index, focus.pane === 'skills'), ...rowLine(view, rows[place], columns, place === index)],
	]);
	const skills = rows.filter(Boolean).length;
	const place = list.isWhole
		? ''
		: rows[index]
			? `${index + 1 - (rows.length - skills)} of ${skills}`
			: `${skills} skills`;
	const listing = listingText(view, width < 50);
	const header = `rate ${'shots'.padStart(columns.shots)}${columns.range > 0 ? '95% CI'.padStart(columns.range) : ''}`;
	return {
		title,
		aside: [styled('dim', ` ${header} ─`)],
		foot: [...listing, styled('dim', listing.length > 0 && place ? ` · ${place}` : place)],
		places: list.places,
		lines: [...list.lines, ...Array.from({length: room - list.lines.length}, () => []), ...legend],
	};
}
