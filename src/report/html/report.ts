import {bySkill, byTag} from '../../stats/rates.ts';
import {
	alsoFiredSheet,
	armsSheet,
	errorsSheet,
	foldedTexts,
	legend,
	movedEntries,
	movedTitle,
	verdictsSheet,
} from '../digest-tables.ts';
import type {Digest} from '../digest.ts';
import {casesHtml} from './cases.ts';
import {confusionHtml, ratesChart} from './charts.ts';
import {changeHtml, lineHtml, section, sheetHtml, tableHtml} from './parts.ts';
import {stylesheet} from './style.ts';
import type {Line} from '../text/line.ts';
import {markup, type Markup} from '../text/markup.ts';
import {plainText} from '../text/print.ts';
import {skillRemarks} from '../terminal/rates.ts';

function paragraphs(texts: readonly string[]): Markup[] {
	return texts.map((text) => markup`<p>${text}</p>`);
}

function noticeHtml(texts: readonly string[]): Markup[] {
	return texts.length > 0 ? [markup`<div class="notice">${paragraphs(texts)}</div>`] : [];
}

function movedHtml(digest: Digest): Markup {
	const rows = movedEntries(digest).map(
		({result, shots, prompt, facts}) =>
			markup`<div class="moved"><p class="result"><b>${lineHtml(result)}</b><span>${lineHtml(shots)}</span></p><p class="asked">${lineHtml(prompt)}</p><small class="dim">${facts}</small></div>\n`,
	);
	return section(movedTitle, rows.length > 0 ? [markup`<div class="card">${rows}</div>`] : []);
}

function verdictsHtml(digest: Digest): Markup {
	const folded = foldedTexts(digest).map((text) => markup`<p class="dim">${text}</p>`);
	return section('Verdicts', [
		markup`<p>${lineHtml(digest.verdict)}</p>`,
		...tableHtml(verdictsSheet(digest)),
		...folded,
	]);
}

/** The edit, what it lost and won, and then the verdicts. */
function comparisonHtml(digest: Digest): Markup[] {
	const {changes, effects, selection, notes, needsNoShots} = digest;
	const changed = (wanted: string): Markup[] => changes.filter(({kind}) => kind === wanted).map(changeHtml);
	return [
		section('What changed', [...changed('words'), ...noticeHtml(effects)]),
		movedHtml(digest),
		...(needsNoShots ? [] : [verdictsHtml(digest)]),
		section('What was measured', paragraphs(selection)),
		section('Notes', noticeHtml(notes)),
		section('Other changes', changed('lines')),
	];
}

function figuresHtml(digest: Digest): Markup[] {
	const {arms} = digest;
	return [
		sheetHtml(armsSheet(digest)),
		sheetHtml(errorsSheet(digest)),
		section(
			'Rates by skill',
			ratesChart(arms, (results) => [['all', [...results]], ...bySkill(results)], arms.map(skillRemarks)),
		),
		sheetHtml(alsoFiredSheet(digest)),
		section('Rates by tag', ratesChart(arms, byTag)),
		section('Shots by the skill expected and the skill called', arms.map(confusionHtml)),
		section('Cases', [casesHtml(digest)]),
	];
}

/** One page that runs no script and asks for nothing. */
export function htmlReport(digest: Digest): string {
	const {command, headline, setUp, incomplete, notes, needsNoShots, closing} = digest;
	const comparing = command === 'compare';
	return pageHtml({
		command,
		headline,
		setUp,
		notes: [...(incomplete ? [incomplete] : []), ...(comparing ? [] : notes)],
		body: [...(comparing ? comparisonHtml(digest) : []), ...(needsNoShots ? [] : figuresHtml(digest))],
		footer: needsNoShots ? [closing] : [legend, closing],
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
${noticeHtml(notes)}
</header>
<main>
${body}</main>
<footer class="dim">${paragraphs(footer)}</footer>
</body>
</html>
`.toString();
}
