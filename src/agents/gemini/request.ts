import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import type {Decide, SentParts} from '../driver/driver.ts';
import type {Answer, StreamedEvent} from '../shared/loopback-server.ts';

// Reads a request to the Gemini API. A probe's and a real shot's go through the same code, so that they can be compared.
export const skillTool = 'activate_skill';

export const contentSchema = z.object({
	role: z.string().optional(),
	parts: z.array(z.object({text: z.string().optional()})),
});

type Content = z.infer<typeof contentSchema>;

// Nothing is escaped, so only the exact layout tells a tag from a description's text.
const entry =
	/ {2}<skill>\n {4}<name>(.*?)<\/name>\n {4}<description>(.*?)<\/description>\n {4}<location>([^\n]*)<\/location>\n {2}<\/skill>\n/gs;
const workspacePath = /^The project's temporary directory is: (.+)[/\\]home[/\\]\.gemini[/\\]/m;

function textsOf(contents: readonly Content[]): string[] {
	return contents.flatMap(({parts}) => parts.map(({text = ''}) => text));
}

/** A shot's messages are the session's context, and then the prompt. */
export function readRequest(system: string, contents: readonly Content[]): SentParts & {readonly prompt: string} {
	const texts = textsOf(contents);
	const context = texts.slice(0, -1).join('\n');
	const root = workspacePath.exec(context)?.[1];
	const hash = (text: string): string => hashOf(root ? text.replaceAll(root, '') : text);
	return {
		prompt: texts.at(-1) ?? '',
		listing: [...system.matchAll(entry)].map(([, name = '', text, file]) => ({name, description: text || null, file})),
		traits: {
			'system prompt': hash(system.replace(entry, '')),
			'session context': hash(context.replace(/^Today's date is .*$/m, '')),
		},
		problem: contents.some(({role}) => role === 'model') ? 'it holds messages from an earlier shot' : undefined,
	};
}

// The part of the Gemini API that probes and the offline model need.
const bodySchema = z.looseObject({contents: z.array(contentSchema), systemInstruction: contentSchema});

// The model "auto" first asks a small model how hard the prompt is, in one of two forms. Most prompts are easy.
const routing = {complexity_reasoning: 'Offline', complexity_score: 1, reasoning: 'Offline', model_choice: 'flash'};

function replyWith(parts: readonly object[]): StreamedEvent {
	return {candidates: [{content: {role: 'model', parts}, finishReason: 'STOP'}]};
}

export function serve(path: string, body: unknown, decide: Decide): Answer | undefined {
	const [, model, method] = /\/models\/(.+):(generateContent|streamGenerateContent)\b/.exec(path) ?? [];
	const {data} = bodySchema.safeParse(body);
	if (model === undefined || !data) return undefined;
	if (method === 'generateContent') return {json: replyWith([{text: JSON.stringify(routing)}])};
	const {contents, systemInstruction, ...others} = data;
	const request = readRequest(textsOf([systemInstruction]).join('\n'), contents);
	const {skills, text} = decide({...request, model, rest: [request.traits, others]});
	const calls = skills.map(({name}) => ({functionCall: {name: skillTool, args: {name}}}));
	return {events: [replyWith(calls.length > 0 ? calls : [{text}])]};
}
