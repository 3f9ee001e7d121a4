// The part of the Gemini API that probes and the offline model need.
import * as z from 'zod';
import type {LoopbackAnswer, LoopbackRequest} from '../driver/driver.ts';
import {sendJson, sendNotFound, type Exchange} from '../loopback-server.ts';
import {contentSchema, readRequest, skillTool, textsOf} from './request.ts';

const bodySchema = z.looseObject({contents: z.array(contentSchema), systemInstruction: contentSchema});

// The model "auto" first asks a small model how hard the prompt is, in one of two forms. Most prompts are easy.
const routing = {complexity_reasoning: 'Offline', complexity_score: 1, reasoning: 'Offline', model_choice: 'flash'};

function replyWith(parts: readonly object[]): object {
	return {candidates: [{content: {role: 'model', parts}, finishReason: 'STOP'}]};
}

export function serve({path, body, response}: Exchange, decide: (request: LoopbackRequest) => LoopbackAnswer): void {
	const [, model, method] = /\/models\/(.+):(generateContent|streamGenerateContent)\b/.exec(path) ?? [];
	const {data} = bodySchema.safeParse(body);
	if (model === undefined || !data) return sendNotFound(response);
	if (method === 'generateContent') return sendJson(response, replyWith([{text: JSON.stringify(routing)}]));
	const {contents, systemInstruction, ...others} = data;
	const request = readRequest(textsOf([systemInstruction]).join('\n'), contents);
	const {skills, text} = decide({...request, model, rest: [request.traits, others]});
	const calls = skills.map(({name}) => ({functionCall: {name: skillTool, args: {name}}}));
	response
		.writeHead(200, {'content-type': 'text/event-stream'})
		.end(`data: ${JSON.stringify(replyWith(calls.length > 0 ? calls : [{text}]))}\n\n`);
}
