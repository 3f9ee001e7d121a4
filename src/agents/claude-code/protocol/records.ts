import * as z from 'zod';
import {parseJson} from '../../../core/text.ts';
import {replySummarySchema, requestSummarySchema} from '../verify/request-summary.ts';

const text = z.string().catch('');
const optionalText = z.string().optional().catch(undefined);
const blockSchema = z.looseObject({
	type: z.string(),
	id: z.string().optional(),
	name: z.string().optional(),
	text: z.string().optional(),
	input: z.unknown().optional(),
	tool_use_id: z.string().optional(),
	content: z.unknown().optional(),
	is_error: z.boolean().optional().catch(undefined),
});
const tokens = z.number().optional().catch(undefined);
const usageSchema = z
	.object({
		input_tokens: tokens,
		cache_creation_input_tokens: tokens,
		cache_read_input_tokens: tokens,
		cache_creation: z.object({ephemeral_1h_input_tokens: tokens}).optional().catch(undefined),
		output_tokens: tokens,
	})
	.optional()
	.catch(undefined);
const messageSchema = z.object({
	id: optionalText,
	model: z.string().optional(),
	stop_reason: z.string().nullish().catch(undefined),
	content: z.array(blockSchema).catch([]),
	usage: usageSchema,
});
const parent = z.string().nullish();
const messageFields = {parent_tool_use_id: parent, message: messageSchema};

const toolCallSchema = z.object({
	tool_name: text,
	tool_input: z.object({skill: optionalText, file_path: optionalText, path: optionalText}).catch({}),
	permission_mode: text,
	/** Set in a subagent. */
	agent_id: optionalText,
});

const recordSchema = z.discriminatedUnion('type', [
	z.object({
		type: z.literal('init'),
		tools: z.array(z.string()).optional(),
		plugins: z.array(z.object({name: text, source: text, path: text})).catch([]),
		plugin_errors: z.array(z.object({message: text, type: text, plugin: text})).catch([]),
	}),
	z.object({type: z.literal('hook_started'), hook_id: text, hook_event: text}),
	z.object({
		type: z.literal('hook_response'),
		hook_id: text,
		hook_event: text,
		stdout: text,
		stderr: text,
		exit_code: z.number().nullish(),
		outcome: text,
	}),
	z.object({
		type: z.literal('api_retry'),
		error: text,
		error_status: z.number().nullish(),
		retry_delay_ms: z.number().catch(0),
	}),
	z.object({type: z.literal('task_started'), task_id: text, tool_use_id: text, subagent_type: text}),
	z.object({type: z.literal('task_notification'), task_id: text}),
	z.object({type: z.literal('status'), status: z.string().nullish()}),
	z.object({type: z.literal('informational'), content: text, prevent_continuation: z.boolean().optional()}),
	z.object({
		type: z.literal('stream_event'),
		parent_tool_use_id: parent,
		event: z.object({
			type: z.string(),
			message: z.object({id: z.string().optional(), model: z.string().optional(), usage: usageSchema}).optional(),
			usage: usageSchema,
			content_block: z.object({type: z.string()}).optional(),
			delta: z
				.object({
					text: z.string().optional(),
					thinking: z.string().optional(),
					partial_json: z.string().optional(),
					stop_reason: z.string().nullish(),
				})
				.optional(),
		}),
	}),
	z.object({
		type: z.literal('assistant'),
		...messageFields,
		error: z.string().optional(),
		api_error_status: z.number().nullish(),
	}),
	z.object({type: z.literal('user'), ...messageFields, isSynthetic: z.boolean().optional()}),
	z.object({
		type: z.literal('rate_limit_event'),
		rate_limit_info: z.object({isUsingOverage: z.boolean().optional(), overageInUse: z.boolean().optional()}),
	}),
	z.object({
		type: z.literal('result'),
		subtype: text,
		is_error: z.boolean().catch(false),
		terminal_reason: z.string().nullish(),
		num_turns: z.number().catch(1),
		total_cost_usd: z.number().catch(0),
		usage: usageSchema,
		result: text,
		errors: z.array(z.string()).catch([]),
		permission_denials: z.array(z.object({tool_name: text})).catch([]),
		modelUsage: z
			.record(z.string(), z.object({contextWindow: z.number().optional(), costBasis: z.string().optional()}))
			.catch({}),
	}),
	requestSummarySchema,
	replySummarySchema,
	z.object({
		type: z.literal('control_request'),
		request_id: z.string(),
		request: z.discriminatedUnion('subtype', [
			z.object({subtype: z.literal('hook_callback'), input: toolCallSchema}),
			z.object({subtype: z.literal('can_use_tool')}),
			z.object({subtype: z.literal('mcp_message'), server_name: z.string(), message: z.unknown()}),
		]),
	}),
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
export type RecordOf<Type extends StreamRecord['type']> = Extract<StreamRecord, {type: Type}>;
export type StreamEvent = RecordOf<'stream_event'>['event'];
export type Block = z.infer<typeof blockSchema>;
export type ToolCall = z.infer<typeof toolCallSchema>;
export type Usage = z.infer<typeof usageSchema>;

/**
 * A line of `claude`'s output. A system record gets its subtype for a type. Records of other kinds, and lines that are no
 * JSON, give undefined.
 */
export function parseRecord(line: string): StreamRecord | undefined {
	const value = Object(parseJson(line)) as {type?: unknown; subtype?: unknown};
	return recordSchema.safeParse(value.type === 'system' ? {...value, type: value.subtype} : value).data;
}

/** For a record of a subagent, the id of the call that started it. */
export function parentOf(record: StreamRecord): string | undefined {
	return ('parent_tool_use_id' in record && record.parent_tool_use_id) || undefined;
}

export function blocksOf(record: StreamRecord): Block[] {
	return 'message' in record ? record.message.content : [];
}
