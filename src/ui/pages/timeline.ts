import type {Arm} from '../../core/arm.ts';
import {wantedSkills} from '../../core/case.ts';
import {ageText} from '../../core/figures.ts';
import {windowAround} from '../../core/lists.ts';
import {changedSkills} from '../../project/changes.ts';
import {changeSummary} from '../../report/terminal/variant-diff.ts';
import {percent, rateTone} from '../../report/text/figures.ts';
import {styled, wrap, type Line, type Span} from '../../report/text/line.ts';
import {table, type Column} from '../../report/text/table.ts';
import {compareDiffs, diffCases, type CaseDiff} from '../../stats/compare.ts';
import {summarize} from '../../stats/rates.ts';
import {findRenames, withOldNames} from '../../stats/renames.ts';
import {movesOf, retestOf} from '../../stats/retest.ts';
import type {VariantRecord} from '../../store/store.ts';
import {pastArm} from '../../watch/arms.ts';
import type {WatchLoop} from '../../watch/loop.ts';
import type {Page} from './pages.ts';

// Below this, the change needs the room more than the time does.
const widthForTime = 100;

function when(at: number): string {
	const date = new Date(at);
	const today = date.toDateString() === new Date().toDateString();
	return today ? date.toTimeString().slice(0, 5) : date.toLocaleDateString('en', {month: 'short', day: 'numeric'});
}

/** Newest first. A commit that is the baseline comes last, and has no time. */
function timelineEntries({
	session: {store},
	state: {baseline},
}: WatchLoop): (Omit<VariantRecord, 'at'> & {at?: number})[] {
	const {id} = baseline.snapshot;
	return [...store.variants().reverse(), ...(store.variant(id) ? [] : [{id, label: baseline.variant, note: ''}])];
}

function parentOf(loop: WatchLoop, id: string): Arm | undefined {
	const {store} = loop.session;
	const {baseline} = loop.state;
	const variants = store.variants();
	const index = variants.findIndex((variant) => variant.id === id);
	const parent = variants[index]?.from ?? variants[index - 1]?.id;
	if (parent !== undefined) return pastArm(loop, parent);
	return index === 0 && !store.variant(baseline.snapshot.id) ? baseline : undefined;
}

function comparedCells(diffs: readonly CaseDiff[], looks: number): Line[] {
	const {before, after, shared} = compareDiffs(diffs);
	if (shared === 0) return uncomparedCells(styled('dim', 'not in both'), '0');
	const moves = movesOf(retestOf(diffs, looks));
	const [won = 0, lost = 0] = ['won', 'lost'].map((kind) => moves.filter(({change}) => change === kind).length);
	return [
		[`${percent(before)} → `, styled(rateTone(after), percent(after).padStart(4))],
		[styled(won > 0 ? 'good' : 'dim', String(won))],
		[styled(lost > 0 ? 'bad' : 'dim', String(lost))],
		[String(shared)],
	];
}

function uncomparedCells(rate: Span, cases: Span = ''): Line[] {
	return [[rate], [], [], [cases]];
}

/** The rates, the won and lost cases, and the number of cases. */
function resultCells({session: {results, settings, scheduler}, state}: WatchLoop, arm: Arm): Line[] {
	const {baseline, project} = state;
	const cases = state.cases.filter(({skip}) => !skip);
	const all = results.ofArm(arm, cases, project.snapshot).results;
	const measured = all.filter((result) => result.measured > 0);
	const isRunning = scheduler.pending(arm).size > 0;
	const isUnrun = !isRunning && all.every(({shots}) => shots.length === 0);
	const renames = findRenames(arm.snapshot, project.snapshot);
	const earlier = isUnrun ? cases.flatMap((item) => results.earlier(arm, withOldNames(item, renames)) ?? []) : [];
	if (earlier.length > 0) {
		const {rate} = summarize(earlier.map(({result}) => result));
		const age = ageText(Math.min(...earlier.map(({at}) => at)));
		return uncomparedCells(styled('dim', `${percent(rate)} earlier, ${age}`), String(earlier.length));
	}
	if (arm.snapshot.id === baseline.snapshot.id) {
		const {rate} = summarize(measured);
		return uncomparedCells(
			rate !== null && measured.length === all.length ? percent(rate) : '',
			String(measured.length),
		);
	}
	if (results.sharePool(arm, baseline)) return uncomparedCells(styled('dim', 'no effect'));
	if (isUnrun) return uncomparedCells(styled('dim', 'not run'));

	// Without the cases of the skills in which it differs from the baseline, its rate would say too much.
	const edited = changedSkills(baseline.snapshot, arm.snapshot);
	const needed = all.filter(
		({item}) => edited.length === 0 || wantedSkills(item).some((name) => edited.includes(name)),
	);
	const done = needed.filter((result) => result.measured > 0).length;
	if (isRunning || done < needed.length)
		return uncomparedCells(
			styled('warn', isRunning ? 'running' : 'incomplete'),
			styled('warn', `${done}/${needed.length}`),
		);
	const before = measured.map(({item}) => results.ofRenamed(baseline, item, project.snapshot));
	return comparedCells(diffCases(before, measured, settings), settings.shots);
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
	const visible = windowAround(entries, cursor, room - 4);
	const rows = visible.map(([index, {id, label, name, note, at}]): Line[] => {
		const arm = pastArm(loop, id);
		const parent = arm && parentOf(loop, id);
		const isBaseline = id === baseline.snapshot.id;
		const roles = [
			isBaseline && baseline.variant !== label && baseline.variant,
			isBaseline && (id === loop.session.store.pinned ? 'pinned' : 'baseline'),
			id === live.snapshot.id && 'files',
		].filter(Boolean);
		const change = parent ? changeSummary(parent.snapshot, arm.snapshot) : [];
		const title = [
			index === cursor ? styled('accent', '▸') : ' ',
			styled('strong', label.padEnd(labelWidth)),
			styled('accent', name ? ` ${name}` : ''),
			styled('warn', roles.length > 0 ? ` (${roles.join(', ')})` : ''),
			' ',
			...(change.length > 0 ? change : [note]),
		];
		const cells = arm ? resultCells(loop, arm) : uncomparedCells(styled('dim', 'cannot run'));
		return [title, ...cells, [styled('dim', at === undefined ? '' : when(at))]];
	});
	const columns: Column[] = [
		{title: ' Variant and what it changed'},
		...['Rate', 'Won', 'Lost', 'Cases'].map((title) => ({title, align: 'right' as const})),
		...(width >= widthForTime ? [{title: 'Made'}] : []),
	];
	const legend = ` Rate: ${baseline.variant} → the variant, on the cases that both have shots for.`;
	const lines = [...table(columns, rows, width), [], ...wrap([styled('dim', legend)], width, ' ')];
	return {title: 'Variants', lines, places: [undefined, ...visible.map(([index]) => index)]};
}
