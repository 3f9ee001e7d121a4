import {hashOf} from '../../core/hash.ts';
import type {ListedSkill, SentParts} from '../driver/driver.ts';

const listingBlock = /^<available_skills>$[^]*^<\/available_skills>$/m;
const entry =
	/^ {2}<skill>\n {4}<name>([^]*?)<\/name>\n {4}<description>([^]*?)<\/description>\n {4}<location>(.*)<\/location>\n {2}<\/skill>$/gm;
const escapes: Readonly<Record<string, string>> = {amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'"};

// Only the location is escaped.
function readListing(block: string): ListedSkill[] {
	return [...block.matchAll(entry)].map(([, name = '', description = '', location = '']) => ({
		name,
		description: description === '' ? null : description,
		file: location.replaceAll(/&(amp|lt|gt|quot|#39);/g, (whole, key: string) => escapes[key] ?? whole),
	}));
}

/** The system prompt without the listing and the date. */
export function instructionsOf(system: string): string {
	return system.replace(listingBlock, '').replace(/^ {2}Today's date: .*$/m, '');
}

export function readSystemPrompt(system: string): SentParts {
	// Unconfined processes each have their own working folder.
	const instructions = instructionsOf(system).replace(/^ {2}Working directory: .*$/m, '');
	return {listing: readListing(listingBlock.exec(system)?.[0] ?? ''), traits: {'system prompt': hashOf(instructions)}};
}
