import {clip, count} from '../../core/text.ts';
import {bySkill, byTag} from '../../stats/rates.ts';
import {
	alsoFiredSheet,
	armsSheet,
	errorsSheet,
	failingSheet,
	foldedTexts,
	legend,
	movedEntries,
	movedTitle,
	ratesSheet,
	skippedSheet,
	verdictsSheet,
	type Sheet,
} from '../digest-tables.ts';
import type {Digest} from '../digest.ts';
import {diffBlock, markdown, tableRow} from './escape.ts';
import {plainText} from '../text/print.ts';
import type {Change} from '../terminal/variant-diff.ts';

/** `rows` may be left out to fit; the rest may not. */
type Section = {
	readonly title?: string;
	readonly head?: string;
	readonly rows: readonly string[];
	/** A paragraph after the rows. */
	readonly foot?: string;
	readonly noun: string;
	readonly folded?: boolean;
};

// GitHub takes 65,536 characters in a comment. The rest is room for the left-out notices and the poster's own words.
const mostBytes = 60_000;

/** A comment that a CI job finds again by this line can be updated in place. It is not shown. */
const commentMarker = '<!-- skillwatch compare -->';

function tableSection({title, columns, rows}: Sheet, folded = false): Section {
	const rule = `|${columns.map(({align}) => (align === 'right' ? '--:' : '---')).join('|')}|`;
	return {
		title: folded ? `${title} (${rows.length})` : title,
		head: `${tableRow(columns.map((column) => column.title))}\n${rule}\n`,
		rows: rows.map((cells) => `${tableRow(cells.map(plainText))}\n`),
		noun: 'row',
		folded,
	};
}

function changeBlock(change: Change): string {
	const title = markdown`<b>${change.title}</b>\n\n`;
	if (change.kind === 'lines') return `${title}${diffBlock(change.rows)}\n\n`;
	const parts = change.parts.map(({text, mark}) => {
		if (mark === '') return markdown`${text}`;
		return mark === '+' ? markdown`<ins>${text}</ins>` : markdown`<del>${text}</del>`;
	});
	return `${title}> ${parts.join('')}\n\n`;
}

function listSection(texts: readonly string[], title?: string): Section {
	return {title, rows: texts.map((text) => markdown`- ${text}\n`), noun: 'note'};
}

function figureSections(digest: Digest): Section[] {
	const comparing = digest.command === 'compare';
	return [
		tableSection(armsSheet(digest), comparing),
		tableSection(errorsSheet(digest)),
		tableSection(ratesSheet(digest, 'Skill', bySkill), comparing),
		tableSection(alsoFiredSheet(digest), true),
		tableSection(ratesSheet(digest, 'Tag', byTag), true),
		tableSection(failingSheet(digest), true),
	];
}

// A table would squeeze the prompts between its other columns.
function movedSection(digest: Digest): Section {
	const rows = movedEntries(digest).map(
		({result, shots, prompt, facts}) =>
			markdown`- <b>${plainText(result)}</b> ${plainText(shots)}<br>${clip(plainText(prompt), 300)}<br>${facts}\n`,
	);
	return {title: movedTitle, rows, noun: 'case'};
}

function verdictsSection(digest: Digest): Section {
	const section = tableSection(verdictsSheet(digest));
	return {
		...section,
		head: `${markdown`${plainText(digest.verdict)}`}\n\n${section.head}`,
		foot: foldedTexts(digest)
			.map((text) => markdown`${text}`)
			.join('\n\n'),
	};
}

function sectionsOf(digest: Digest): Section[] {
	const changes = (kind: Change['kind']): string[] =>
		digest.changes.filter((one) => one.kind === kind).map(changeBlock);
	const {needsNoShots, command} = digest;
	return [
		{title: 'Descriptions changed', rows: changes('words'), noun: 'description'},
		listSection(digest.effects),
		movedSection(digest),
		...(needsNoShots ? [] : [verdictsSection(digest)]),
		listSection(digest.selection, 'What was measured'),
		listSection(digest.notes, command === 'compare' ? 'Notes' : undefined),
		{title: 'Other changes', rows: changes('lines'), noun: 'file', folded: true},
		...(needsNoShots ? [] : figureSections(digest)),
		tableSection(skippedSheet(digest), true),
	].filter(({rows}) => rows.length > 0);
}

function draw({title, head = '', rows, foot, noun, folded}: Section, kept: readonly string[]): string {
	const missing = rows.length - kept.length;
	const notice = `\n_${count(missing, `more ${noun}`)} left out to fit a comment; the HTML report has everything._\n`;
	const body = `${head}${kept.join('')}${missing > 0 ? notice : ''}${foot ? `\n${foot}` : ''}`.trimEnd();
	if (folded) return `<details><summary>${title}</summary>\n\n${body}\n\n</details>`;
	return title === undefined ? body : `### ${title}\n\n${body}`;
}

/** The sections take rows in turn, so that a long one cannot crowd out the others. */
function rowsThatFit(sections: readonly Section[], bytes: number): string[][] {
	const kept = sections.map((): string[] => []);
	const deepest = Math.max(0, ...sections.map(({rows}) => rows.length));
	let room = bytes;
	for (let depth = 0; depth < deepest; depth++) {
		for (const [index, {rows}] of sections.entries()) {
			const row = rows[depth];
			if (row === undefined || Buffer.byteLength(row) > room) continue;
			room -= Buffer.byteLength(row);
			kept[index]?.push(row);
		}
	}
	return kept;
}

/** A pull request comment or a job summary: the result first, and the detail folded. */
export function markdownReport(digest: Digest): string {
	const headline = `${plainText(digest.headline)}${digest.caveat ? ` (${digest.caveat})` : ''}`;
	const sections = sectionsOf(digest);
	const page = (kept: readonly string[][]): string =>
		[
			markdown`## ${headline}`,
			markdown`skillwatch ${digest.command} · ${digest.setUp}`,
			...(digest.incomplete ? [markdown`> [!WARNING]\n> ${digest.incomplete}`] : []),
			...sections.map((section, index) => draw(section, kept[index] ?? [])),
			markdown`<sub>${digest.needsNoShots ? digest.closing : `${legend} ${digest.closing}`}</sub>`,
			...(digest.command === 'compare' ? [commentMarker] : []),
		].join('\n\n') + '\n';
	return page(rowsThatFit(sections, mostBytes - Buffer.byteLength(page([]))));
}
