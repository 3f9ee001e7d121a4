import {explainLines} from '../../commands/hook/rules.ts';
import {wantedSkills} from '../../core/case.ts';
import {ageText} from '../../core/figures.ts';
import {unique} from '../../core/lists.ts';
import {clip, oneLine} from '../../core/text.ts';
import {compareWords, shownText, type Finding} from '../../diagnose/explain-shots.ts';
import {usesRules} from '../../diagnose/rule-scores.ts';
import type {Observed} from '../../engine/results.ts';
import {labelText} from '../../project/cases/labels/words.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import {placeOf} from '../../report/moved-cases.ts';
import {alsoFiredNotes, noteLines} from '../../report/notes.ts';
import {historyLines} from '../../report/terminal/messages.ts';
import {findingLines} from '../../report/terminal/run.ts';
import {marks, percent, range} from '../../report/text/figures.ts';
import {paragraph, sections, sideBySide, styled, wrap, type Line} from '../../report/text/line.ts';
import {historyMark} from '../../report/text/words.ts';
import {summarize, type CaseResult} from '../../stats/rates.ts';
import type {TriageData} from '../../watch/page-data.ts';
import type {WatchView} from '../../watch/selectors.ts';
import {shownKey} from '../input/keys.ts';
import {reasoningLines, reproduceCommand, shotListLines} from './triage-parts.ts';

// More would push the cause and the next step off a screen of 24 rows.
const promptRows = 3;
const longestPrompt = 2000;
const narrowestColumn = 45;
const longestColumn = 10;

/** Descriptions in full: side by side if they are short and there is room, and otherwise one under the other. */
function rivalLines(observed: Observed, names: readonly string[], width: number): Line[] {
	if (names.length === 0) return [];
	const columnsOf = (each: number): Line[][] =>
		names.map((name) => [
			...wrap([styled('accent', name)], each),
			...wrap([shownText(observed, name) || styled('warn', '(the model got no description)')], each),
		]);
	const each = Math.floor(width / names.length) - 3;
	const fits = each >= narrowestColumn && columnsOf(each).every(({length}) => length <= longestColumn);
	return [
		[styled('strong', `The ${names.length === 1 ? 'description' : 'descriptions'} that the model read`)],
		...(fits
			? sideBySide(columnsOf(each), each)
			: sections(...columnsOf(width - 3).map((rows) => sideBySide([rows], width - 3)))),
	];
}

function hintOf({actions = []}: Finding): string {
	return actions.length > 0 ? ` Press ${actions.map(shownKey).join(' or ')}.` : '';
}

function labelNotes({item, passed, measured}: CaseResult, width: number): Line[] {
	const guess = `This label is a guess${item.guessed ? `, from ${item.guessed}` : ''}. A correction goes to cases/labels.yaml.`;
	const isInDoubt = item.file && (item.guessed !== undefined || passed < measured);
	return [
		...noteLines(item.guessed === undefined ? [] : [guess], width),
		...(isInDoubt ? [[styled('dim', `Wrong label? Press ${shownKey('label')}.`)]] : []),
	];
}

function statusLines(view: WatchView, {arm, result, pending, stale}: TriageData, width: number): Line[] {
	const rerun = shownKey('run');
	const {rate, passed, measured, interval} = summarize([result]);
	const isUnrun = pending === 0 && result.shots.length === 0;
	const status: Line =
		measured > 0
			? [`  ${percent(rate)}, ${passed}/${measured} `, styled('dim', `(95% CI ${range(interval)})`)]
			: [styled('dim', isUnrun ? `not run; press ${rerun} to run this case` : '')];
	const source =
		stale?.at === undefined
			? `Not run in ${view.shown.variant} yet: these shots are from ${arm.variant}.`
			: `These shots are an earlier result, from ${ageText(stale.at)}, and count in no verdict.`;
	return [
		[`${stale?.at === undefined ? arm.variant : 'earlier'}  `, ...marks(result, 24, pending), ...status],
		...noteLines(stale ? [`${source} Press ${rerun} to run this case.`] : [], width),
	];
}

/** Why a case passes or fails, from its own shots. The cause and the next step come before anything long. */
export function triageText(view: WatchView, data: TriageData, width: number): Line[] {
	const {arm, result, findings, deeper} = data;
	const {item, passed, measured} = result;
	const prompt = paragraph(clip(item.prompt, longestPrompt), width, '', 'strong');
	const isLong = prompt.length > promptRows;
	const opening = wrap([styled('strong', oneLine(clip(item.prompt, longestPrompt)))], width - 2).slice(0, promptRows);
	const words = wantedSkills(item).flatMap((name) => {
		const {lacking} = compareWords(data, item.prompt, name);
		return lacking.length > 0
			? wrap([`Words that ${name} lacks: `, styled('warn', lacking.slice(0, 30).join(', '))], width, '  ')
			: [];
	});
	const ruled = usesRules(arm.staging) && rulesOf(arm.snapshot, view.project.options.root)?.score(item.prompt);
	const expects = `expects ${labelText(item, view.project.snapshot.skills)}${item.guessed === undefined ? '' : ' (guessed)'}`;
	return sections(
		[
			...(isLong ? opening.with(-1, [...(opening.at(-1) ?? []), '…']) : prompt),
			...wrap([...historyMark(item), expects, styled('dim', item.file && ` · ${placeOf(item)}`)], width, '  '),
			...(item.skip ? [] : statusLines(view, data, width)),
		],
		...findings.map((finding) => findingLines(finding, width, hintOf(finding))),
		findings.length === 0 && measured > 0 ? [[styled('good', 'Every shot passed.')]] : [],
		labelNotes(result, width),
		// The findings name the skills that fired in failing shots.
		noteLines(alsoFiredNotes([{...result, shots: result.shots.filter(({outcome}) => outcome === 'pass')}]), width),
		deeper
			? [
					[
						styled('strong', `With ${deeper.arm.turns} turns, in ${deeper.arm.variant}  `),
						...marks(deeper.result, 24, deeper.pending),
					],
					...shotListLines(deeper.result.shots, width),
				]
			: [],
		isLong ? [[styled('strong', 'The prompt')], ...paragraph(clip(item.prompt, longestPrompt), width)] : [],
		item.history ? historyLines(item.history, width) : [],
		reasoningLines(result.shots, width),
		rivalLines(data, unique(findings.flatMap(({rivals = []}) => rivals)), width),
		passed < measured || result.shots.length === 0 ? words : [],
		ruled ? [[styled('strong', 'The rules')], ...explainLines(ruled, width)] : [],
		shotListLines(result.shots, width),
		item.file ? [[styled('dim', 'To reproduce:')], ...wrap([reproduceCommand(view, item)], width)] : [],
	);
}
