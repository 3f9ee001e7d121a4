import * as z from 'zod';
import type {Recording} from '../../../core/staging.ts';

const messageSchema = z
	.object({
		id: z.union([z.string(), z.number()]).optional(),
		method: z.string().optional(),
		params: z.object({protocolVersion: z.string().optional()}).optional(),
	})
	.catch({});

type Message = z.infer<typeof messageSchema>;

function resultOf({instructions, tools, hasResources}: Recording, {id, method, params}: Message): object | undefined {
	if (id === undefined || method === 'ping') return {};
	if (method === 'tools/list') return {tools};
	if (method === 'resources/list') return {resources: []};
	if (method !== 'initialize') return undefined;
	const capabilities = {tools: {}, ...(hasResources && {resources: {}})};
	return {...params, capabilities, instructions, serverInfo: {name: 'recording', version: '1'}};
}

/** Answers Claude Code in a server's place. No server is behind it, so no tool can run. */
export function replay(recording: Recording | undefined, sent: unknown): object {
	const message = messageSchema.parse(sent);
	const result = recording && resultOf(recording, message);
	const error = {code: -32_601, message: 'No MCP tool runs here.'};
	return {jsonrpc: '2.0', id: message.id ?? 0, ...(result ? {result} : {error})};
}
