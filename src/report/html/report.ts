import {bySkill, byTag} from '../../stats/rates.ts';
import {alsoFiredSheet, armsSheet, errorsSheet, legend, movedSheet, verdictsSheet} from '../digest-tables.ts';
import type {Digest} from '../digest.ts';
import {casesHtml} from './cases.ts';
import {confusionHtml, ratesChart} from './charts.ts';
import {changeHtml, lineHtml, section, sheetHtml} from './parts.ts';
import {stylesheet} from './style.ts';
import type {Line} from '../text/line.ts';
import {markup, type Markup} from '../text/markup.ts';
import {plainText} from '../text/print.ts';
import {skillRemarks} from '../terminal/rates.ts';

/** One page that runs no script and asks for nothing. */
export function htmlReport(digest: Digest): string {
	const {command, headline, setUp, incomplete, notes, arms, changes, closing} = digest;
	const body = [
		sheetHtml(armsSheet(digest)),
		sheetHtml(errorsSheet(digest)),
		sheetHtml(verdictsSheet(digest)),
		section('What changed', changes.map(changeHtml)),
		sheetHtml(movedSheet(digest)),
		section(
			'Rates by skill',
			ratesChart(arms, (results) => [['all', [...results]], ...bySkill(results)], arms.map(skillRemarks)),
		),
		sheetHtml(alsoFiredSheet(digest)),
		section('Rates by tag', ratesChart(arms, byTag)),
		section('Shots by the skill expected and the skill called', arms.map(confusionHtml)),
		section('Cases', [casesHtml(digest)]),
	];
	return pageHtml({
		command,
		headline,
		setUp,
		notes: [...(incomplete ? [incomplete] : []), ...notes],
		body,
		footer: [legend, closing],
	});
}

type Page = {
	readonly command: string;
	readonly headline: Line;
	readonly setUp: string;
	readonly notes: readonly string[];
	readonly body: readonly Markup[];
	readonly footer: readonly string[];
};

export function pageHtml({command, headline, setUp, notes, body, footer}: Page): string {
	const paragraphs = (texts: readonly string[]): Markup[] => texts.map((text) => markup`<p>${text}</p>`);
	const notices = paragraphs(notes);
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
${notices.length > 0 && markup`<div class="notice">${notices}</div>`}
</header>
<main>
${body}</main>
<footer class="dim">${paragraphs(footer)}</footer>
</body>
</html>
`.toString();
}
