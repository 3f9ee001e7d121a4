import {join, posix} from 'node:path';
import * as z from 'zod';
import {hashBytes} from '../../../core/hash.ts';
import {listingSchema} from '../../../core/listing.ts';
import {parseJson} from '../../../core/text.ts';
import {homeFolder} from '../../../platform/environment.ts';
import {claudeFolder} from '../../../platform/folders.ts';
import type {Summarize} from '../../../sandbox/sandbox.ts';
import {hasTools, readRequest, requestSchema, textsOf, type ModelRequest} from '../protocol/model-request.ts';
import {userConfigFolder} from '../staging/user-config.ts';

/** A value as JSON, without the date, the kernel's version and our own paths. */
function portableJson(value: unknown, stageRoot: string): string {
	// Longest first, since one path may begin with another.
	const userConfig = [posix.join(stageRoot, userConfigFolder), join(stageRoot, userConfigFolder)];
	const places = [stageRoot, stageRoot.replaceAll(/[^a-zA-Z\d]/g, '-'), ...userConfig, claudeFolder(), homeFolder()]
		.filter((path) => path.length > 1)
		.sort((a, b) => b.length - a.length);
	const text = places.reduce(
		(all, path) => all.replaceAll(JSON.stringify(path).slice(1, -1), '~'),
		JSON.stringify(value),
	);
	// Plan mode names a file at random, in a folder that may be the process's own.
	const planFile = /~(?:[/\\]+config)?(?:[/\\]+processes[/\\]+[\da-f-]{36})?[/\\]+plans[/\\]+[\w-]+\.md/g;
	return text
		.replaceAll(/(Today's date is )[\d/-]+|( - OS Version: )[^\\]*/g, '$1$2')
		.replaceAll(planFile, '~/plan.md');
}

/** The system prompt, without the billing line. */
function instructionsOf({system}: ModelRequest): string[] {
	return textsOf(system).filter((text) => !text.startsWith('x-anthropic-billing-header'));
}

/** A hash of a request, without what differs between two new processes. It is stored, so it must not change. */
export function requestKey(request: ModelRequest, stageRoot: string): string {
	// In auto mode, `safeguards` describes the process to a classifier. The model does not see it.
	const {metadata: _metadata, system: _system, safeguards: _safeguards, ...rest} = request;
	return hashBytes(portableJson([instructionsOf(request), rest], stageRoot));
}

/** All that is kept of a logged request. The body itself never leaves the sandbox. */
export const requestSummarySchema = z.object({
	type: z.literal('logged_request'),
	traits: z.record(z.string(), z.string()),
	listing: listingSchema,
	context: z.string(),
	prompt: z.string(),
	/** See `repliesHash`. */
	replies: z.string(),
	/** The skills that it lists in its last turn, unless that is the first. */
	listedLate: z.array(z.string()),
	/** A hook's own request has none. */
	hasTools: z.boolean(),
});

export const replySummarySchema = z.object({type: z.literal('logged_reply'), id: z.string()});

export type RequestSummary = z.infer<typeof requestSummarySchema>;

const effortSchema = z.object({effort: z.coerce.string().catch('none').default('none')}).catch({effort: 'none'});
const thinkingSchema = z.object({type: z.string()}).catch({type: 'none'});
const replySchema = z.object({id: z.string()}).catch({id: ''});
const uuid = /[\da-f]{8}-(?:[\da-f]{4}-){3}[\da-f]{12}/g;
// A request that is sent again without streaming has another output limit, and is otherwise the same.
const ignored = new Set(
	'model system tools messages output_config metadata safeguards betas stream max_tokens'.split(' '),
);

// The first test starts at a dash, and so is much quicker on the long texts that have none.
function withoutUuids(text: string): string {
	return /-[\da-f]{4}-[\da-f]{4}-/.test(text) ? text.replaceAll(uuid, '') : text;
}

// A path may hold the session's id.
function portableHash(value: unknown, stageRoot: string): string {
	return hashBytes(withoutUuids(portableJson(value, stageRoot)));
}

/** Claude Code replaces a lone surrogate, as encoding to UTF-8 for the hash also does. */
export function promptHash(prompt: string): string {
	return hashBytes(prompt.trim());
}

/** A hash of the text and the calls in the model's messages, however they are split. Empty where there are none. */
export function repliesHash(messages: ModelRequest['messages']): string {
	const replies = messages.filter(({role}) => role === 'assistant');
	const parts = replies.flatMap(({content}) =>
		typeof content === 'string' ? [content] : content.map(({text, id}) => text ?? id),
	);
	return replies.length === 0 ? '' : hashBytes(parts.join('').replaceAll(/\s/g, ''));
}

// The tools are most of a request, and the same in nearly all of them.
let lastTools = {json: '', stageRoot: '', hash: ''};

function hashTools(tools: unknown, stageRoot: string): string {
	const json = JSON.stringify(tools);
	if (lastTools.json !== json || lastTools.stageRoot !== stageRoot)
		lastTools = {json, stageRoot, hash: portableHash(tools, stageRoot)};
	return lastTools.hash;
}

export function summarizeRequest(request: ModelRequest, stageRoot: string): RequestSummary {
	const {model, tools = [], messages} = request;
	const {prompt, listing, laterListing, context} = readRequest(request);
	const hash = (value: unknown): string => portableHash(value, stageRoot);
	// A hook's text leaves an empty block or an empty line behind.
	const words = context.map((text) => text.replaceAll(/<\/?system-reminder>/g, '')).join(' ');
	return {
		type: 'logged_request',
		traits: {
			model,
			effort: effortSchema.parse(request.output_config).effort,
			thinking: thinkingSchema.parse(request.thinking).type,
			'system prompt': hash([instructionsOf(request), messages.some(({role}) => role === 'system')]),
			'tool list': hashTools(tools, stageRoot),
			'set of parameters': hash(
				// A login's request names the reply before it, if there is one.
				Object.entries({...request, ...('diagnostics' in request && {diagnostics: {previous_message_id: null}})})
					.filter(([name]) => !ignored.has(name))
					.sort(([a], [b]) => (a < b ? -1 : 1)),
			),
		},
		listing,
		context: hashBytes(withoutUuids(portableJson(words, stageRoot)).replaceAll(/\\n| /g, '')),
		prompt: promptHash(prompt),
		replies: repliesHash(messages),
		hasTools: hasTools(request),
		listedLate: laterListing.map(({name}) => name),
	};
}

/** Reads one file of the folder that `OTEL_LOG_RAW_API_BODIES` names. */
export const summarizeLogFile: Summarize = (name, text, stageRoot) => {
	const body = text.endsWith('}') ? parseJson(text) : undefined;
	if (body === undefined) return undefined;
	if (name.endsWith('.response.json')) return JSON.stringify({type: 'logged_reply', ...replySchema.parse(body)});
	const request = requestSchema.safeParse(body).data;
	return request ? JSON.stringify(summarizeRequest(request, stageRoot)) : '';
};
