import {basename, join} from 'node:path';
import {decodeData, decodeText} from '../../core/decode.ts';
import {isInside} from '../../platform/folders.ts';
import {statOf, type Disk, type Parsed} from '../files/disk.ts';
import {markdownFile} from '../survey.ts';
import {limits} from './limits.ts';
import {parseMarkdownCases} from './parse-markdown.ts';
import {itemsOf} from './tree.ts';

function hasLists(content: Buffer): Parsed<boolean> {
	const text = decodeData(content);
	const isLikely =
		/(?:should|must|expected).{0,30}(?:trigger|activat|fir|invo|load|match|skill)|^[^a-z\n]{0,12}(?:posi|nega)tive|(?:posi|nega)tives? (?:case|test|prompt|quer|trigger)/im.test(
			text,
		);
	return {value: isLikely && itemsOf(parseMarkdownCases(text)).length > 0, problems: []};
}

/** Most Markdown files are prose, so only those with lists of prompts count as case files. */
export function holdsTriggerLists(disk: Disk, path: string): boolean {
	if (!markdownFile.test(path) || /^(?:SKILL|CLAUDE|AGENTS|CHANGELOG)\.md$/i.test(basename(path))) return false;
	return (statOf(path)?.size ?? 0) <= limits.fileBytes && disk.parse(path, hasLists)?.value === true;
}

/** Case files are kept from the model, so a page that its skill refers to cannot be one. It is reported instead. */
export function isSkillPage(disk: Disk, path: string, homes: readonly string[]): boolean {
	const refersToIt = (home: string): boolean =>
		isInside(path, home) &&
		decodeText(disk.load(join(home, 'SKILL.md'))?.content ?? Buffer.alloc(0)).includes(basename(path));
	if (!markdownFile.test(path) || !homes.some(refersToIt)) return false;
	disk.problems.push({
		id: 'skipped-case-file',
		severity: 'note',
		file: disk.name(path),
		line: 1,
		message:
			'skipped: it has lists of prompts, but SKILL.md refers to it, so it is part of the skill. Name it with --cases to run them.',
	});
	return true;
}
