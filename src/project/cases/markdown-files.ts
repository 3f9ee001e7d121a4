import {basename, join} from 'node:path';
import {decodeData, decodeText} from '../../core/decode.ts';
import {isInside, pathFrom} from '../../platform/folders.ts';
import {statOf, type Disk, type Parsed} from '../files/disk.ts';
import type {Discovery} from '../discover.ts';
import {isInTestFolder, markdownFile} from '../survey.ts';
import {limits} from './limits.ts';
import {parseMarkdownCases} from './parse-markdown.ts';
import {itemsOf} from './tree.ts';

function hasLists(content: Buffer): Parsed<boolean> {
	const text = decodeData(content);
	const isLikely =
		/(?:should|must|expected).{0,30}(?:trigger|activat|fir|invo|load|match|skill)|^[^a-z\n]{0,12}(?:posi|nega)tive|(?:posi|nega)tives? (?:case|test|prompt|quer|trigger)/im.test(
			text,
		);
	const read = isLikely ? parseMarkdownCases(text) : undefined;
	return {value: read !== undefined && itemsOf(read.groups).length + read.doubts.length > 0, problems: []};
}

/** Most Markdown files are prose, so only those with lists of prompts count as case files. */
export function holdsTriggerLists(disk: Disk, path: string): boolean {
	if (!markdownFile.test(path) || /^(?:SKILL|CLAUDE|AGENTS|GEMINI|CHANGELOG)(?:\.local)?\.md$/i.test(basename(path)))
		return false;
	return (statOf(path)?.size ?? 0) <= limits.fileBytes && disk.parse(path, hasLists)?.value === true;
}

/**
 * Why a page with lists of prompts is no case file. Case files are kept from the model, so a page that the agent loads
 * cannot be one. A `loose` page is outside cases/ and evals/.
 */
export function whyNotCases(
	disk: Disk,
	path: string,
	{ownerFolders, loadedPaths}: Discovery,
	isLoose: boolean,
): string | undefined {
	const mentions = (page: string, words: string): boolean =>
		decodeText(disk.load(page)?.content ?? Buffer.alloc(0)).includes(words);
	const name = disk.name(path);
	const imports = (page: string): boolean =>
		mentions(join(disk.root, page), `@${name}`) || mentions(join(disk.root, page), `@./${name}`);
	if (loadedPaths.some((folder) => isInside(path, folder)) || ['CLAUDE.md', 'AGENTS.md'].some(imports))
		return 'the agent loads it';
	if (!isLoose) return undefined;
	if (ownerFolders.some((home) => isInside(path, home) && mentions(join(home, 'SKILL.md'), basename(path))))
		return 'SKILL.md refers to it, so it is part of the skill';
	const home = ownerFolders.filter((folder) => isInside(path, folder)).sort((a, b) => b.length - a.length)[0];
	const inside = pathFrom(home ?? disk.root, path);
	if (
		/(?:^|\/)(?:docs?|guides?|examples?)\//.test(inside) &&
		!isInTestFolder(inside) &&
		!/trigger|activation/i.test(basename(path))
	)
		return 'it is documentation';
	return /(?:^|\/)(?:agents|commands|rules|references?|resources|assets)\//.test(inside) && !isInTestFolder(inside)
		? 'its folder holds pages for the model'
		: undefined;
}
