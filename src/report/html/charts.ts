import {confusionOf} from '../../diagnose/confusion.ts';
import {summarize, type Summary} from '../../stats/rates.ts';
import {rateText, type ArmDigest} from '../digest.ts';
import {withNotesColumn, type Table} from '../document.ts';
import {correct, groupNote, type Group} from '../tables.ts';
import type {Change} from '../terminal/variant-diff.ts';
import {rateTone} from '../text/figures.ts';
import {textOf, toneOf, type Line} from '../text/line.ts';
import {markup, type Markup} from '../text/markup.ts';

export function lineHtml(line: Line): Markup {
	return markup`${line.map((span) => {
		const [tone, text] = [toneOf(span), textOf(span)];
		return tone && text !== '' ? markup`<span class="${tone}">${text}</span>` : text;
	})}`;
}

/** On a narrow screen each row becomes a card, whose cells take their labels from `data-label`. */
export function tableHtml(table: Table): Markup {
	const {columns, rows} = withNotesColumn(table);
	const head = columns.map((column) => markup`<th scope="col" class="${column.align}">${column.title}</th>`);
	const cell = (line: Line, index: number): Markup =>
		markup`<td class="${columns[index]?.align}" data-label="${columns[index]?.title}"><div>${lineHtml(line)}</div></td>`;
	const body = rows.map((row) => markup`<tr>${row.map(cell)}</tr>\n`);
	const foot = table.foot?.map((text) => markup`<p class="dim">${text}</p>`);
	return markup`<div class="card scroll"><table class="sheet"><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>${foot}`;
}

function patchRow(row: string): Markup {
	return markup`<span class="${row.startsWith('+') ? 'good' : row.startsWith('-') ? 'bad' : 'dim'}">${row}</span>\n`;
}

export function changeHtml(change: Change): Markup {
	const body =
		change.kind === 'lines'
			? markup`<pre>${change.rows.map(patchRow)}</pre>`
			: markup`<p class="words">${change.parts.map(({text, mark}) =>
					mark === '' ? text : mark === '+' ? markup`<ins>${text}</ins>` : markup`<del>${text}</del>`,
				)}</p>`;
	return markup`<div class="card padded"><h3>${change.title}</h3>${body}</div>`;
}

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
