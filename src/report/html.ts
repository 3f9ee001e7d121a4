import {bySkill, byTag} from '../measure/results.ts';
import {armsSheet, errorsSheet, legend, movedSheet, verdictsSheet} from './digest-tables.ts';
import type {Digest} from './digest.ts';
import {casesHtml} from './html-cases.ts';
import {confusionHtml, ratesChart} from './html-charts.ts';
import {changeHtml, lineHtml, section, sheetHtml} from './html-parts.ts';
import {stylesheet} from './html-style.ts';
import {markup} from './markup.ts';
import {plainText} from './print.ts';

/** One page that runs no script and asks for nothing. */
export function htmlReport(digest: Digest): string {
	const {command, headline, setUp, incomplete, notes, arms, changes, closing} = digest;
	const notices = [...(incomplete ? [incomplete] : []), ...notes].map((note) => markup`<p>${note}</p>`);
	const body = [
		sheetHtml(armsSheet(digest)),
		sheetHtml(errorsSheet(digest)),
		sheetHtml(verdictsSheet(digest)),
		section('What changed', changes.map(changeHtml)),
		sheetHtml(movedSheet(digest)),
		section(
			'Rates by skill',
			ratesChart(arms, (results) => [['all', [...results]], ...bySkill(results)]),
		),
		section('Rates by tag', ratesChart(arms, byTag)),
		section('Shots by the skill expected and the skill called', arms.map(confusionHtml)),
		section('Cases', [casesHtml(digest)]),
	];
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
<footer class="dim"><p>${legend}</p><p>${closing}</p></footer>
</body>
</html>
`.toString();
}
