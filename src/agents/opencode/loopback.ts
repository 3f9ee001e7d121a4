import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import type {Decide, ListedSkill, LoopbackAnswer, LoopbackRequest, SentParts} from '../driver/driver.ts';
import type {Answer} from '../shared/loopback-server.ts';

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
function instructionsOf(system: string): string {
	return system.replace(listingBlock, '').replace(/^ {2}Today's date: .*$/m, '');
}

export function readSystemPrompt(system: string): SentParts {
	// Unsandboxed processes each have their own working folder.
	const instructions = instructionsOf(system).replace(/^ {2}Working directory: .*$/m, '');
	return {listing: readListing(listingBlock.exec(system)?.[0] ?? ''), traits: {'system prompt': hashOf(instructions)}};
}

// The other end of `loopbackScript`: a call of the AI SDK comes in, and the parts of its stream go out.
const callSchema = z.looseObject({
	prompt: z.array(
		z.union([
			z.object({role: z.literal('system'), content: z.string()}),
			z.object({role: z.string(), content: z.array(z.object({type: z.string(), text: z.string().optional()}))}),
		]),
	),
});

function readCall({prompt: messages, ...settings}: z.infer<typeof callSchema>): LoopbackRequest {
	const system = messages.flatMap(({content}) => (typeof content === 'string' ? content : [])).join('\n');
	const [prompt, ...added] = messages.flatMap(({content}) => (typeof content === 'string' ? [] : content));
	// Some providers get the session's id as a cache key.
	const stable = JSON.stringify(settings).replaceAll(/\bses_\w+/g, '');
	return {
		...readSystemPrompt(system),
		prompt: prompt?.text ?? '',
		model: /The exact model ID is (.+)/.exec(system)?.[1] ?? 'unknown',
		rest: {instructions: instructionsOf(system), added, settings: JSON.parse(stable) as unknown},
	};
}

function partsOf({skills, text}: LoopbackAnswer): object[] {
	const calls = skills.map(({name}, index) => ({
		type: 'tool-call',
		toolCallId: `call_${index}`,
		toolName: 'skill',
		input: JSON.stringify({name}),
	}));
	const words = ['text-start', 'text-delta', 'text-end'].map((type) => ({type, id: 'text', delta: text}));
	const finish = {
		type: 'finish',
		finishReason: {unified: calls.length > 0 ? 'tool-calls' : 'stop'},
		usage: {inputTokens: {total: 0}, outputTokens: {total: 0}},
	};
	return [{type: 'stream-start', warnings: []}, ...(calls.length > 0 ? calls : words), finish];
}

export function serve(path: string, body: unknown, decide: Decide): Answer | undefined {
	const call = path === '/call' ? callSchema.safeParse(body).data : undefined;
	return call && {json: partsOf(decide(readCall(call)))};
}
