import * as z from 'zod';
import {parseJson} from '../core/text.ts';

const text = z.string().catch('');
const blockSchema = z.looseObject({
	type: z.string(),
	id: z.string().optional(),
	name: z.string().optional(),
	text: z.string().optional(),
	input: z.unknown().optional(),
	tool_use_id: z.string().optional(),
	content: z.unknown().optional(),
});
const messageSchema = z.object({model: z.string().optional(), content: z.array(blockSchema).catch([])});
const parent = z.string().nullish();

const hookResponseSchema = z.object({
	type: z.literal('system'),
	subtype: z.literal('hook_response'),
	hook_id: text,
	hook_event: text,
	stdout: text,
	stderr: text,
	exit_code: z.number().nullish(),
	outcome: text,
});

const resultSchema = z.object({
	type: z.literal('result'),
	subtype: text,
	is_error: z.boolean().catch(false),
	terminal_reason: z.string().nullish(),
	num_turns: z.number().catch(1),
	total_cost_usd: z.number().catch(0),
	result: text,
	errors: z.array(z.string()).catch([]),
	modelUsage: z.record(z.string(), z.object({contextWindow: z.number().optional()})).catch({}),
});

const recordSchema = z.discriminatedUnion('type', [
	z.discriminatedUnion('subtype', [
		z.object({
			type: z.literal('system'),
			subtype: z.literal('init'),
			model: text,
			tools: z.array(z.string()).optional(),
			plugin_errors: z.array(z.object({message: text, type: text})).catch([]),
		}),
		z.object({type: z.literal('system'), subtype: z.literal('hook_started'), hook_id: text, hook_event: text}),
		hookResponseSchema,
		z.object({
			type: z.literal('system'),
			subtype: z.literal('api_retry'),
			error: text,
			error_status: z.number().nullish(),
		}),
		z.object({type: z.literal('system'), subtype: z.literal('status'), status: z.string().nullish()}),
		z.object({
			type: z.literal('system'),
			subtype: z.literal('informational'),
			content: text,
			prevent_continuation: z.boolean().optional(),
		}),
	]),
	z.object({
		type: z.literal('stream_event'),
		parent_tool_use_id: parent,
		event: z.object({
			type: z.string(),
			message: z.object({model: z.string().optional()}).optional(),
			content_block: z.object({type: z.string()}).optional(),
			delta: z.object({text: z.string().optional()}).optional(),
		}),
	}),
	z.object({
		type: z.literal('assistant'),
		parent_tool_use_id: parent,
		message: messageSchema,
		error: z.string().optional(),
		api_error_status: z.number().nullish(),
	}),
	z.object({type: z.literal('user'), parent_tool_use_id: parent, message: messageSchema}),
	resultSchema,
	z.object({
		type: z.literal('control_response'),
		response: z.object({
			request_id: z.string(),
			subtype: z.string(),
			response: z.unknown().optional(),
			error: z.string().optional(),
		}),
	}),
]);

export type StreamRecord = z.infer<typeof recordSchema>;
export type HookResponse = z.infer<typeof hookResponseSchema>;
export type Result = z.infer<typeof resultSchema>;

/** A line of `claude`'s output. Records of other kinds, and lines that are no JSON, give undefined. */
export function parseRecord(line: string): StreamRecord | undefined {
	return recordSchema.safeParse(parseJson(line)).data;
}
