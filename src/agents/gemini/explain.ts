// Gemini CLI reports no skill that it leaves out, so the reason comes from the file and the settings.
import {parseDocument} from 'yaml';
import type {ListingFault} from '../driver/driver.ts';
import type {SettingsFile} from './settings.ts';

const frontmatterPattern = /^\uFEFF?---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)/s;

function valueOf(key: string, frontmatter: string): string | undefined {
	const value = new RegExp(String.raw`^[ \t]*["']?${key}["']?[ \t]*:(.*)`, 'im').exec(frontmatter)?.[1];
	return value?.trim().replace(/^(["'])(.*)\1$/, '$2');
}

function whyDropped(frontmatter: string | undefined, files: readonly SettingsFile[]): string {
	const deciding = files.findLast(({settings}) => settings.skills?.enabled !== undefined);
	if (deciding?.settings.skills?.enabled === false) return `"skills.enabled" is false in ${deciding.path}: remove that`;
	if (frontmatter === undefined)
		return 'it does not start with frontmatter between two "---" lines: put that at the very top';
	const name = valueOf('name', frontmatter)?.replaceAll(/[:\\/<>*?"|]/g, '-');
	if (name === undefined) return 'its frontmatter has no "name": add one';
	if (valueOf('description', frontmatter) === undefined) return 'its frontmatter has no "description": add one';
	const disabling = files.find(({settings}) =>
		settings.skills?.disabled?.some((other) => other.toLowerCase() === name.toLowerCase()),
	);
	if (disabling) return `it is in "skills.disabled" in ${disabling.path}: remove it there`;
	return `it gives no reason, but keeps only one skill of a name: check that no other is named "${name}"`;
}

export function explainFault(text: string, fault: ListingFault, files: readonly SettingsFile[]): string {
	const frontmatter = frontmatterPattern.exec(text)?.[1];
	if (fault === 'dropped') return whyDropped(frontmatter, files);
	if (fault === 'name-only') return 'its "description" is empty: write one';
	return parseDocument(frontmatter ?? '').errors.length > 0
		? 'its frontmatter is not valid YAML, so the description ends at the first blank line or comment: fix the YAML'
		: 'it reads a shorter description than the file has: put the text in quotes';
}
