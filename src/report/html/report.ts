import {
	sectionsFor,
	withNotesColumn,
	type Block,
	type Document,
	type ItemLine,
	type List,
	type Section,
	type Table,
} from '../document.ts';
import type {Change} from '../terminal/variant-diff.ts';
import {plainText, textOf, toneOf, type Line} from '../text/line.ts';
import {markup, type Markup} from '../text/markup.ts';
import {stylesheet} from './style.ts';

export function lineHtml(line: Line): Markup {
	return markup`${line.map((span) => {
		const [tone, text] = [toneOf(span), textOf(span)];
		return tone && text !== '' ? markup`<span class="${tone}">${text}</span>` : text;
	})}`;
}

/** On a narrow screen each row becomes a card, whose cells take their labels from `data-label`. */
function tableHtml(table: Table): Markup {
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

function changeHtml(change: Change): Markup {
	const body =
		change.kind === 'lines'
			? markup`<pre>${change.rows.map(patchRow)}</pre>`
			: markup`<p class="words">${change.parts.map(({text, mark}) =>
					mark === '' ? text : mark === '+' ? markup`<ins>${text}</ins>` : markup`<del>${text}</del>`,
				)}</p>`;
	return markup`<div class="card padded"><h3>${change.title}</h3>${body}</div>`;
}

function paragraphs(texts: readonly string[]): Markup[] {
	return texts.map((text) => markup`<p>${text}</p>`);
}

function noticeHtml(texts: readonly string[]): Markup {
	return markup`<div class="notice">${paragraphs(texts)}</div>`;
}

function listHtml({title, items}: List): Markup {
	const row = ({label, text, end = []}: ItemLine): Markup =>
		markup`<p>${label && markup`<b>${lineHtml(label)}</b>`}${lineHtml([...text, ...end])}</p>`;
	const body = items.map(({lines}) => markup`<div class="item">${lines.map(row)}</div>\n`);
	return markup`<div class="card">${title && markup`<h3 class="item">${title}</h3>`}${body}</div>`;
}

function blockHtml(block: Block): Markup[] {
	if (block.kind === 'table') return [tableHtml(block)];
	if (block.kind === 'list') return [listHtml(block)];
	if (block.kind === 'paragraph') return block.lines.map((line) => markup`<p>${lineHtml(line)}</p>`);
	if (block.kind === 'notes') return block.tone === 'warn' ? [noticeHtml(block.texts)] : paragraphs(block.texts);
	if (block.kind === 'diff') return [changeHtml(block.change)];
	return block.kind === 'html' ? block.draw() : [];
}

function sectionHtml({title, blocks}: Section): Markup | false {
	const body = blocks.flatMap(blockHtml);
	return body.length > 0 && markup`<section>${title && markup`<h2>${title}</h2>`}${body}</section>\n`;
}

/** One page that runs no script and asks for nothing. */
export function htmlReport({command, headline, setUp, incomplete, sections, footer}: Document): string {
	return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${plainText(headline)} · skillwatch</title>
<style>${stylesheet}</style>
</head>
<body>
<header>
<p class="dim"><span class="brand accent">skillwatch</span> ${command}</p>
<h1>${lineHtml(headline)}</h1>
<p class="dim">${setUp}</p>
${incomplete && noticeHtml([incomplete])}
</header>
<main>
${sectionsFor('html', sections).map(sectionHtml)}</main>
<footer class="dim">${paragraphs(footer)}</footer>
</body>
</html>
`.toString();
}
