import type {Case} from '../../core/case.ts';
import {windowAround} from '../../core/lists.ts';
import {bareName} from '../../core/names.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {oneLine, count} from '../../core/text.ts';
import {modelLabel} from '../../report/terminal/heading.ts';
import {changeLines, wordChange} from '../../report/terminal/variant-diff.ts';
import {percent} from '../../report/text/figures.ts';
import {type Line, styled, wrap, cut, sections} from '../../report/text/line.ts';
import {type Column, table} from '../../report/text/table.ts';
import {present} from '../../report/text/words.ts';
import {type AuthoringContext, isOwn} from '../authoring/context.ts';
import type {FixCandidate} from './candidates.ts';
import {allCasesOf, type Suggested} from './suggest.ts';
import {type Suggestion, fixOf, type Standing} from './suggestion.ts';
import type {Trial} from './trial.ts';

const mostMoved = 6;

function headline(suggestion: Suggestion): Line {
	const {cure, current, candidates} = suggestion;
	const fix = fixOf(suggestion);
	if (cure) return [styled('warn', cure)];
	if (fix) {
		const what = {
			description: fix.descriptions.length > 1 ? 'two new descriptions' : 'a new description',
			routing: `a routing line in ${fix.routing?.file}`,
			hook: `the ${fix.name}`,
		};
		return [styled('good', `Fix (${fix.trial?.confidence}): ${what[fix.kind]}.`)];
	}
	if (current?.right === current?.cases)
		return [styled('good', 'Nothing to fix: the current text gets every case right.')];
	const tested = candidates.find(({trial}) => trial);
	const why = tested
		? `${tested.name} led the race, but ${tested.dropped}`
		: 'nothing did better than the current text';
	return [styled('warn', `No fix: ${why}.`)];
}

function changeOf({skills}: Snapshot, {descriptions, routing, hook}: FixCandidate, width: number): Line[] {
	if (routing) return wrap([styled('dim', `${routing.file}  `), styled('good', `{+${routing.line}+}`)], width);
	if (hook !== undefined) return wrap([`The ${hook} hook runs on every prompt, beside your own hooks.`], width);
	return descriptions.flatMap(({skill, description}) => [
		...(descriptions.length > 1 ? [[styled('strong', skill)]] : []),
		...changeLines(
			wordChange(skill, oneLine(skills.find(({name}) => name === skill)?.description ?? ''), description),
			width,
		),
	]);
}

function trialLines({moved, own, holdout, others, adds}: Trial, cases: readonly Case[], width: number): Line[] {
	const [won, lost] = [moved.filter(({change}) => change === 'won'), moved.filter(({change}) => change === 'lost')];
	const unseen = won.filter((one) => one.unseen).length;
	const facts = present(
		`Won ${won.length}${unseen > 0 ? ` (${unseen} unseen)` : ''}, lost ${lost.length}.`,
		`Its own cases: ${percent(own.baselineRate)} → ${percent(own.rate)}.`,
		holdout.cases === 0 && 'There was no unseen prompt to test it on.',
		others.checked > 0 &&
			`Checked ${count(others.checked, 'other case')}${others.unchecked > 0 ? `, and not ${others.unchecked}` : ''}.`,
		adds > 0 && `It adds ${count(adds, 'character')} to each request.`,
	);
	// An unseen prompt is shown only where the user must weigh its loss.
	const rows = [...lost, ...won.filter((one) => !one.unseen)].slice(0, Math.max(mostMoved, lost.length));
	return [
		...wrap([facts.join(' ')], width),
		...rows.map(({id, change, confirmed, takenBy}) => {
			const label = `${change}${confirmed ? '' : '?'}${takenBy ? ` to ${bareName(takenBy)}` : ''}`;
			const prompt = cases.find((item) => item.id === id)?.prompt ?? id;
			return cut(['  ', styled(change === 'won' ? 'good' : 'bad', label.padEnd(5)), ' ', oneLine(prompt)], width);
		}),
	];
}

/** One row a candidate, numbered from 1. */
export function standingLines(
	{current, candidates}: Suggestion,
	cursor: number | undefined,
	width: number,
	room: number,
): Line[] {
	if (!current || candidates.length === 0) return [];
	const right = (one: {right: number; cases: number}): Line => [one.cases > 0 ? `${one.right}/${one.cases}` : ''];
	const shown = windowAround(candidates, cursor ?? 0, room);
	const rows = shown.map(([index, one]): Line[] => [
		[styled('accent', index === cursor ? '▸' : ' '), `${String(index + 1).padStart(2)} ${one.name}`],
		right(one),
	]);
	// They follow the table, where one long note would pad every row past the edge.
	const notes = shown.map(([, {trial, dropped, cases}]) =>
		styled(
			trial?.confidence ? 'good' : 'dim',
			`  ${trial?.confidence ?? dropped ?? (cases < current.cases ? 'stopped early' : '')}`,
		),
	);
	const columns: Column[] = [{title: '    Candidate'}, {title: 'Right', align: 'right'}];
	const more =
		candidates.length > rows.length ? [[styled('dim', `    and ${candidates.length - rows.length} more`)]] : [];
	const lines = table(columns, [[['    current text'], right(current)], ...rows], Number.POSITIVE_INFINITY);
	return [...lines.map((line, at) => cut([...line, notes[at - 2] ?? ''], width)), ...more];
}

/** What a candidate changes, and how its test went if it had one. */
export function candidateLines(
	context: AuthoringContext,
	suggestion: Suggestion,
	standing: Standing,
	width: number,
): Line[] {
	return sections(
		changeOf(context.project.snapshot, standing, width),
		standing.trial ? trialLines(standing.trial, allCasesOf(context, suggestion), width) : [],
	);
}

/** The result, with the candidate at `cursor` in full. `grading` says how to grade answers. */
export function suggestionText(
	context: AuthoringContext,
	{suggestion, observed}: Suggested,
	{width, cursor, room, grading}: {width: number; cursor?: number; room: number; grading: string},
): Line[] {
	const {candidates, drafted, fresh, notes, stored, cure} = suggestion;
	const shown = candidates[cursor ?? 0];
	const isGraded = fixOf(suggestion) && context.cases.some((item) => item.grading && isOwn(item, context.skill));
	const modelWritten = [...drafted, ...fresh].filter(({kind}) => kind !== 'tried').length;
	const remarks = present(
		...notes,
		modelWritten > 0 && `${count(modelWritten, 'case was', 'cases were')} drafted for this, and model-labelled.`,
		isGraded && `A skill that fires need not help. ${grading}`,
		stored && 'This is the stored result of an earlier run, so no shot was taken. --fresh pays for a new one.',
	);
	return sections(
		wrap([...headline(suggestion), ...(cure ? [] : ['  ', ...modelLabel(observed)])], width),
		shown && (shown.trial || cursor !== undefined) ? candidateLines(context, suggestion, shown, width) : [],
		standingLines(suggestion, cursor, width, room),
		remarks.flatMap((text) => wrap([styled('dim', text)], width)),
	);
}
