import {wantedSkills, type Case} from '../../core/case.ts';
import {clip, quoteForShell} from '../../core/text.ts';
import {usesRules} from '../../diagnose/rule-scores.ts';
import {compareWords, shownText, type Finding, type NextAction} from '../../diagnose/triage.ts';
import type {Observed} from '../../engine/results.ts';
import {summarize, type ClassifiedShot} from '../../stats/rates.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import type {TriageData} from '../../watch/page-data.ts';
import type {WatchView} from '../../watch/selectors.ts';
import {markOf, marks, percent, range, seconds, shotFacts} from '../text/figures.ts';
import {hookRunLines} from './hooks.ts';
import {paragraph, sections, sideBySide, toned, wrap, type Line} from '../text/line.ts';
import {explainLines} from './rules.ts';
import {alsoFiredNotes, guessedAdvice, noteLines} from '../notes.ts';
import {expectationText} from '../text/case-words.ts';

const shownShots = 12;
const shownRows = 8;

/** The key that does each thing. */
export type ActionKeys = Readonly<Record<NextAction, string>>;

function rivalLines(observed: Observed, names: readonly string[], width: number): Line[] {
	const pair = names.length > 2 ? [names[0] ?? '', names.at(-1) ?? ''] : names;
	const each = Math.floor((width - 2) / pair.length) - 3;
	const columns = pair.map((name) => [
		[toned('accent', name)],
		...wrap([clip(shownText(observed, name), 600) || '(no description is listed)'], each),
	]);
	return sideBySide(columns, each).map((row) => ['  ', ...row]);
}

function findingLines(observed: Observed, finding: Finding, keys: ActionKeys, width: number): Line[] {
	const {cause, evidence, next, actions = [], rivals} = finding;
	const hint = actions.length > 0 ? ` Press ${actions.map((action) => keys[action]).join(' or ')}.` : '';
	return [
		...wrap([toned('bad', cause)], width),
		...wrap(['  ', evidence], width, '  '),
		...wrap(['  ', toned('strong', 'Next: '), next + hint], width, '  '),
		...(rivals ? rivalLines(observed, rivals, width) : []),
	];
}

function shotLines(classified: ClassifiedShot, index: number, width: number): Line[] {
	const {outcome, reason, shot} = classified;
	const calls = shot.steps.filter(({kind}) => kind !== 'text');
	const steps = shot.steps.flatMap((step): Line[] => {
		const start = toned('dim', `  ${seconds(step.atMs).padStart(5)} `);
		const place = toned('dim', calls.length > 1 ? `  step ${calls.indexOf(step) + 1}` : '');
		if (step.kind === 'skill')
			return [
				[start, toned('accent', `Skill(${step.name})`), toned('bad', step.rejected ? ` ${step.rejected}` : ''), place],
			];
		const rows = wrap(
			[start, step.kind === 'tool' ? `${step.name} ${step.input}` : `"${step.text.slice(0, 2000)}"`],
			width,
			' '.repeat(8),
		);
		return rows.length > shownRows ? [...rows.slice(0, shownRows), [toned('dim', '        …')]] : rows;
	});
	return [
		[markOf(outcome), ` Shot ${index + 1}: ${outcome}  `, toned('dim', shotFacts(classified))],
		...shot.hooks.flatMap((run) => hookRunLines(run, width, '  ', shownRows)),
		...steps,
		...(reason ? wrap(['  ', toned('warn', reason)], width, '  ') : []),
	];
}

export function reproduceCommand(view: WatchView, item: Case): string {
	const {settings, shown, live, project, choice} = view;
	const flags = [
		project.options.root !== process.cwd() && ['-C', project.options.root],
		settings.user && ['--user'],
		...settings.cases.map((path) => ['--cases', path]),
		...settings.skill.map((name) => ['--skill', name]),
		[`--case${item.id.startsWith('-') ? '=' : ''}`, item.id],
		shown.snapshot.id !== live.snapshot.id && ['--variant', shown.variant],
		['--model', choice.model],
		settings.endpoint !== undefined && ['--endpoint', settings.endpoint],
		settings.ctxLimit !== undefined && ['--ctx-limit', String(settings.ctxLimit)],
		choice.hook !== 'project' && ['--hook', choice.hook],
		settings.turns > 1 && ['--turns', String(settings.turns)],
		settings.context !== 'clean' && ['--context', settings.context],
		['--fresh'],
	];
	return `skillwatch run ${flags
		.flatMap((flag) => flag || [])
		.map(quoteForShell)
		.join(' ')
		.replace('--case= ', '--case=')}`;
}

/** Why a case passes or fails, from its own shots. */
export function triageText(view: WatchView, data: TriageData, keys: ActionKeys, width: number): Line[] {
	const {arm, result, pending, isStale, findings, deeper} = data;
	const {item} = result;
	const {rate, passed, measured, interval} = summarize([result]);
	const status: Line =
		measured > 0
			? [`  ${percent(rate)}, ${passed}/${measured} `, toned('dim', `(95% CI ${range(interval)})`)]
			: [toned('dim', pending > 0 || item.skip || result.shots.length > 0 ? '' : 'not run; press r')];
	const words = wantedSkills(item).flatMap((name) => {
		const {lacking} = compareWords(data, item.prompt, name);
		return lacking.length > 0
			? wrap([`Words that ${name} lacks: `, toned('warn', lacking.slice(0, 30).join(', '))], width, '  ')
			: [];
	});
	const ruled = usesRules(arm.staging) && rulesOf(arm.snapshot, view.project.options.root)?.score(item.prompt);
	const listShots = (shots: readonly ClassifiedShot[]): Line[] =>
		shots.flatMap((classified, index) =>
			index < shots.length - shownShots ? [] : shotLines(classified, index, width),
		);
	return sections(
		[
			...paragraph(item.prompt.slice(0, 2000), width, '', 'strong'),
			...wrap([toned('dim', `expects ${expectationText(item)} · ${item.file}:${item.line ?? 1}`)], width),
			...noteLines(item.guessed === undefined ? [] : [guessedAdvice], width),
			[`${arm.variant}  `, ...marks(result, 24, pending), ...status],
			...(isStale ? wrap([toned('warn', `Stale: not run in ${view.shown.variant}. Press r to run it.`)], width) : []),
		],
		...findings.map((finding) => findingLines(data, finding, keys, width)),
		findings.length === 0 && measured > 0 ? [[toned('good', 'Every shot passed.')]] : [],
		noteLines(alsoFiredNotes([result]), width),
		deeper
			? [
					[
						toned('strong', `With ${deeper.arm.turns} turns, in ${deeper.arm.variant}  `),
						...marks(deeper.result, 24, deeper.pending),
					],
					...listShots(deeper.result.shots),
				]
			: [],
		passed < measured || result.shots.length === 0 ? words : [],
		ruled ? [[toned('strong', 'The rules')], ...explainLines(ruled, width)] : [],
		listShots(result.shots),
		[[toned('dim', 'To reproduce:')], ...wrap([reproduceCommand(view, item)], width)],
	);
}
