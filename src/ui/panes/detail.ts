import {ageText} from '../../core/figures.ts';
import {memo} from '../../core/memo.ts';
import {nameList} from '../../core/names.ts';
import {writtenText, type Skill} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import {confusedWith} from '../../diagnose/confusion.ts';
import {overflowText} from '../../diagnose/listing-budget.ts';
import {describeListingChanges, listingChangesBetween} from '../../diagnose/listing-changes.ts';
import {explainStatus, listingStatusOf} from '../../diagnose/listing-status.ts';
import {modelNotes} from '../../diagnose/unchosen-model.ts';
import {installErrorOf} from '../../engine/halt.ts';
import {changeLines, changesBetween, type Change} from '../../report/terminal/variant-diff.ts';
import {caveats, percent, range} from '../../report/text/figures.ts';
import {plainText, styled, wrap, type Line} from '../../report/text/line.ts';
import {negatives, type Summary} from '../../stats/rates.ts';
import {latestResult, type CaseRow, type SkillRow, type WatchView} from '../../watch/selectors.ts';
import {clipped, type Pane, type Size} from './pane.ts';
import {checkedText, overallLine, resultLine} from './result.ts';
import {allSkills} from './skills.ts';

/** `facts` are short and come in order of importance. `text` is a description or a diff, and takes the room that is left. */
type Content = {
	readonly lead: readonly Line[];
	readonly text: (room: number) => readonly Line[];
	readonly facts: readonly Line[];
};

function withoutLoneEllipsis(lines: readonly Line[], width: number): readonly Line[] {
	return plainText(lines.at(-1) ?? []) === '…' ? clipped(lines, lines.length - 1, width) : lines;
}

function diffText(changes: readonly Change[], width: number, withTitles: boolean): Content['text'] {
	const draw = (context?: number): Line[] =>
		changes.flatMap((change) => [
			...(withTitles ? [[styled('strong', change.title)]] : []),
			...withoutLoneEllipsis(changeLines(change, width, context), width),
		]);
	return (room) => [draw(), draw(48), draw(16)].find(({length}) => length <= room) ?? draw(8);
}

function listingNotes(view: WatchView): Line[] {
	const changes = listingChangesBetween(view.observedBaseline, view.observed).map(({skill, change, causedBy}) => ({
		skill: view.nameOf(skill),
		change,
		causedBy: causedBy.map((edit) => ({...edit, skill: view.nameOf(edit.skill)})),
	}));
	const isWorse = changes.some(({change}) => change === 'pushed-out');
	return describeListingChanges(changes).map((text) => [isWorse ? styled('warn', `⚠ ${text}`) : text]);
}

function checkedLine(view: WatchView): Line {
	const hasRest = !view.running && view.all.some(({item, result}) => !item.skip && result.shots.length === 0);
	return view.retest?.compared ? [styled('dim', checkedText(view) + (hasRest ? ' r checks the rest.' : ''))] : [];
}

function rateFacts(summary: Summary, rows: readonly CaseRow[], {shown}: WatchView): Line[] {
	const stale = rows.filter((row) => row.stale && row.stale.at === undefined).length;
	const {rate, measured, interval} = summary;
	const guessed = rows.filter(({item}) => item.guessed !== undefined && !item.skip).length;
	const times = rows.flatMap((row) => row.stale?.at ?? []);
	const earlier = count(times.length, 'case shows an earlier result', 'cases show earlier results');
	const remarks = caveats(summary);
	return [
		[styled('dim', stale > 0 ? `* ${count(stale, 'case was', 'cases were')} last run before ${shown.variant}.` : '')],
		[
			styled(
				'dim',
				times.length > 0 ? `* ${earlier}, from ${ageText(Math.min(...times))}. No verdict counts these.` : '',
			),
		],
		[styled('warn', remarks && `Shots: ${remarks}.`)],
		[styled('warn', guessed > 0 ? `${count(guessed, 'label is', 'labels are')} guessed.` : '')],
		[styled('dim', rate === null ? '' : `${percent(rate)} of ${count(measured, 'shot')}, 95% CI ${range(interval)}.`)],
	];
}

function troubleOf({observed, shown}: WatchView, skill: Skill): Line[] {
	const error = installErrorOf(observed.installProblems, skill.name);
	if (error) return [[styled('bad', `✗ Cannot load: ${error.message}`)]];
	const trouble = observed.probe && explainStatus(listingStatusOf(skill, observed.probe.listing), shown.snapshot);
	return trouble ? [[styled('warn', `⚠ ${trouble.charAt(0).toUpperCase()}${trouble.slice(1)}`)]] : [];
}

const rivals = new WeakMap<SkillRow, readonly string[]>();

function rivalLine(view: WatchView, row: SkillRow): Line {
	const names = memo(rivals, row, () => confusedWith(view.all.map(latestResult), row.name));
	return names.length > 0
		? [styled('dim', 'Confused with '), nameList(names.map(view.nameOf), 3), styled('dim', '.')]
		: [];
}

function skillContent(view: WatchView, row: SkillRow, width: number): Content {
	const {baseline, shown, editedSkills} = view;
	const skill = shown.snapshot.skills.find(({name}) => name === row.name);
	const trouble = skill ? troubleOf(view, skill) : [];
	const facts = [rivalLine(view, row), ...rateFacts(row.summary, row.rows, view)];
	const none =
		row.name === negatives ? 'Cases on which a skill must not be called.' : `${shown.variant} has no such skill.`;
	const description = (): Line[] => wrap([skill ? writtenText(skill).slice(0, 4000) : styled('dim', none)], width);
	if (!editedSkills.includes(row.name)) return {lead: trouble, text: description, facts};
	const own = changesBetween(baseline.snapshot, shown.snapshot).filter(({title}) => title.split(' ')[0] === row.name);
	const notes = listingNotes(view);
	return {
		lead: [resultLine(view), checkedLine(view), ...(notes.length > 0 ? notes : trouble)],
		text: own.length > 0 ? diffText(own, width, false) : description,
		facts: [overallLine(view), ...(notes.length > 0 ? trouble : []), ...facts],
	};
}

function projectContent(view: WatchView, width: number): Content {
	const {baseline, shown, overall, all, observed, status, health} = view;
	const changes = changesBetween(baseline.snapshot, shown.snapshot).map((one) => ({
		...one,
		title: view.nameOf(one.title),
	}));
	const budget = health?.budget;
	const overflow = budget?.unsent.length
		? [[styled('warn', `⚠ ${overflowText(budget, 'press S to fit them')} l has other ways.`)]]
		: [];
	const hint = 'Save a description, and what it won and lost shows here.';
	return {
		lead: changes.length > 0 ? [resultLine(view), checkedLine(view), ...listingNotes(view)] : overflow,
		text: changes.length > 0 ? diffText(changes.slice(0, 20), width, true) : () => wrap([styled('dim', hint)], width),
		facts: [
			overallLine(view),
			...(changes.length > 0 ? overflow : []),
			...rateFacts(overall, all, view),
			...modelNotes(overall.measured > 0 ? [observed] : [], status).map((note) => [styled('dim', note)]),
		],
	};
}

/** Whether the pane leads with the result of the comparison. */
export function showsResult({editedSkills}: WatchView, row: SkillRow | undefined): boolean {
	return !row || editedSkills.includes(row.name);
}

/** The result, the description or its diff, and the rivals of the row under the cursor. It has no more lines than it needs. */
export function detailPane(view: WatchView, row: SkillRow | undefined, size: Size): Pane {
	const {baseline, shown} = view;
	const [width, room] = [size.width - 4, size.height - 2];
	const content = row ? skillContent(view, row, width) : projectContent(view, width);
	const wrapAll = (lines: readonly Line[]): Line[][] =>
		lines.filter((line) => plainText(line) !== '').map((line) => wrap(line, width));

	const lead = clipped(wrapAll(content.lead).flat(), Math.max(1, room - 1), width);
	const left = room - lead.length;
	// The text keeps half of what is left, unless it needs less. Facts are whole or left out.
	const factRoom = left - Math.min(content.text(left).length, Math.ceil(left / 2));
	const facts: Line[] = [];
	for (const fact of wrapAll(content.facts)) if (facts.length + fact.length <= factRoom) facts.push(...fact);
	const text = clipped(content.text(left - facts.length), left - facts.length, width);

	const isDiff = baseline.snapshot.id !== shown.snapshot.id && showsResult(view, row);
	return {
		title: [styled('strong', row ? view.nameOf(row.name) : allSkills)],
		aside: [isDiff ? ` ${baseline.variant} → ${shown.variant} ` : styled('dim', ` ${shown.variant} `)],
		lines: [...lead, ...text, ...facts].map((line) => [' ', ...line]),
	};
}
