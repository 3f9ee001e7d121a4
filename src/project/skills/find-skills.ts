import {basename, dirname, join} from 'node:path';
import {hashBytes} from '../../core/hash.ts';
import {isFolder, type Disk} from '../files/disk.ts';
import {isNoise} from '../files/walk.ts';

export const skillFileName = 'SKILL.md';

export function isSkillFolder(disk: Disk, folder: string): boolean {
	const names = disk.list(folder);
	if (names.includes(skillFileName)) return disk.has(join(folder, skillFileName));
	const misspelt = names.find((name) => name.toLowerCase() === 'skill.md');
	const message = `is not loaded on Linux. Rename it to ${skillFileName}.`;
	if (misspelt) disk.report(join(folder, misspelt), {id: 'skill-file-name', severity: 'warning', message});
	return false;
}

export function subfolders(disk: Disk, folder: string): string[] {
	return disk
		.list(folder)
		.map((name) => join(folder, name))
		.filter((path) => !isNoise(path) && basename(path) !== 'node_modules' && isFolder(path));
}

/** The skills directly inside a folder, which is as deep as Claude Code looks. */
export function skillsIn(disk: Disk, folder: string): string[] {
	return subfolders(disk, folder).filter((path) => isSkillFolder(disk, path));
}

/** A checkout's folder name is arbitrary, so a lone skill uses its declared name unless it is already installed. */
export function loneSkillName(folder: string, declared: string | undefined): string {
	const installed = basename(dirname(folder)) === 'skills';
	return !installed && declared && /^[\w.-]+$/.test(declared) && !/^\.+$/.test(declared) ? declared : basename(folder);
}

// The last line of a skill that `skills install` wrote. Its hash tells an older version from a copy that the user has edited.
const mark = /\n<!-- Installed by skillwatch: \w+ -->\n/;

export function withMark(text: string): string {
	return `${text}\n<!-- Installed by skillwatch: ${hashBytes(text)} -->\n`;
}

/** Git may change a file's line endings, which is not an edit. */
export function textOfCopy(content: Buffer): string {
	return content.toString().replaceAll('\r\n', '\n');
}

export function hasMark(content: Buffer): boolean {
	return mark.test(textOfCopy(content));
}

export function isUnedited(content: Buffer): boolean {
	const text = textOfCopy(content);
	return text === withMark(text.replace(mark, ''));
}
