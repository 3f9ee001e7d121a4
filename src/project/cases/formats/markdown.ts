import {stripVTControlCharacters} from 'node:util';
import {clip, count} from '../../../core/text.ts';
import {answerIn, mentionsFiring, type Answer} from '../labels/words.ts';
import type {CaseList} from '../read-case.ts';
import {meaningOf} from '../spellings.ts';
import type {Report, Tree} from '../tree.ts';

const hedge =
	/\b(?:ambiguous|borderline|either|unclear|unsure|maybe|might|optional|gr[ae]y|except(?:ions?)?|unless|but|however|though|whereas|contrast|opposite|counter\w*|these|those|following|below)\b/i;
const opposite: Readonly<Record<Answer, RegExp>> = {
	yes: /\b(?:not|no|non|none|never|avoid|skip|ignore|exclu\w+|instead|other|another|elsewhere|outside|out[ -]of[ -]scope|off[ -]topic|unrelated|irrelevant|near[ -]?miss\w*|negatives?|false|wrong|bad|anti|decoys?|distractors?|quiet|silent|alone|belongs?|defer\w*|hand\w* (?:off|over)|nicht|kein\w*|pas|sauf|não|niet)\b|n['’]t\b|\bdont\b|[❌✗✘🚫⛔不非]|ない|(?:^|\s)не\s/iu,
	no: /^(?!.*(?:\b(?:not|no|never|false|other)\b|n['’]t\b)).*(?:\b(?:should|must|do|yes|positives?|in[ -]scope|good|valid|trigger|fire|activate|load|use)\b|[✓✔✅])/iu,
};
/** A title that makes sense only beside a clear one, such as "Should not". */
const plainNo = /^(?:(?:should|must) ?(?:not|never|n['’]t)|not for (?:these|this)(?: skill)?)$/i;

/** Whether a heading or a sentence may take the items below it out of a list with this answer, unlike the name of a topic. */
function mayChangeAnswer(text: string, answer: Answer): boolean {
	const words = text
		.slice(0, 500)
		.replaceAll(/["“`][^"”`]*["”`]/g, '')
		.replaceAll('_', ' ');
	return hedge.test(words) || opposite[answer].test(words);
}

/** A weak title counts only for its own items, in a file that also has a clear one or is about triggering. */
type Title = {readonly answer: Answer; readonly subject?: string; readonly skill?: string; readonly isWeak?: boolean};
type Section = {readonly level: number; readonly text: string; readonly title?: Title};
/** A section that has begun. `isDoubt` marks one that may change the meaning of the list that it is in. */
type Entered = Section & {readonly line: number; readonly isDoubt: boolean};
type Group = {readonly list: CaseList; readonly title: Title; readonly doubt?: Entered};
type Row = {text: string; readonly line: number; readonly indent: number};

// A bold line, or one that ends in a colon, ranks below every real heading.
const minorLevel = 7;
// The items below such a heading do not take the label of the heading above it.
const unlabelled = /\b(?:notes?|results?|findings|rationale)\b/i;
const listItem = /^( *)(?:[-*+•]|\d+[.)]) +(?:\[[ xX]\] +)?(.*)$/;
const quotePairs = [
	/^"(.+?)"(?=\s*$|[.,;:]?\s+[-–—→←=(#✓✔✅❌✗]|[.,;:]$|:\s)/s,
	/^“(.+?)”(?=\s*$|[.,;:]?\s+[-–—→←=(#✓✔✅❌✗]|[.,;:]$|:\s)/s,
	/^[`'‘「«]([^`]+?)[`'’」»](?=\s*$|\s+[-–—→←=(#✓✔✅❌✗])/s,
];

// "Not triggering" also heads advice, "Positive" the consequences of a decision, and "Triggers" a list of keywords.
function isClear(words: string): boolean {
	return /should|must|expected/i.test(words)
		? mentionsFiring(words) ||
				(/\b(?:load|use|match)/i.test(words) && /should/i.test(words) && /skill|load|match/i.test(words))
		: /(?:positive|negative)s? (?:case|test|prompt|quer|trigger)/i.test(words);
}

function titleOf(heading: string): Title | undefined {
	const text = heading.replaceAll(/[*]/g, '').trim();
	if (/should (?:trigger|activate|fire|invoke|load) (?:an)?other\b/i.test(text)) return {answer: 'no'};
	if (/should[- ]trigger.*should[- ]not|should[- ]not.*should[- ]trigger/i.test(text)) return undefined;
	const parts = text.split(/\s[-–—]\s|:\s|[()]/).map((part) => part.trim());
	for (const part of parts) {
		const answer = isClear(part) ? answerIn(part) : undefined;
		if (answer) return {answer, subject: parts.find((other) => other !== part)};
		const [, verb = '', quote, name, word] = /^(.+?) (?:the )?(`?)([\w:.-]*\w)`?( skill)?:?$/.exec(part) ?? [];
		const named = isClear(verb) ? answerIn(verb) : undefined;
		if (named) return quote || word ? {answer: named, skill: name} : {answer: named, subject: name};
	}
	const isPlainNo = plainNo.test(text.replaceAll(/^[^\p{L}]+|[^\p{L}]+$/gu, ''));
	const answer = answerIn(parts[0] ?? '') ?? (isPlainNo ? 'no' : undefined);
	return answer === 'no' || (answer && /positive/i.test(text)) ? {answer, isWeak: true} : undefined;
}

function sectionAt(row: string, next: string): Section | undefined {
	if (row.length > 200) return undefined;
	const [, marks, heading] = /^ {0,3}(#{1,6})[ \t]+(.*)$/.exec(row) ?? [];
	const underline = /^\w/.test(row) && !listItem.test(row) ? /^(?:(=)={2,}|-{3,})\s*$/.exec(next) : null;
	const level = marks?.length ?? (underline ? (underline[1] ? 1 : 2) : minorLevel);
	const text = (heading ?? row.replace(/^[-*+] +/, '')).trim();
	const title = titleOf(text.replaceAll(/^_+|_+$/g, ''));
	if (level < minorLevel) return {level, text, title};
	const isLabel = /^\W*\*\*[^*]+\*\*[^"“]*$|:[*_]*$/.test(text) && !/^\s/.test(row) && !row.startsWith('|');
	const isParagraph = /^\S/.test(row) && !listItem.test(row) && !row.includes('|');
	const isMinor = title
		? isLabel || (isParagraph && !title.isWeak)
		: isParagraph && (/^\*\*[^*]+\*\*:?$/.test(text) || (isLabel && unlabelled.test(text)));
	return isMinor ? {level, text, title} : undefined;
}

/** The open sections once this one begins. A bold line has no clear end, so the next one may be inside it or after it. */
function enter(open: readonly Entered[], section: Section, line: number, hasItems: boolean): Entered[] {
	const {level, text, title} = section;
	const last = open.at(-1);
	const isAfterBold = last?.level === minorLevel && Boolean(last.title ?? last.isDoubt);
	// With no items of its own, such a line is about the headings that follow it.
	const spans =
		isAfterBold && !hasItems && level < minorLevel && open.some((other) => other.title && other.level < level);
	const sections = spans ? [...open.filter((other) => other.level < level), {...last, level: level - 0.5}] : open;
	const isInside = isAfterBold && level === minorLevel && !title;
	const outer = isInside ? sections : sections.filter((other) => other.level < level);
	const answer = outer.findLast((other) => other.title)?.title?.answer;
	const isDoubt = !title && answer !== undefined && (isInside || mayChangeAnswer(text, answer));
	return [...outer, {...section, line, isDoubt}];
}

// Prose right below a title introduces its list. Between items, or as a label, it may start another.
function proseAt(row: string, sections: readonly Section[], hasItems: boolean, isOpen: boolean): Section | undefined {
	const answer = sections.findLast(({title}) => title)?.title?.answer;
	const [, indent, item] = listItem.exec(row) ?? [];
	const text = (item ?? row).trim();
	const isLabel = /:[*_]*$/.test(text.slice(-10));
	const isProse =
		item === undefined
			? !row.includes('|') && (isLabel || (!isOpen && /^ {0,2}\S/.test(row)))
			: isLabel && indent === '';
	const isIntroduction = !hasItems && item === undefined && (sections.at(-1)?.title !== undefined || !isLabel);
	const isRemark = /^ {2}/.test(row) && isOpen;
	const mayStart = answer && isProse && !isIntroduction && !isRemark && mayChangeAnswer(text, answer);
	return mayStart ? {level: minorLevel, text} : undefined;
}

// The prompt is often in quotes, with a remark after it.
function promptIn(item: string): string {
	const text = item
		.trim()
		.replace(/^[✓✔✅❌✗✘]\uFE0F?\s*/, '')
		.replace(/^[*_]*(?:prompt|query|user|input|[A-Z]{1,3}-?\d+)[*_]*[:.][*_]*\s+/i, '')
		.replace(/^\*\*[^*]{1,80}\*\*[:\s–—-]+(?=["“])/, '')
		.replace(/^(\*{1,2}|_)(["“].+["”])\1/s, '$2');
	const quoted = quotePairs.map((pair) => pair.exec(text)?.[1]).find(Boolean);
	return quoted ?? text.replace(/\s\(?(?:→|->)\s*(?:use|should|expect|route|pass|correct|not?\b|`).*$/is, '');
}

function cellsOf(row: string): string[] {
	return row
		.trim()
		.replaceAll(/^\||(?<!\\)\|$/g, '')
		.split(/(?<!\\)\|/)
		.map((cell) => cell.trim().replaceAll(String.raw`\|`, '|'));
}

function promptColumn(header: readonly string[]): number {
	const named = header.findIndex(
		(name) => meaningOf(name.replaceAll('*', '')) === 'prompt' || /prompt|query/i.test(name),
	);
	return named >= 0 ? named : header.findIndex((name) => !/^(?:#|no\.?|id|)$/i.test(name));
}

function groupOf(sections: readonly Entered[], rows: readonly Row[], fileSkill: string | undefined): Group[] {
	const at = sections.findLastIndex(({title}) => title);
	const title = sections[at]?.title;
	const items = rows
		.map((row): Tree & {text: string} => ({kind: 'text', text: promptIn(row.text), line: row.line}))
		// A template has placeholders where the prompts will be.
		.filter(({text}) => !/^(?:\[[^\]]*\]|<[^>]*>|\{[^}]*\}|\.{3}|…|TODO|TBD|)$/.test(text));
	const below = sections.slice(at + 1);
	if (!title || items.length === 0 || below.some(({text}) => unlabelled.test(text))) return [];
	// The headings above may name the skill.
	const groupNames = [...sections.slice(0, at).map(({text}) => text), ...(title.subject ? [title.subject] : [])];
	const list = {items, own: title.answer, skill: title.skill ?? fileSkill, groupNames, idRank: 1};
	return [{list, title, doubt: below.find(({isDoubt}) => isDoubt || title.isWeak)}];
}

/** The list items and table rows under headings such as "Should trigger" and "Should NOT trigger". Undefined without any. */
export function readMarkdownLists(text: string, report?: Report): CaseList[] | undefined {
	const blank = (hidden: string): string => hidden.replaceAll(/[^\n]/g, '');
	const front = /^---\n(?:\w[^\n]*:[^]*?)\n---(?=\n)/.exec(text)?.[0] ?? '';
	const fileSkill = /^skill(?:_name)?: *["']?([\w:.-]+)/m.exec(front)?.[1];
	const lines = (blank(front) + stripVTControlCharacters(text.slice(front.length)))
		.replaceAll(/<!--[^]*?(?:-->|$)/g, blank)
		.split('\n')
		.map((row) => row.replace(/^[\s>]+/, (lead) => lead.replaceAll('\t', '    ').replaceAll(/[^ ]/g, ' ')))
		.map((row) => row.replace(/^( *(?:[-*+•]|\d+[.)]|#+))[\t\u00A0]/, '$1 '));
	const groups: Group[] = [];
	let sections: Entered[] = [];
	let rows: Row[] = [];
	let open: Row | undefined;
	let fence: string | undefined;
	let column: number | undefined;
	for (const [index, row] of lines.entries()) {
		const [line, next] = [index + 1, lines[index + 1] ?? ''];
		const mark = /^ *(`{3,}|~{3,})/.exec(row)?.[1];
		if (fence || mark) {
			fence = fence && mark?.startsWith(fence) ? undefined : (fence ?? mark);
			continue;
		}
		const section = sectionAt(row, next) ?? proseAt(row, sections, rows.length > 0, open !== undefined);
		const [, indent, item] = listItem.exec(row) ?? [];
		if (!row.includes('|')) column = undefined;
		if (section) {
			groups.push(...groupOf(sections, rows, fileSkill));
			sections = enter(sections, section, line, rows.length > 0);
			[rows, open] = [[], undefined];
		} else if (/^[\s|:=*_-]*$/.test(row)) open = undefined;
		else if (column !== undefined) rows.push({text: cellsOf(row)[column] ?? '', line, indent: 0});
		else if (row.includes('|') && next.includes('|') && /^[\s|:-]+$/.test(next)) column = promptColumn(cellsOf(row));
		else if (indent !== undefined && item !== undefined) {
			// A deeper item is a remark on the one above it, unless that one only names a topic.
			if (/:\**\s*$/.test(rows.at(-1)?.text.slice(-10) ?? '') && indent.length > (rows.at(-1)?.indent ?? 0) + 1)
				rows.pop();
			const isRemark = rows.length > 0 && indent.length > (rows.at(-1)?.indent ?? 0) + 1;
			open = isRemark ? undefined : {text: item.trimEnd(), line, indent: indent.length};
			if (open) rows.push(open);
		} else if (open && !/^\s*(?:→|->|\**(?:expected|why|reason|note)\b[^:]{0,20}:)/i.test(row))
			open.text += ` ${row.trim()}`;
		else open = undefined;
	}
	groups.push(...groupOf(sections, rows, fileSkill));
	const hasBoth = new Set(groups.map(({title}) => title.answer)).size > 1;
	const isTest = hasBoth && groups.some(({title, list}) => !title.isWeak || list.groupNames?.some(mentionsFiring));
	const kept = groups.filter(({title}) => isTest || !title.isWeak);
	if (kept.length === 0) return undefined;
	return kept.flatMap(({list, doubt}) => {
		if (!doubt) return [list];
		const message = `"${clip(doubt.text, 60)}" may change what the list means, so ${count(list.items.length, 'item below it is', 'items below it are')} not read. Put prompts directly under "Should trigger" or "Should not trigger".`;
		report?.('unclear-label', 'warning', doubt.line, message);
		return [];
	});
}
