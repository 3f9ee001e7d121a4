import type {ChatCompletionCreateParamsStreaming} from 'openai/resources/chat/completions';
import * as z from 'zod';

export type Call = {readonly id: string; readonly name: string; readonly input: string};

/** One message of the model, as far as it has come. */
export type Reply = {
	readonly text: string;
	/** Thinking that the server sends apart from the text. */
	readonly reasoning: string;
	readonly calls: readonly Call[];
	readonly model?: string;
	readonly finish?: string;
};

export type Server = {readonly endpoint: string; readonly key: string | undefined};
export type ChatRequest = Omit<ChatCompletionCreateParamsStreaming, 'stream'>;

const text = z.string().nullish();
const callSchema = z.object({
	index: z.number().nullish(),
	id: text,
	function: z.object({name: text, arguments: z.unknown().optional()}).nullish(),
});
// Servers differ in the name of this field, and it is in no standard, so another shape is no error.
const reasoning = text.catch(undefined);
const deltaSchema = z.object({
	content: text,
	reasoning,
	reasoning_content: reasoning,
	tool_calls: z.array(callSchema).nullish(),
});
const chunkSchema = z.object({
	model: text,
	choices: z.array(z.object({delta: deltaSchema.nullish(), finish_reason: text})).nullish(),
});

// Some servers number no call, or every call 0, so a new id also starts a new one.
function addPart(calls: Map<string, Call>, {index, id, function: part}: z.infer<typeof callSchema>): void {
	const open = [...calls].findLast(([key]) => key.startsWith(`${index} `));
	const [key, call] =
		open && !(id && part?.name && id !== open[1].id)
			? open
			: [`${index} ${calls.size}`, {id: id || `call_${calls.size}`, name: '', input: ''}];
	const more = part?.arguments ?? '';
	const input = call.input + (typeof more === 'string' ? more : JSON.stringify(more));
	calls.set(key, {...call, name: call.name || (part?.name ?? ''), input});
}

/** Yields the reply each time that the server sends more of it. An abort ends it, with or without an error. */
export async function* chat(
	{endpoint, key}: Server,
	question: ChatRequest,
	signal: AbortSignal,
): AsyncGenerator<Reply> {
	const {OpenAI} = await import('openai');
	const headers = {'content-type': 'application/json', ...(key && {authorization: `Bearer ${key}`})};
	const client = new OpenAI({
		baseURL: endpoint,
		apiKey: 'unused',
		maxRetries: 0,
		logLevel: 'off',
		// The package fills headers from OPENAI_* variables, which are meant for another server, so ours replace them all.
		fetch: (url, init) => fetch(url, {...init, headers, redirect: 'error'}),
	});
	const calls = new Map<string, Call>();
	let reply: Reply = {text: '', reasoning: '', calls: []};
	for await (const raw of await client.chat.completions.create({...question, stream: true}, {signal})) {
		const chunk = chunkSchema.safeParse(raw).data;
		if (!chunk) throw new Error('its stream is not one of chat completions');
		const [choice] = chunk.choices ?? [];
		for (const part of choice?.delta?.tool_calls ?? []) addPart(calls, part);
		reply = {
			text: reply.text + (choice?.delta?.content ?? ''),
			reasoning: reply.reasoning + (choice?.delta?.reasoning_content || choice?.delta?.reasoning || ''),
			calls: [...calls.values()],
			model: chunk.model || reply.model,
			finish: choice?.finish_reason ?? reply.finish,
		};
		yield reply;
	}
}
