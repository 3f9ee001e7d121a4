import type {HookRun, Step} from '../../core/shot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {summarize, type CaseResult, type ClassifiedShot} from '../../stats/rates.ts';
import {changeLabel} from '../comparison-words.ts';
import {rateText, caseStatusOf, type ArmDigest, type Digest, type CaseStatus} from '../digest.ts';
import {isNotable, movedLine, placeOf} from '../moved-cases.ts';
import {hookRunLines} from '../terminal/hooks.ts';
import {markOf, marks, seconds, shotFacts} from '../text/figures.ts';
import {joined, styled, type Line, type Tone} from '../text/line.ts';
import {markup, type Markup} from '../text/markup.ts';
import {causesText, expectationText, guessedMark, historyMark} from '../text/words.ts';
import {lineHtml} from './charts.ts';

const order: readonly string[] = ['lost', 'won', 'new', 'failed', 'error', 'not measured', 'passed', 'not run'];
const tones: Partial<Record<CaseStatus, Tone>> = {failed: 'bad', error: 'warn', passed: 'good'};
const longestTitle = 200;

function stepHtml(step: Step): Markup {
	const said: Markup =
		step.kind === 'skill'
			? lineHtml([styled('accent', `Skill(${step.name})`), styled('bad', step.rejected ? ` ${step.rejected}` : '')])
			: markup`${step.kind === 'tool' ? `${step.name} ${step.input}` : step.text}`;
	return markup`<div class="step"><span class="dim">${seconds(step.atMs)}</span><pre>${said}</pre></div>`;
}

function hookHtml(run: HookRun): Markup {
	const heading = hookRunLines({...run, text: '', stderr: ''}, Number.POSITIVE_INFINITY, '').map(lineHtml);
	const text = run.text && markup`\n<span class="dim">${run.text}</span>`;
	const stderr = run.stderr && markup`\n<span class="warn">stderr: ${run.stderr}</span>`;
	return markup`<div class="step"><span class="dim">hook</span><pre>${heading}${text}${stderr}</pre></div>`;
}

function shotHtml(classified: ClassifiedShot): Markup {
	const {outcome, reason, shot} = classified;
	return markup`<li>${lineHtml([markOf(outcome)])} <b>${outcome}</b> <small class="dim">${shotFacts(classified)}</small>${shot.hooks.map(hookHtml)}${shot.steps.map(stepHtml)}${reason && markup`<p class="warn">${reason}</p>`}</li>`;
}

function armHtml(arm: ArmDigest, result: CaseResult): Markup {
	return markup`<div><h3>${arm.label} <small class="dim">${result.item.skip ?? rateText(summarize([result]), causesText(arm, result))}</small></h3><ol>${result.shots.map(shotHtml)}</ol></div>`;
}

function caseEntry({arms, measurement}: Digest, latest: CaseResult, index: number): {rank: number; html: Markup} {
	const {item} = latest;
	const own = arms.flatMap((arm) => (arm.results[index] ? [{arm, result: arm.results[index]}] : []));
	const diff = arms.at(-1)?.diffs[index];
	const moved = arms.at(-1)?.moved.find((one) => one.item === item && isNotable(one));
	const added = diff?.change === 'new' ? diff : undefined;
	const status = caseStatusOf(latest, measurement.threshold);
	const label: Line = moved ? movedLine(moved) : added ? changeLabel(added) : [styled(tones[status] ?? 'dim', status)];
	const title = clip(oneLine(item.prompt), longestTitle);
	const each = own.map(({result}) => marks(result, 6));
	const shots = joined(each, styled('dim', arms.length === 2 ? ' → ' : ' | '));
	const facts = [`expects ${expectationText(item)}`, placeOf(item), item.id, ...item.tags];
	const body = own.every(({result}) => result.item.skip) ? item.skip : own.map(({arm, result}) => armHtml(arm, result));
	return {
		rank: order.indexOf(moved?.direction ?? added?.change ?? status),
		html: markup`<details><summary><span class="prompt">${lineHtml([...guessedMark(item), ...historyMark(item)])}${title}</span><span class="marks">${item.skip === undefined && lineHtml(shots)}</span><span class="status">${lineHtml(label)}</span></summary>
<div class="case">${title !== item.prompt && markup`<pre>${item.prompt}</pre>`}<p class="dim">${facts.join(' · ')}</p><div class="arms">${body}</div></div></details>\n`,
	};
}

/** Every case, by its result in the last arm: what moved or failed comes first. Each opens on its shots. */
export function casesHtml(digest: Digest): Markup {
	const entries = (digest.arms.at(-1)?.results ?? []).map((result, index) => caseEntry(digest, result, index));
	return markup`<div class="card">${entries.toSorted((a, b) => a.rank - b.rank).map(({html}) => html)}</div>`;
}
