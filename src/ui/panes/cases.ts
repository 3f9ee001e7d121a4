import {isPositive, wantedSkills} from '../../core/case.ts';
import {ageText} from '../../core/figures.ts';
import {count, oneLine, present} from '../../core/text.ts';
import {notShownLabels} from '../../diagnose/not-shown.ts';
import {marks} from '../../report/text/figures.ts';
import {fit, joined, styled, widthOf, wrap, type Line} from '../../report/text/line.ts';
import {historyMark} from '../../report/text/words.ts';
import {mainTakerOf} from '../../stats/compare.ts';
import type {CaseResult} from '../../stats/rates.ts';
import type {CaseRow, WatchView} from '../../watch/selectors.ts';
import {caseCursor, skillCursor, type Focus} from '../input/focus.ts';
import {cursorMark, listWindow, type Pane, type Size} from './pane.ts';

/** A column of width 0 is left out, and what it would hold goes on a second line. */
type Columns = {
	readonly status: number;
	readonly prompt: number;
	readonly expects: number;
	/** The baseline's, when comparing, and the shown variant's. */
	readonly marks: readonly number[];
	readonly mostMarks: number;
	readonly note: number;
	/** Whether a guessed label is marked in its row. Where all are guessed, the border says so once. */
	readonly marksGuesses: boolean;
};

const longestLabel = 10;

function statusOf({move, diff, item}: CaseRow): Line {
	if (move) return [styled(move.change === 'won' ? 'good' : 'bad', move.change + (move.isConfirmed ? '' : '?'))];
	if (item.skip) return [styled('dim', 'skip')];
	return diff?.change === 'new' ? [styled('accent', 'new')] : [];
}

function expectsOf({item}: CaseRow, {listNameOf: nameOf}: WatchView, marksGuesses: boolean): Line {
	const {expect, any, forbid, guessed, expectsNone} = item;
	const wanted = [...expect.map(nameOf), any.map(nameOf).join(' or ')].filter(Boolean).join(' + ');
	const named = forbid.length === 1 ? `not ${nameOf(forbid[0] ?? '')}` : `none of ${count(forbid.length, 'skill')}`;
	const banned = forbid.length === 0 || (expectsNone && forbid.length > 1) ? 'no skill' : named;
	return [
		isPositive(item) ? wanted : banned,
		styled('warn', marksGuesses && guessed !== undefined ? ' (guessed)' : ''),
	];
}

function noteOf(row: CaseRow, {listNameOf: nameOf, baseline}: WatchView): Line {
	const {item, result, diff, move, stale, pending, notShown} = row;
	if (item.skip) return [styled('dim', item.skip)];
	if (stale && pending === 0) {
		const {passed, measured} = stale.result;
		if (stale.at !== undefined) return [styled('dim', `${passed}/${measured} earlier, ${ageText(stale.at)}`)];
		return diff && stale.arm.snapshot.id === baseline.snapshot.id
			? []
			: [styled('dim', `${passed}/${measured} in ${stale.arm.variant}`)];
	}
	const [taker, former] = [mainTakerOf(result), move?.change === 'won' && diff ? mainTakerOf(diff.before) : undefined];
	if (former) return [styled('dim', `was taken by ${nameOf(former)}`)];
	if (taker) return [styled('bad', `taken by ${nameOf(taker)}`)];
	const error = result.shots.find(({outcome}) => outcome === 'error');
	if (error) return [styled('warn', oneLine(error.reason ?? 'error'))];
	if (move?.change !== 'lost') return [];
	return [styled('bad', notShown[0] ? notShownLabels[notShown[0].status] : 'not called')];
}

function marksOf({result, diff, pending, pendingInBaseline, item}: CaseRow, most: number): Line[] {
	const draw = (one: CaseResult, waiting: number): Line =>
		one.shots.length + waiting > 0
			? marks(one, Math.max(most, one.measured === 0 ? 3 : 0), waiting)
			: [styled('dim', item.skip ? '' : '·')];
	return [...(diff ? [draw(diff.before, pendingInBaseline)] : []), draw(result, pending)];
}

function labelsOf({comparing, baseline, shown}: WatchView): string[] {
	return comparing ? [baseline.variant, shown.variant] : [shown.variant];
}

function columnsOf(view: WatchView, rows: readonly CaseRow[], inner: number, marksGuesses: boolean): Columns {
	const mostMarks = inner >= 110 ? 15 : inner >= 64 ? 6 : 3;
	const widest = (cell: (row: CaseRow) => Line): number => Math.max(0, ...rows.map((row) => widthOf(cell(row))));
	const markWidths = labelsOf(view).map((label, side) => {
		const needed = widest((row) => marksOf(row, mostMarks)[side] ?? []);
		return Math.max(3, Math.min(widthOf([label]), longestLabel), needed);
	});
	const status = widest(statusOf);
	const widestExpects = widest((row) => expectsOf(row, view, marksGuesses));
	const widestNote = widest((row) => noteOf(row, view));
	const expects = inner >= 64 ? Math.min(Math.round(inner / 4.5), Math.max(7, widestExpects)) : 0;
	const note = inner >= 96 ? Math.min(32, widestNote) : 0;
	const others = [status, expects, note, ...markWidths].reduce((total, width) => total + (width && width + 1), 0);
	return {status, expects, note, mostMarks, marksGuesses, marks: markWidths, prompt: inner - 2 - others};
}

function rowLines(view: WatchView, row: CaseRow, columns: Columns, skill: string | undefined, isAt: boolean): Line[] {
	const {item} = row;
	const cell = (line: Line, width: number): Line => (width > 0 ? [' ', ...fit(line, width)] : []);
	const [expects, note] = [expectsOf(row, view, columns.marksGuesses), noteOf(row, view)];
	const prompt = styled(isAt ? 'strong' : item.skip ? 'dim' : undefined, oneLine(item.prompt.slice(0, 1000)));
	const first = [
		view.selection.has(item.id) ? styled('accent', '●') : ' ',
		...(columns.status > 0 ? [...fit(statusOf(row), columns.status), ' '] : []),
		...fit([...historyMark(item), prompt], columns.prompt),
		...cell(expects, columns.expects),
		...marksOf(row, columns.mostMarks).flatMap((line, side) => cell(line, columns.marks[side] ?? 0)),
		...cell(note, columns.note),
	];
	const isPlain = !(columns.marksGuesses && item.guessed !== undefined) && wantedSkills(item).join() === skill;
	const rest = [
		...(columns.expects === 0 && !isPlain ? [[styled('dim', 'expects '), ...expects]] : []),
		...(columns.note === 0 && note.length > 0 ? [note] : []),
	];
	const indent = ' '.repeat(columns.expects > 0 && columns.status > 0 ? columns.status + 2 : 3);
	const [whole, width] = [[indent, ...joined(rest, ', ')], widthOf(first)];
	// Neither the expected skill nor the one that took the case may push the other out of sight.
	const more = widthOf(whole) > width ? rest.map((part) => [indent, ...part]) : [whole];
	return [first, ...(rest.length > 0 ? more : [])];
}

function titleOf({selection, narrowings}: WatchView): Line {
	const parts = present(selection.size > 0 && `${selection.size} selected`, ...narrowings.map(({label}) => label));
	return [styled('strong', 'Cases'), styled('accent', parts.length > 0 ? ` ${parts.join(' · ')}` : '')];
}

function headerOf(view: WatchView, columns: Columns): Line {
	const cells: [text: string, width: number][] = [
		['expects', columns.expects],
		...labelsOf(view).map((label, side): [string, number] => [label, columns.marks[side] ?? 0]),
		['note', columns.note],
	];
	return cells.flatMap(([text, width]) => (width > 0 ? [' ', ...fit([styled('dim', text)], width)] : []));
}

function emptyText({cases, narrowings}: WatchView, skill: string | undefined): string {
	if (narrowings.length > 0) return 'No case matches. Press Esc.';
	if (cases.length > 0) return skill ? 'No case expects this skill. Press S to draft some and find a fix.' : '';
	return `No cases yet. Press S${skill ? '' : ' on a skill'} to draft some and find a fix, or t to try a prompt. Or write cases/<name>.yaml, with "- prompt: …" and "expect: <skill>".`;
}

export function casesPane(view: WatchView, focus: Focus, {width, height}: Size): Pane {
	const {rows, index} = caseCursor(view, focus);
	const skill = skillCursor(view, focus).row?.name;
	const title = titleOf(view);
	if (rows.length === 0) return {title, lines: wrap([' ', emptyText(view, skill)], width - 3, ' ')};

	const room = height - 2;
	const isActive = focus.pane === 'cases';
	const areGuessed = rows.every(({item}) => item.guessed !== undefined);
	const columns = columnsOf(view, rows.slice(Math.max(0, index - room), index + room + 1), width - 2, !areGuessed);
	const list = listWindow({rows, index, top: focus.tops.cases}, room, (row, place) => {
		const isAt = isActive && place === index;
		return rowLines(view, row, columns, skill, isAt).map((line, part) => [cursorMark(isAt && part === 0), ...line]);
	});
	const isUnsure = list.places.some((place) => rows[place ?? -1]?.move?.isConfirmed === false);
	const foot = [
		isUnsure ? '? not confirmed' : areGuessed && 'labels guessed',
		!list.isWhole && `${index + 1} of ${rows.length}`,
	].filter(Boolean);
	return {...list, title, aside: headerOf(view, columns), foot: [styled('dim', foot.join(' · '))]};
}
