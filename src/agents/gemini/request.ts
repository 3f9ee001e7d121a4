import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import {sum} from '../../core/lists.ts';
import {parseJson} from '../../core/text.ts';
import type {Decide, Reply, ReplyStep, SentParts, Usage} from '../driver/driver.ts';
import type {Answer, StreamedEvent} from '../shared/loopback-server.ts';
import type {Variables} from '../shared/variables.ts';

// Reads a request to the Gemini API. A probe's and a real shot's go through the same code, so that they can be compared.
export const skillTool = 'activate_skill';

const contentSchema = z.object({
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
function readRequest(system: string, contents: readonly Content[]): SentParts & {readonly prompt: string} {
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

// ACP hides the request, an invented skill's name and why a reply ended. Gemini CLI's telemetry has all three.
const valueSchema = z.object({stringValue: z.string().optional(), intValue: z.coerce.number().optional()});
const recordSchema = z.object({attributes: z.array(z.object({key: z.string(), value: valueSchema}))});
const exportSchema = z.object({
	resourceLogs: z.array(z.object({scopeLogs: z.array(z.object({logRecords: z.array(recordSchema)}))})),
});

/** The attributes of one log record. */
export type LogRecord = Readonly<Record<string, string | number | undefined>>;

export const noTelemetry = {GEMINI_TELEMETRY_ENABLED: 'false'};

/** Gemini CLI sends its records once a second. This leaves time for a busy machine. */
export const exportMs = 15_000;

export function readRecords(body: unknown): LogRecord[] {
	return (exportSchema.safeParse(body).data?.resourceLogs ?? [])
		.flatMap(({scopeLogs}) => scopeLogs.flatMap(({logRecords}) => logRecords))
		.map(({attributes}) =>
			Object.fromEntries(attributes.map(({key, value}) => [key, value.stringValue ?? value.intValue])),
		);
}

/** Has a process send its telemetry to this URL, as OTLP in JSON. */
export function telemetryVariables(url: string): Variables {
	return {
		GEMINI_TELEMETRY_ENABLED: 'true',
		GEMINI_TELEMETRY_TARGET: 'local',
		GEMINI_TELEMETRY_OTLP_PROTOCOL: 'http',
		GEMINI_TELEMETRY_OTLP_ENDPOINT: url,
		GEMINI_TELEMETRY_OUTFILE: '',
		GEMINI_TELEMETRY_LOG_PROMPTS: 'true',
		GEMINI_TELEMETRY_TRACES_ENABLED: 'false',
		GEMINI_TELEMETRY_USE_CLI_AUTH: 'false',
		// Other detectors start programs, and add facts about the machine that nothing here reads.
		OTEL_NODE_RESOURCE_DETECTORS: 'none',
	};
}

const callSchema = z.object({name: z.string().default(''), args: z.record(z.string(), z.unknown()).default({})});
const partSchema = z.object({functionCall: callSchema.optional()});
const candidateSchema = z.object({
	content: z.object({parts: z.array(partSchema).optional()}).optional(),
	finishReason: z.string().optional(),
});
const chunksSchema = z.array(
	z.object({
		candidates: z.array(candidateSchema).optional(),
		promptFeedback: z.object({blockReason: z.string().optional()}).optional(),
	}),
);
const systemSchema = z.array(z.object({content: z.string()}));
const errorSchema = z.object({error: z.object({message: z.string()})});

// Telemetry cuts a longer system prompt.
const longestSystem = 160 * 1024;

function jsonOf<T>(value: LogRecord[string], schema: z.ZodType<T>): T | undefined {
	return schema.safeParse(parseJson(String(value))).data;
}

function stepOf({name, args}: z.infer<typeof callSchema>): ReplyStep {
	const input = JSON.stringify(args);
	if (name.trim() !== skillTool) return {kind: 'tool', name, input};
	return {kind: 'skill', name: typeof args.name === 'string' ? args.name : input};
}

// An error's body may be wrapped in another.
function innerMessage(text: string): string {
	const inner = jsonOf(text, errorSchema)?.error.message;
	return inner === undefined ? text : innerMessage(inner);
}

/** Gemini CLI drops the response's headers. Google's API gives the wait in the body. */
function failureOf(record: LogRecord, hasBegun: boolean): Reply {
	const text = String(record.error);
	const message = (/PerDay/.test(text) ? 'daily quota: ' : '') + innerMessage(text);
	const status = z.number().safeParse(record.status_code).data;
	const seconds = /retryDelay[\\":\s]+([\d.]+)s/.exec(text)?.[1];
	if (status === undefined && (hasBegun || /terminated|incomplete json/i.test(text)))
		return {end: 'broken', message: `the reply broke off (${message})`};
	return {end: 'failed', message, status, retryAfterMs: seconds === undefined ? undefined : Number(seconds) * 1000};
}

/** What the telemetry of one session says about its shot. */
export class RequestLog {
	private readonly requests: LogRecord[] = [];
	/** With the model "auto", the routing request is paid for too. */
	private readonly paid: LogRecord[] = [];
	system: string | undefined;
	/** A failed routing request counts, since Gemini CLI would go on with a model that was not chosen for the prompt. */
	error: LogRecord | undefined;
	response: LogRecord | undefined;

	get sent(): SentParts | undefined {
		const contents = jsonOf(this.requests[0]?.request_text, z.array(contentSchema));
		if (!contents || !this.system || this.system.length >= longestSystem) return undefined;
		return readRequest(this.system, contents);
	}

	get calls(): ReplyStep[] {
		return (this.chunks ?? [])
			.flatMap(({candidates}) => candidates?.[0]?.content?.parts ?? [])
			.flatMap(({functionCall}) => (functionCall ? [stepOf(functionCall)] : []));
	}

	add(record: LogRecord): void {
		const [event, isShot] = [record['event.name'], record.role === 'main'];
		if (event === 'gemini_cli.api_request' && isShot) this.requests.push(record);
		// This record names no role, and directly follows that of its request.
		if (event === 'gen_ai.client.inference.operation.details' && this.requests.length > 0)
			this.system ??= (jsonOf(record['gen_ai.system_instructions'], systemSchema) ?? [])
				.map(({content}) => content)
				.join('\n');
		if (event === 'gemini_cli.api_error') this.error ??= record;
		if (event !== 'gemini_cli.api_response') return;
		this.paid.push(record);
		if (isShot) this.response ??= record;
	}

	/** `hasBegun` is whether any of the reply was seen. */
	conclude(hasBegun: boolean): Reply {
		const known = {sent: this.sent, usage: this.usage, model: z.string().safeParse(this.response?.model).data};
		if (this.error) return {...known, ...failureOf(this.error, hasBegun)};
		const message = this.fault;
		return message === undefined ? {...known, end: 'whole'} : {...known, end: 'broken', message};
	}

	private get chunks(): z.infer<typeof chunksSchema> | undefined {
		return jsonOf(this.response?.response_text, chunksSchema);
	}

	private get fault(): string | undefined {
		const {chunks} = this;
		if (!chunks) return "Gemini CLI's telemetry did not show the reply";
		if (this.requests.length > 1) return 'Gemini CLI sent a second request by itself';
		const blocked = chunks.find(({promptFeedback}) => promptFeedback?.blockReason)?.promptFeedback?.blockReason;
		if (blocked) return `the API blocked the prompt (${blocked})`;
		const reason = chunks.flatMap(({candidates}) => candidates?.[0]?.finishReason ?? []).at(-1);
		if (reason === undefined) return 'the reply broke off';
		return reason === 'STOP' ? undefined : `the reply ended early (${reason})`;
	}

	private get usage(): Usage | undefined {
		if (this.paid.length === 0) return undefined;
		const tokens = (kind: string): number => sum(this.paid.map((record) => Number(record[`${kind}_token_count`] ?? 0)));
		const cacheRead = tokens('cached_content');
		return {
			input: {plain: tokens('input') - cacheRead, cacheWrite: 0, cacheRead},
			output: tokens('output') + tokens('thoughts'),
		};
	}
}
