import {summarize} from '../../stats/rates.ts';
import {bar} from '../../report/text/figures.ts';
import {toned, type Line} from '../../report/text/line.ts';
import {correctCells, correctColumns} from '../../report/terminal/rates.ts';
import {table} from '../../report/text/table.ts';
import {pastArm} from '../../watch/arms.ts';
import type {WatchLoop} from '../../watch/loop.ts';
import {windowAround} from '../input/focus.ts';

function when(at: number): string {
	const date = new Date(at);
	const today = date.toDateString() === new Date().toDateString();
	return today ? date.toTimeString().slice(0, 5) : date.toLocaleDateString('en', {month: 'short', day: 'numeric'});
}

/** The variants around the shown one, newest first. Only these are read from the store. */
export function timelineLines(loop: WatchLoop, width: number, room: number): Line[] {
	const {session} = loop;
	const {shown, live, baseline, cases, project} = loop.state;
	const variants = session.store.variants().reverse();
	const cursor = variants.findIndex(({id}) => id === shown.snapshot.id);
	const rows = windowAround(variants, cursor, room - 3).map(([index, {id, label, name, note, at}]): Line[] => {
		const arm = pastArm(loop, id);
		const results = arm ? session.results.ofArm(arm, cases, project.snapshot).results : [];
		const summary = summarize(results);
		const roles = [
			id === live.snapshot.id && 'files',
			id === baseline.snapshot.id && (id === session.store.pinned ? 'pinned' : 'baseline'),
		];
		return [
			[
				index === cursor ? toned('accent', '▸') : ' ',
				toned('strong', label),
				toned('accent', name ? ` ${name}` : ''),
				` ${note}`,
			],
			[toned('warn', roles.filter(Boolean).join(', '))],
			bar(summary.rate, 10),
			...correctCells(summary),
			[`${results.filter(({rate}) => rate !== null).length}/${cases.length}`],
			[toned('dim', when(at))],
		];
	});
	const columns = [
		{title: ' Variant'},
		{title: ''},
		{title: '', spare: 2},
		...correctColumns,
		{title: 'Cases', align: 'right' as const},
		{title: 'Made', spare: 1},
	];
	return [
		...table(columns, rows, width),
		[],
		[toned('dim', ' Each rate is a mean over its own cases, so only d compares like with like.')],
	];
}
