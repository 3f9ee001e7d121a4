// The lines that `pluginScript` prints: OpenCode's own events, and a few of the plugin's.
import * as z from 'zod';
import {parseJson} from '../../core/text.ts';
import {lineMark} from './scripts.ts';

const ids = {id: z.string(), sessionID: z.string(), messageID: z.string()};

const partSchema = z.discriminatedUnion('type', [
	z.object({...ids, type: z.enum(['text', 'reasoning']), text: z.string()}),
	z.object({
		...ids,
		type: z.literal('tool'),
		tool: z.string(),
		state: z.object({status: z.string(), input: z.record(z.string(), z.unknown())}),
	}),
	z.object({
		...ids,
		type: z.literal('step-finish'),
		reason: z.string(),
		cost: z.number(),
		tokens: z.object({
			input: z.number(),
			output: z.number(),
			reasoning: z.number(),
			cache: z.object({read: z.number(), write: z.number()}),
		}),
	}),
]);

export const errorSchema = z.object({
	name: z.string(),
	data: z
		.object({
			message: z.string().optional(),
			statusCode: z.number().optional(),
			issues: z.array(z.object({message: z.string(), path: z.array(z.string())})).optional(),
		})
		.optional(),
});

function event<Type extends string, Shape extends z.ZodRawShape>(
	type: Type,
	properties: Shape,
): z.ZodObject<{type: z.ZodLiteral<Type>; properties: z.ZodObject<Shape>}> {
	return z.object({type: z.literal(type), properties: z.object(properties)});
}

const sessionID = z.string();

const eventSchema = z.discriminatedUnion('type', [
	event('ready', {sessionID: z.undefined().optional()}),
	event('system', {sessionID, text: z.string()}),
	event('request', {sessionID}),
	event('response', {
		sessionID,
		status: z.number(),
		retryAfter: z.string().nullable(),
		retryAfterMs: z.string().nullable(),
	}),
	event('message.updated', {
		sessionID,
		info: z.object({id: z.string(), role: z.literal('assistant'), providerID: z.string(), modelID: z.string()}),
	}),
	event('message.part.updated', {sessionID, part: partSchema}),
	event('message.part.delta', {sessionID, partID: z.string(), delta: z.string()}),
	event('session.status', {sessionID, status: z.object({type: z.string(), message: z.string().optional()})}),
	event('session.error', {sessionID: sessionID.optional(), error: errorSchema}),
	event('permission.asked', {sessionID, id: z.string(), permission: z.string()}),
]);

export type Part = z.infer<typeof partSchema>;
export type AgentEvent = z.infer<typeof eventSchema>;

/** Undefined for other output, and for an event that says nothing about a shot. */
export function readEvent(line: string): AgentEvent | undefined {
	return line.startsWith(lineMark) ? eventSchema.safeParse(parseJson(line.slice(lineMark.length))).data : undefined;
}

/** OpenCode's message, without the stack that it adds to some. */
export function describeError({name, data}: z.infer<typeof errorSchema>): string {
	const issues = data?.issues?.map(({path, message}) => `${path.join('.')}: ${message}`).join('; ');
	return (data?.message ?? issues ?? name).replace(/\n\s+at [^]*/, '');
}
