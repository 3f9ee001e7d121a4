import {hashOf} from './hash.ts';
import {groupBy} from './lists.ts';
import {nameList} from './names.ts';
import {UserError} from './problem.ts';
import {count} from './text.ts';

/** Something that a project names, and that may not be used until the user trusts it. */
export type TrustItem = {
	readonly kind: 'hook' | 'MCP server' | 'script' | 'variable' | 'program' | 'endpoint' | 'spending setting';
	/** Relative to the project. */
	readonly file: string;
	/** One line of visible characters. */
	readonly text: string;
	/** What an answer is stored under. When it changes, the user is asked again. */
	readonly key: string;
};

const longestText = 400;

/** A project must not move the cursor, start a line of its own, or push the rest of a command out of sight. */
export function visible(text: string): string {
	const escaped = text
		.replaceAll(/[ \t]+/g, ' ')
		.replaceAll('\n', String.raw`\n`)
		.replaceAll(/(?! )[\p{C}\p{Z}\p{DI}]/gu, (sign) => String.raw`\u` + `{${sign.codePointAt(0)?.toString(16)}}`);
	const hidden = escaped.length - longestText;
	return hidden > 0 ? `${escaped.slice(0, longestText)}… (${hidden} MORE CHARACTERS: read the file)` : escaped;
}

/** `identity` is all that must stay the same for an answer to hold. */
export function trustItem(kind: TrustItem['kind'], file: string, text: string, identity: unknown = text): TrustItem {
	return {kind, file: visible(file), text: visible(text), key: hashOf(kind, file, identity)};
}

/** As in "2 hooks and 1 endpoint". It stays on screen when the list is too long to. */
export function countItems(items: readonly TrustItem[]): string {
	const counts = [...groupBy(items, ({kind}) => [kind])].map(([kind, same]) => count(same.length, kind));
	return nameList(counts);
}

export function describeItem({file, text}: TrustItem): string {
	return `${file}: ${text}`;
}

/** Whoever can ask the user catches it, asks about `items`, and tries again. */
export class UntrustedError extends UserError {
	constructor(readonly items: readonly TrustItem[]) {
		super(`It has ${countItems(items)} that you have not trusted.`, {code: 'UNTRUSTED'});
	}
}
