import {withNotesColumn, type Table} from '../document.ts';
import {textOf, toneOf, type Line} from '../text/line.ts';
import {markup, type Markup} from '../text/markup.ts';
import type {Change} from '../terminal/variant-diff.ts';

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
