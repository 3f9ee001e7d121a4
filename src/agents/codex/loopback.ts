// The Responses API, as far as probes and the offline model need it.
import * as z from 'zod';
import {quoteForShell} from '../../core/text.ts';
import type {Driver, LoopbackAnswer} from '../driver/driver.ts';
import {sendEvents, sendNotFound} from '../shared/loopback-server.ts';
import {itemSchema, readInput} from './items.ts';

const bodySchema = z.looseObject({
	model: z.string(),
	input: z.array(itemSchema),
	tools: z.array(z.unknown()).default([]),
});
const toolSchema = z.object({name: z.string(), tools: z.array(z.unknown()).default([])});

function hasTool(tools: readonly unknown[], name: string): boolean {
	return tools.some((given) => {
		const tool = toolSchema.safeParse(given).data;
		return tool !== undefined && (tool.name === name || hasTool(tool.tools, name));
	});
}

// Some models have no shell tool of their own, and call it from JavaScript.
function outputOf({skills, text}: LoopbackAnswer, usesScripts: boolean): object[] {
	if (skills.length === 0) return [{type: 'message', role: 'assistant', content: [{type: 'output_text', text}]}];
	return skills.map(({file = ''}, index) => {
		const command = JSON.stringify({cmd: `cat ${quoteForShell(file)}`});
		const call = usesScripts
			? {type: 'custom_tool_call', name: 'exec', input: `text(await tools.exec_command(${command}));`}
			: {type: 'function_call', name: 'exec_command', arguments: command};
		return {...call, call_id: `call_${index}`};
	});
}

export const serve: Driver['serve'] = ({path, body, response}, decide) => {
	const request = path === '/responses' ? bodySchema.safeParse(body).data : undefined;
	if (!request) return sendNotFound(response);
	const {prompt, context, tools, sent} = readInput(request.input);
	const rest = {...request, input: [context, tools], prompt_cache_key: undefined, client_metadata: undefined};
	const answer = decide({...sent, prompt, model: request.model, rest});
	const items = outputOf(answer, hasTool([...tools, ...request.tools], 'exec'));
	sendEvents(response, [
		{type: 'response.created', response: {id: 'loopback'}},
		...items.map((item) => ({type: 'response.output_item.done', item})),
		{type: 'response.completed', response: {id: 'loopback'}},
	]);
};
