import * as z from 'zod';
import {offlineModel} from '../../../core/arm.ts';
import {hashOf} from '../../../core/hash.ts';
import type {WiredHook} from '../../../core/hook-config.ts';
import type {Listing} from '../../../core/listing.ts';
import type {CachePrefixes, RunConfig} from '../../../core/runner.ts';
import type {Variables} from '../../shared/variables.ts';

export const listingHeading = 'The following skills are available for use with the Skill tool:';

/** The text of the entries under the heading. */
function listingSection(text: string): string {
	const start = text.indexOf(listingHeading);
	const rest = start === -1 ? '' : text.slice(start + listingHeading.length).trimStart();
	return rest.split(/\n\n|\n<\/system-reminder>/, 1)[0] ?? '';
}

/** Reads the entries under the heading. Built-in descriptions may run over several lines. */
export function parseListing(text: string): Listing {
	return `\n${listingSection(text)}`
		.split('\n- ')
		.slice(1)
		.map((entry) => {
			const colon = entry.indexOf(': ');
			const label = colon === -1 ? entry : entry.slice(0, colon);
			const [, name = label, aliases] = /^(.+) \(([^()]+)\)$/.exec(label) ?? [];
			return {name, aliases: aliases?.split(', ') ?? [], description: colon === -1 ? null : entry.slice(colon + 2)};
		});
}

// In characters. No model caches fewer than about a thousand tokens.
const shortestCached = 4000;

/**
 * Claude Code marks the end of its system prompt and the end of the request. The listing, CLAUDE.md and a hook's text
 * lie between the two, after the prompt or (for Haiku 4.5) before it, so only shots of one prompt share them.
 *
 * The system prompt names the working folder. `oneFolder` says that every pool has the same, as under bubblewrap.
 */
export function cachePrefixesOf(config: RunConfig, env: Variables, oneFolder: boolean): CachePrefixes | undefined {
	const {model, task, staging, poolKey} = config;
	if (model === offlineModel || /^(?:1|true|yes|on)$/i.test(env.DISABLE_PROMPT_CACHING ?? '')) return undefined;
	// A judge or a writer has no tools, and only our instruction for a system prompt.
	if (task?.kind === 'reply')
		return {request: hashOf(model, task.instruction), shortestPrompt: shortestCached - task.instruction.length};
	// Each answer runs in a pool of its own.
	if (task && !oneFolder) return undefined;
	const system = hashOf(model, oneFolder ? '' : poolKey, task?.tools, task?.appendSystemPrompt);
	return {system, request: hashOf(system, staging.id)};
}

const contentSchema = z.union([
	z.string(),
	z.array(z.looseObject({text: z.string().optional(), id: z.string().optional()})),
]);

export const requestSchema = z.looseObject({
	model: z.string(),
	stream: z.boolean().optional(),
	system: contentSchema.optional(),
	messages: z.array(z.looseObject({role: z.string(), content: contentSchema})),
});

export type ModelRequest = z.infer<typeof requestSchema>;

export function textsOf(content: ModelRequest['system']): string[] {
	return typeof content === 'string' ? [content] : (content ?? []).flatMap(({text}) => text ?? []);
}

/** A hook's own request has no tools, and neither has a judge's. */
export function hasTools({tools}: ModelRequest): boolean {
	return Array.isArray(tools) && tools.length > 0;
}

export type HookText = {readonly event: WiredHook['event']; readonly text: string};

export type Reading = {
	readonly prompt: string;
	readonly listing: Listing;
	/** What Claude Code has listed anew in the last turn. */
	readonly laterListing: Listing;
	readonly hookTexts: readonly HookText[];
	/** The other texts of the first and the last turn, without the listing's entries and the hooks' text. */
	readonly context: readonly string[];
};

const hookOpening = /^(?:UserPromptSubmit|SessionStart)(?::\w+)? hook (?:success|additional context): /m;
// Claude Code escapes this tag in a hook's text.
const blockEnd = '\n</system-reminder>';

/** Where the hooks' text that opens `text` ends. In a system message, only the section after it marks that. */
function endOfHooks(text: string, event: HookText['event']): number {
	const afterStart = [
		text.lastIndexOf('\n\n# Environment\nYou have been invoked'),
		text.lastIndexOf(`\n\n${listingHeading}`),
		text.indexOf('\n\nUserPromptSubmit hook '),
	];
	const date = text.lastIndexOf("\n\nToday's date is ");
	const ends = [text.indexOf(blockEnd), ...(event === 'SessionStart' ? afterStart : []), date];
	return ends.find((end) => end !== -1) ?? text.length;
}

function splitHookTexts(text: string): {hookTexts: HookText[]; rest: string} {
	const start = text.search(hookOpening);
	if (start === -1) return {hookTexts: [], rest: text};
	const event = text.startsWith('SessionStart', start) ? 'SessionStart' : 'UserPromptSubmit';
	const end = start + endOfHooks(text.slice(start), event);
	const own = text.slice(start, end).split(hookOpening).slice(1);
	const later = splitHookTexts(text.slice(end));
	return {
		hookTexts: [...own.map((part): HookText => ({event, text: part.trimEnd()})), ...later.hookTexts],
		rest: text.slice(0, start) + later.rest,
	};
}

/**
 * Newer models get the listing and hook text in a system message after the prompt, older ones in blocks before it.
 * An @-mention puts user messages of its own before the prompt's.
 */
function readTurn(messages: ModelRequest['messages']): Omit<Reading, 'laterListing'> {
	const textsBy = (wanted: string): string[] =>
		messages.filter(({role}) => role === wanted).flatMap(({content}) => textsOf(content));
	const [said, system] = [textsBy('user'), textsBy('system')];
	const place = said.findLastIndex((text) => !text.startsWith('<system-reminder>'));
	// The hooks' text goes first, since it may quote the listing's heading.
	const parts = [...system, ...said.toSpliced(place, 1)].map(splitHookTexts);
	const around = parts.map(({rest}) => rest);
	const holder =
		around.find((text) => text.startsWith(`<system-reminder>\n${listingHeading}`)) ??
		around.slice(0, system.length).find((text) => text.includes(listingHeading));
	return {
		prompt: said.at(place) ?? '',
		listing: parseListing(holder ?? ''),
		hookTexts: parts.flatMap(({hookTexts}) => hookTexts),
		context: around.map((text) => (text === holder ? text.replace(listingSection(text), '') : text)),
	};
}

/** The listing is the first turn's, and the prompt and the hooks' text are the last turn's. */
export function readRequest({messages}: ModelRequest): Reading {
	const isReply = ({role}: {role: string}): boolean => role === 'assistant';
	const firstReply = messages.findIndex(isReply);
	if (firstReply === -1) return {...readTurn(messages), laterListing: []};
	const first = readTurn(messages.slice(0, firstReply));
	const last = readTurn(messages.slice(messages.findLastIndex(isReply) + 1));
	return {...last, listing: first.listing, laterListing: last.listing, context: [...first.context, ...last.context]};
}
