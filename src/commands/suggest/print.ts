import type {Case} from '../../core/case.ts';
import {windowAround} from '../../core/lists.ts';
import {bareName} from '../../core/names.ts';
import type {Snapshot} from '../../core/snapshot.ts';
import {count, oneLine, present} from '../../core/text.ts';
import {modelLabel} from '../../report/terminal/heading.ts';
import {blockLines} from '../../report/terminal/render.ts';
import {changeLines, wordChange} from '../../report/terminal/variant-diff.ts';
import {percent} from '../../report/text/figures.ts';
import {cut, sections, styled, wrap, type Line, type Span} from '../../report/text/line.ts';
import {table, type Column} from '../../report/text/table.ts';
import {isOwn, type AuthoringContext} from '../authoring/context.ts';
import type {FixCandidate} from './candidates.ts';
import {allCasesOf, type Suggested} from './suggest.ts';
import {fixOf, type Standing, type Suggestion, type Trial} from './suggestion.ts';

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
	return descriptions.flatMap(({skill, description}) => {
		const change = wordChange(skill, oneLine(skills.find(({name}) => name === skill)?.description ?? ''), description);
		return descriptions.length > 1 ? blockLines({kind: 'diff', change}, width) : changeLines(change, width);
	});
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
export function standingLines(suggestion: Suggestion, cursor: number | undefined, width: number, room: number): Line[] {
	const {current, candidates} = suggestion;
	if (!current || candidates.length === 0) return [];
	const right = (one: typeof current): Line => [one.cases > 0 ? `${one.right}/${one.cases}` : ''];
	const noteOf = ({trial, dropped, cases}: Standing): Span =>
		trial?.confidence
			? styled('good', trial.confidence)
			: styled('dim', dropped ?? (cases < current.cases ? 'stopped early' : ''));
	const rows = windowAround(candidates, cursor ?? 0, room).map(([index, one]): Line[] => [
		[styled('accent', index === cursor ? '▸' : ' '), `${String(index + 1).padStart(2)} ${one.name}`],
		right(one),
		[noteOf(one)],
	]);
	const columns: Column[] = [{title: '    Candidate'}, {title: 'Right', align: 'right'}, {title: ''}];
	const lines = table(columns, [[['    current text'], right(current)], ...rows], Infinity);
	if (candidates.length > rows.length) lines.push([styled('dim', `    and ${candidates.length - rows.length} more`)]);
	return lines.map((line) => cut(line, width));
}

/** How a candidate's test went if it had one, and what it changes. A long text must not push a loss out of sight. */
export function candidateLines(context: AuthoringContext, all: Suggestion, standing: Standing, width: number): Line[] {
	const trial = standing.trial && trialLines(standing.trial, allCasesOf(context, all), width);
	return sections(trial, changeOf(context.project.snapshot, standing, width));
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
		modelWritten > 0 &&
			`${count(modelWritten, 'case was', 'cases were')} drafted for this, and model-labelled.${fresh.length > 0 ? ` ${fresh.length} of them were only for the test.` : ''}`,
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
