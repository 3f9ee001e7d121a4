import {count} from '../../core/text.ts';
import {notShownLabels} from '../../diagnose/not-shown.ts';
import {noSkillsMessage} from '../../project/project.ts';
import {bar, percent, rateTone} from '../../report/text/figures.ts';
import {fit, styled, widthOf, wrap, type Line} from '../../report/text/line.ts';
import {negatives} from '../../stats/rates.ts';
import {pluginOf} from '../../watch/lists.ts';
import type {SkillRow, WatchView} from '../../watch/selectors.ts';
import {skillCursor, type Focus} from '../input/focus.ts';
import {cursorMark, listWindow, type Pane, type Size} from './pane.ts';

export const allSkills = 'All skills';

type Columns = {readonly name: number; readonly bar: number; readonly cases: number};

const rateWidth = 4;
const barWidth = 10;
const leastName = 15;

/** How many cases a rate rests on, and of how many if that is not all. */
function casesText({summary, rows}: Pick<SkillRow, 'summary' | 'rows'>): string {
	const runnable = rows.filter(({item}) => !item.skip).length;
	return summary.cases < runnable ? `${summary.cases} of ${runnable}` : String(summary.cases);
}

function longestName(view: WatchView): number {
	return Math.max(allSkills.length, ...view.skills.map(({name}) => widthOf([view.listNameOf(name)])));
}

// The borders, the cursor, the badge, the rate, the two marks and the spaces between them.
const fixedWidth = 2 + 3 + 1 + rateWidth + 1 + 2;

function casesWidth({skills}: WatchView): number {
	return Math.max('cases'.length, ...skills.map((row) => (row.summary.rate === null ? 0 : casesText(row).length)));
}

/** Enough for the names, and on a wide screen for bars too. */
export function skillsWidth(view: WatchView, screenWidth: number): number {
	const needed = fixedWidth + casesWidth(view) + longestName(view);
	const extras = screenWidth >= 150 ? barWidth + 1 : screenWidth >= 100 ? barWidth / 2 + 1 : 0;
	return Math.min(Math.max(needed + extras, 34), Math.round(screenWidth * (screenWidth < 100 ? 0.45 : 0.4)));
}

/** Names matter more than the number of cases, which the detail pane has too. */
function columnsOf(view: WatchView, width: number): Columns {
	const longest = longestName(view);
	const needed = casesWidth(view);
	const cases = width - fixedWidth - needed < Math.min(longest, leastName) ? 0 : needed + 1;
	const room = width - fixedWidth - cases + 1;
	const bars = [barWidth, barWidth / 2].find((size) => size < room - longest) ?? 0;
	return {name: room - (bars && bars + 1), bar: bars, cases};
}

function figures(row: Pick<SkillRow, 'summary' | 'rows'>, columns: Columns): Line {
	const {rate} = row.summary;
	const full = casesText(row);
	const cases = full.length < columns.cases ? full : String(row.summary.cases);
	return [
		...(columns.bar > 0 ? [...bar(rate, columns.bar), ' '] : []),
		styled(rateTone(rate), percent(rate).padStart(rateWidth)),
		styled('dim', columns.cases > 0 ? cases.padStart(columns.cases) : ''),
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

function marks({hasStale, trend, summary, rows}: SkillRow, {running}: WatchView): Line {
	// A rate also moves by chance.
	const hasMoved = Math.abs(trend) >= 0.005 && rows.some(({move}) => move && (move.isConfirmed || !running));
	const arrow = !hasMoved ? ' ' : trend > 0 ? styled('good', '▲') : styled('bad', '▼');
	return [
		hasStale ? styled('dim', '*') : styled('warn', summary.errors > 0 && summary.rate !== null ? '!' : ' '),
		arrow,
	];
}

function rowLine(view: WatchView, row: SkillRow | undefined, columns: Columns, isAt: boolean): Line {
	const title = [styled(isAt ? 'strong' : undefined, row ? view.listNameOf(row.name) : allSkills)];
	const name = fit(title, columns.name);
	if (!row) {
		const rate = view.overall.rate === null ? [] : figures({summary: view.overall, rows: view.all}, columns);
		return ['  ', ...name, ' ', ...rate, styled('dim', view.skills.some(({hasStale}) => hasStale) ? '*' : '')];
	}
	if (row.summary.rate === null) {
		const figuresWidth = (columns.bar && columns.bar + 1) + rateWidth + columns.cases + 2;
		const overhang = Math.max(0, widthOf(whyNoRate(row)) - figuresWidth);
		return [badge(row), ' ', ...fit(title, columns.name - overhang), ' ', ...whyNoRate(row)];
	}
	return [badge(row), ' ', ...name, ' ', ...figures(row, columns), ...marks(row, view)];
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
			: styled('dim', order === 'name' ? ' by name' : width < 40 ? '' : ', worst first'),
	];
	if (view.skills.length === 0)
		return {title, lines: wrap([' ', noSkillsMessage(view.project.options)], width - 3, ' ')};
	if (rows.length === 0) return {title, lines: wrap([' No skill matches. Press Esc.'], width - 3, ' ')};

	const legend = view.skills.some(({hasStale}) => hasStale)
		? [[styled('dim', width < 30 ? ' * earlier results' : ' * includes earlier results')]]
		: [];
	const room = height - 2 - legend.length;
	const list = listWindow({rows, index, top: focus.tops.skills}, room, (row, place) => {
		const [plugin, above] = [row, rows[place - 1]].map((one) => one && pluginOf(view, one));
		return [
			...(plugin !== undefined && plugin !== above ? [[' ', styled('accent', plugin || 'in no plugin')]] : []),
			[cursorMark(place === index, focus.pane === 'skills'), ...rowLine(view, row, columns, place === index)],
		];
	});
	const skills = rows.filter((row) => row && row.name !== negatives);
	const number = skills.indexOf(rows[index]) + 1;
	const place = list.isWhole ? '' : number > 0 ? `${number} of ${skills.length}` : `${skills.length} skills`;
	const listing = listingText(view, width < 50);
	const hasRoom = widthOf(listing) + place.length + 7 <= width;
	const header = `rate${columns.cases > 0 ? 'cases'.padStart(columns.cases) : ''}`;
	return {
		title,
		aside: [styled('dim', ` ${header} ─`)],
		foot: [...listing, styled('dim', listing.length === 0 ? place : hasRoom && place ? ` · ${place}` : '')],
		places: list.places,
		lines: [...list.lines, ...Array.from({length: room - list.lines.length}, () => []), ...legend],
	};
}
