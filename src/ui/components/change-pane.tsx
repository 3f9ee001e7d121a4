import {writtenText} from '../../core/snapshot.ts';
import {count} from '../../core/text.ts';
import {explainStatus, listingStatusOf} from '../../diagnose/listing-status.ts';
import type {CaseDiff, Comparison} from '../../stats/compare.ts';
import {changeLabel, verdictSpan} from '../../report/terminal/diff.ts';
import {percent} from '../../report/text/figures.ts';
import {toned, widthOf, wrap, type Line} from '../../report/text/line.ts';
import {changeLines, changesBetween} from '../../report/terminal/variant-diff.ts';
import type {WatchView} from '../../watch/selectors.ts';
import {focusedSkill, type Focus} from '../input/focus.ts';
import {Pane, type PaneProps} from './pane.tsx';
import {describeListingChanges, listingChangesBetween} from '../../diagnose/listing-changes.ts';
import {newCasesText, noteLines} from '../../report/notes.ts';
import {resultSentence, resultTone} from '../../report/text/result-sentence.ts';
import {promptLine} from '../../report/text/case-words.ts';

type Content = {readonly title: Line; readonly lines: readonly Line[]};

function verdictLines(
	label: string,
	{before, after, won, lost, added, verdict, shared}: Comparison,
	busy: boolean,
	width: number,
	inScope: number,
): Line[] {
	if (shared === 0 && added.length > 0) return wrap([toned('dim', newCasesText(added.length))], width);
	if (shared === 0) return [[toned('dim', busy ? 'measuring…' : 'Not measured in both: press r')]];
	if (busy) return [[toned('dim', label), `won ${won.length}, lost ${lost.length}`, toned('dim', '  measuring…')]];
	// A save reruns only some of the cases, and their rate must not pass for that of all.
	const partial = shared < inScope;
	const figures = [toned('dim', partial ? '' : label), `${percent(before)} → ${percent(after)}`];
	const word = [
		verdictSpan(verdict),
		toned('dim', verdict === "can't tell yet" ? ' (+)' : ''),
		toned('dim', partial ? ` · ${count(shared, 'case')}` : ''),
		toned('dim', added.length > 0 ? `, ${added.length} new left out` : ''),
	];
	return widthOf([...figures, '  ', ...word]) <= width ? [[...figures, '  ', ...word]] : [figures, word];
}

// While shots run, hits come back sooner than misses, so nothing is called confirmed.
function sentenceLines({retest, running, settings}: WatchView, width: number): Line[] {
	if (!retest || retest.compared + retest.unlisted.length === 0) return [];
	if (!running) return wrap([toned(resultTone(retest), resultSentence(retest))], width);
	const moved = retest.open.filter(({nextShots}) => nextShots > settings.shots).length;
	const isRetesting = settings.retest !== false && moved > 0 && moved === retest.open.length;
	return isRetesting ? [[toned('dim', `Retesting ${count(moved, 'case')} that moved…`)]] : [];
}

function clipTo(lines: readonly Line[], room: number): Line[] {
	return lines.length <= room
		? [...lines]
		: [...lines.slice(0, Math.max(0, room - 1)), [toned('dim', '… d shows all')]];
}

// In a long list of cases, those that moved may be out of view.
function movedLines({lost, won}: Comparison, retest: WatchView['retest'], width: number): Line[] {
	const isConfirmed = ({item}: CaseDiff): boolean =>
		[...(retest?.won ?? []), ...(retest?.lost ?? [])].some((diff) => diff.item.id === item.id);
	const moved = [...lost, ...won];
	return [...moved.filter(isConfirmed), ...moved.filter((diff) => !isConfirmed(diff))].map((diff) => [
		toned('dim', isConfirmed(diff) ? '' : 'maybe '),
		...changeLabel(width < 60 ? {...diff, takenBy: undefined} : diff),
		': ',
		...promptLine(diff.item),
	]);
}

function difference(view: WatchView, focus: Focus, width: number, room: number): Content {
	const {baseline, shown} = view;
	const changes = changesBetween(baseline.snapshot, shown.snapshot);
	const change =
		changes.find(({title}) => title === focusedSkill(view, focus)?.name) ??
		changes.find(({title}) => view.shownNote.includes(title)) ??
		changes[0];
	const own = view.skills.find(({name}) => name === change?.title)?.comparison;
	const busy = view.running !== undefined;
	const overall = view.comparison
		? verdictLines('all ', view.comparison, busy, width, view.cases.filter(({skip}) => !skip).length)
		: [[toned('dim', 'The model sees no difference.')]];
	// More shots cannot fix a baseline that only gives errors.
	const isBroken =
		!busy &&
		view.comparison?.shared === 0 &&
		view.comparison.added.length === 0 &&
		view.all.some(({diff, result}) => result.measured > 0 && diff?.before.shots.length);
	const outcome = isBroken
		? wrap(
				[toned('warn', `${baseline.variant} only gives errors. Press b to compare later saves with ${shown.variant}.`)],
				width,
			)
		: own?.shared && room > 7
			? [...verdictLines('own ', own, busy, width, own.shared), ...overall]
			: overall;
	const pushed = noteLines(describeListingChanges(listingChangesBetween(view.observedBaseline, view.observed)), width);
	const result = [...sentenceLines(view, width), ...outcome].slice(0, Math.max(outcome.length, room - 1));
	const spareForNotes = room - result.length - 1;
	const verdicts = [...result, ...(spareForNotes > 0 ? clipTo(pushed, spareForNotes) : [])];
	const whole = change ? changeLines(change, width) : [];
	const fitted = change && whole.length > room - verdicts.length ? changeLines(change, width, 16) : whole;
	const spare = Math.max(0, room - fitted.length - verdicts.length);
	const moved = view.comparison ? movedLines(view.comparison, view.retest, width).slice(0, spare) : [];
	const others = changes.length > 1 ? ` +${changes.length - 1}` : '';
	return {
		title: [`${baseline.variant} → ${shown.variant} `, toned('strong', change?.title ?? ''), toned('dim', others)],
		lines: [...clipTo(fitted, room - verdicts.length), ...(moved.length < spare ? [[]] : []), ...verdicts, ...moved],
	};
}

function description(view: WatchView, focus: Focus, width: number): Content {
	const {shown, observed} = view;
	const skill = shown.snapshot.skills.find(({name}) => name === focusedSkill(view, focus)?.name);
	if (!skill)
		return {
			title: [toned('strong', shown.variant)],
			lines: wrap([toned('dim', 'Save a description, and what it won and lost shows here.')], width),
		};
	const trouble =
		observed.probe && explainStatus(listingStatusOf(skill, observed.probe.listing), observed.arm.snapshot);
	return {
		title: [`${shown.variant} `, toned('strong', skill.name)],
		lines: [
			...(trouble ? wrap([toned('warn', trouble)], width) : []),
			...wrap([writtenText(skill).slice(0, 4000)], width),
		],
	};
}

/** What the shown variant changed against the baseline; with no change, the description in hand. */
export function ChangePane({view, focus, width, height}: PaneProps): React.JSX.Element {
	const changed = view.baseline.snapshot.id !== view.shown.snapshot.id;
	const {title, lines} = changed ? difference(view, focus, width - 4, height - 2) : description(view, focus, width - 4);
	return <Pane {...{width, height, title}} lines={lines.map((line) => [' ', ...line])} />;
}
