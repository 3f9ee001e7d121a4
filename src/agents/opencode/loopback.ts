// The other end of `loopbackScript`: a call of the AI SDK comes in, and the parts of its stream go out.
import * as z from 'zod';
import type {LoopbackAnswer, LoopbackRequest} from '../driver/driver.ts';
import {sendJson, sendNotFound, type Exchange} from '../loopback-server.ts';
import {instructionsOf, readSystemPrompt} from './system-prompt.ts';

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

export function serve({path, body, response}: Exchange, decide: (request: LoopbackRequest) => LoopbackAnswer): void {
	const call = callSchema.safeParse(body).data;
	if (path !== '/call' || !call) return sendNotFound(response);
	sendJson(response, partsOf(decide(readCall(call))));
}
