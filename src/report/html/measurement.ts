import type {HookRun, Step} from '../../core/shot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {confusionOf} from '../../diagnose/confusion.ts';
import {summarize, type CaseResult, type ClassifiedShot, type Summary} from '../../stats/rates.ts';
import {changeLabel} from '../comparison-words.ts';
import {caseStatusOf, rateText, type ArmDigest, type CaseStatus, type Digest} from '../digest.ts';
import {isNotable, movedLine, placeOf} from '../moved-cases.ts';
import {correct, groupNote, type Group} from '../tables.ts';
import {hookRunLines} from '../terminal/messages.ts';
import {markOf, marks, rateTone, seconds, shotFacts} from '../text/figures.ts';
import {joined, styled, type Line, type Tone} from '../text/line.ts';
import {markup, type Markup} from '../text/markup.ts';
import {causesText, expectationText, guessedMark, historyMark} from '../text/words.ts';
import {lineHtml} from './report.ts';

// Places are percentages rather than a viewBox, so that a chart stretches and its dots stay round.
const at = (rate: number): string => `${(rate * 100).toFixed(1)}%`;
const ticks = [0, 0.25, 0.5, 0.75, 1];

function intervalSvg(summary: Summary): Markup {
	const {rate, interval} = summary;
	const grid = ticks.map((tick) => markup`<line class="tick" x1="${at(tick)}" x2="${at(tick)}" y1="0" y2="28"/>`);
	const marks =
		rate !== null &&
		markup`<line class="interval" x1="${at(interval[0])}" x2="${at(interval[1])}" y1="14" y2="14"/><circle cx="${at(rate)}" cy="14" r="5.5"/>`;
	return markup`<svg class="${rateTone(rate)}" height="28" role="img" aria-label="${rateText(summary)}">${grid}${marks}</svg>`;
}

function chartRow(label: string, group: Group): Markup {
	const figures = correct.map(({cell}) => markup`<span>${lineHtml([cell(group)].flat())}</span>`);
	const caveat = groupNote(group);
	return markup`<div class="rate"><span class="label">${label}</span>${intervalSvg(group.summary)}<span class="figures">${figures}</span>${caveat !== '' && markup`<small class="warn">${caveat}</small>`}</div>\n`;
}

/** A dot for each rate on a band for its interval, with the arms of one group together. */
export function ratesChart(arms: readonly ArmDigest[], groupsOf: (arm: ArmDigest) => Group[]): Markup[] {
	const groups = arms.map(groupsOf);
	const blocks = (groups[0] ?? []).map(({name}, row) => {
		const rows = arms.map(({label}, index) =>
			chartRow(arms.length > 1 ? label : name, groups[index]?.[row] ?? {name, summary: summarize([])}),
		);
		return markup`<div class="group">${arms.length > 1 && markup`<h3>${name}</h3>`}${rows}</div>`;
	});
	const scale = ticks.map((tick) => markup`<text x="${at(tick)}" y="14">${tick * 100}%</text>`);
	const axis = markup`<div class="rate axis"><span class="label"></span><svg height="20" aria-hidden="true">${scale}</svg><span class="figures"><span>Correct</span><span>Shots</span><span>95% CI</span></span></div>`;
	return blocks.length > 0 ? [markup`<div class="card padded">${axis}${blocks}</div>`] : [];
}

export function confusionHtml({label, results}: ArmDigest): Markup {
	const {fired, rows} = confusionOf(results);
	const body = rows.map(({expected, counts, hit}) => {
		const cells = counts.map((times, index) => {
			if (times === 0) return markup`<td class="dim">·</td>`;
			return index === hit ? markup`<td class="hit">✓ ${times}</td>` : markup`<td class="miss">${times}</td>`;
		});
		return markup`<tr><th scope="row">${expected}</th>${cells}</tr>\n`;
	});
	const head = fired.map((name) => markup`<th scope="col">${name}</th>`);
	return markup`<div class="card padded scroll"><h3>${label} <small class="dim">✓ is as expected</small></h3><table class="matrix"><thead><tr><th>Expected ↓<br>Called →</th>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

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
