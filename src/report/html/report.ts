import {sectionsFor, type Block, type Document, type ItemLine, type List, type Section} from '../document.ts';
import {markup, type Markup} from '../text/markup.ts';
import {plainText} from '../text/print.ts';
import {changeHtml, lineHtml, tableHtml} from './charts.ts';
import {stylesheet} from './style.ts';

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

function sectionHtml({title, blocks}: Section): Markup {
	const body = blocks.flatMap(blockHtml);
	return markup`${body.length > 0 && markup`<section>${title && markup`<h2>${title}</h2>`}${body}</section>\n`}`;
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
