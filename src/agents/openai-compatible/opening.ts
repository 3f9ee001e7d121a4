import type {ChatCompletionTool} from 'openai/resources/chat/completions';
import type {Listing} from '../../core/listing.ts';
import type {RunConfig} from '../../core/runner.ts';
import {listingOf, skillTool} from './skill-tool.ts';

/** All that the model is sent before the prompt. */
export type Opening = {readonly system: string; readonly tools?: ChatCompletionTool[]; readonly listing: Listing};

// The names are no enum: a server that enforces one would hide the names that a model invents.
const tool: ChatCompletionTool = {
	type: 'function',
	function: {
		name: skillTool,
		description: "Returns a skill's instructions, or one of its other files.",
		parameters: {
			type: 'object',
			properties: {
				skill: {type: 'string', description: 'The name of a listed skill.'},
				file: {type: 'string', description: 'A file that the instructions name. Leave out to get the instructions.'},
			},
			required: ['skill'],
		},
	},
};

export function openingOf({staging, task}: RunConfig): Opening {
	const listing = listingOf(staging);
	const offer =
		listing.length > 0 &&
		[
			`When one of these skills fits the request, call ${skillTool} with its name before you answer, and follow its instructions. When none fits, answer directly.`,
			...listing.map(({name, description}) => `- ${name}: ${description}`),
		].join('\n');
	const system = ['You are a helpful assistant.', offer, task?.kind === 'answer' && task.appendSystemPrompt]
		.filter(Boolean)
		.join('\n\n');
	return {system, listing, tools: offer ? [tool] : undefined};
}
