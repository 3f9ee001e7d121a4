import type {Sheet} from '../digest-tables.ts';
import {textOf, toneOf, type Line} from '../text/line.ts';
import {markup, type Markup} from '../text/markup.ts';
import type {Change} from '../terminal/variant-diff.ts';

export function lineHtml(line: Line): Markup {
	return markup`${line.map((span) => {
		const [tone, text] = [toneOf(span), textOf(span)];
		return tone && text !== '' ? markup`<span class="${tone}">${text}</span>` : text;
	})}`;
}

/** Nothing, when there is nothing to put in it. */
export function section(title: string, body: readonly Markup[]): Markup {
	return markup`${body.length > 0 && markup`<section><h2>${title}</h2>${body}</section>\n`}`;
}

/** On a narrow screen each row becomes a card, whose cells take their labels from `data-label`. */
export function tableHtml({columns, rows}: Sheet): Markup[] {
	const head = columns.map((column) => markup`<th scope="col" class="${column.align}">${column.title}</th>`);
	const cell = (line: Line, index: number): Markup =>
		markup`<td class="${columns[index]?.align}" data-label="${columns[index]?.title}"><div>${lineHtml(line)}</div></td>`;
	const body = rows.map((row) => markup`<tr>${row.map(cell)}</tr>\n`);
	const table = markup`<div class="card scroll"><table class="sheet"><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
	return rows.length > 0 ? [table] : [];
}

export function sheetHtml(sheet: Sheet): Markup {
	return section(sheet.title, tableHtml(sheet));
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
