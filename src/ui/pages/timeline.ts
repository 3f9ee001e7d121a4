import {ageText} from '../../core/figures.ts';
import {windowAround} from '../../core/lists.ts';
import {changeSummary} from '../../report/terminal/variant-diff.ts';
import {percent, rateTone} from '../../report/text/figures.ts';
import {cut, styled, type Line} from '../../report/text/line.ts';
import {table, type Column} from '../../report/text/table.ts';
import type {WatchLoop} from '../../watch/loop.ts';
import {timelineEntries, timelineRow, type TimelineResult} from '../../watch/timeline.ts';
import type {Page} from './pages.ts';

const words = {same: 'no effect', notRun: 'not run', unavailable: 'cannot run'};
// Below this, the change needs the room more than the time does.
const widthForTime = 100;

function when(at: number): string {
	const date = new Date(at);
	const today = date.toDateString() === new Date().toDateString();
	return today ? date.toTimeString().slice(0, 5) : date.toLocaleDateString('en', {month: 'short', day: 'numeric'});
}

/** The rates, the won and lost cases, and the number of cases. */
function resultCells(result: TimelineResult): Line[] {
	switch (result.kind) {
		case 'earlier':
			return [
				[styled('dim', `${percent(result.rate)} earlier, ${ageText(result.at)}`)],
				[],
				[],
				[String(result.cases)],
			];
		case 'baseline':
			return [[result.rate === null ? '' : percent(result.rate)], [], [], [String(result.cases)]];
		case 'incomplete':
		case 'running':
			return [[styled('warn', result.kind)], [], [], [styled('warn', `${result.cases}/${result.needed}`)]];
		case 'compared': {
			const {before, after, won, lost, shared} = result.comparison;
			if (shared === 0) return [[styled('dim', 'not in both')], [], [], ['0']];
			return [
				[`${percent(before)} → `, styled(rateTone(after), percent(after).padStart(4))],
				[styled(won.length > 0 ? 'good' : 'dim', String(won.length))],
				[styled(lost.length > 0 ? 'bad' : 'dim', String(lost.length))],
				[String(shared)],
			];
		}
		default:
			return [[styled('dim', words[result.kind])], [], [], []];
	}
}

export function timelineCursor(loop: WatchLoop): number {
	return timelineEntries(loop).findIndex(({id}) => id === loop.state.shown.snapshot.id);
}

/** The variants around the shown one, newest first. Only these are read from the store. */
export function timelinePage(loop: WatchLoop, width: number, room: number): Page {
	const {live, baseline} = loop.state;
	const entries = timelineEntries(loop);
	const cursor = timelineCursor(loop);
	const labelWidth = `v${entries.length}`.length;
	const visible = windowAround(entries, cursor, room - 3);
	const rows = visible.map(([index, {id, label, name, note, at}]): Line[] => {
		const {edit, result} = timelineRow(loop, id);
		const isBaseline = id === baseline.snapshot.id;
		const roles = [
			isBaseline && baseline.variant !== label && baseline.variant,
			isBaseline && (id === loop.session.store.pinned ? 'pinned' : 'baseline'),
			id === live.snapshot.id && 'files',
		].filter(Boolean);
		const change = edit ? changeSummary(edit.before, edit.after) : [];
		const title = [
			index === cursor ? styled('accent', '▸') : ' ',
			styled('strong', label.padEnd(labelWidth)),
			styled('accent', name ? ` ${name}` : ''),
			styled('warn', roles.length > 0 ? ` (${roles.join(', ')})` : ''),
			' ',
			...(change.length > 0 ? change : [note]),
		];
		return [title, ...resultCells(result), [styled('dim', at === undefined ? '' : when(at))]];
	});
	const columns: Column[] = [
		{title: ' Variant and what it changed'},
		...['Rate', 'Won', 'Lost', 'Cases'].map((title) => ({title, align: 'right' as const})),
		...(width >= widthForTime ? [{title: 'Made'}] : []),
	];
	const legend = ` Rate: ${baseline.variant} → the variant, on the cases that both have shots for.`;
	const lines = [...table(columns, rows, width), [], cut([styled('dim', legend)], width)];
	return {title: 'Variants', lines, places: [undefined, ...visible.map(([index]) => index)]};
}
