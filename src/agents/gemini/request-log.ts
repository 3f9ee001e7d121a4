import * as z from 'zod';
import {sum} from '../../core/lists.ts';
import {parseJson} from '../../core/text.ts';
import type {Reply, ReplyStep, SentParts, Usage} from '../driver/driver.ts';
import type {Variables} from '../shared/variables.ts';
import {contentSchema, readRequest, skillTool} from './request.ts';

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
const partSchema = z.object({
	text: z.string().optional(),
	thought: z.boolean().optional(),
	functionCall: callSchema.optional(),
});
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
	private requests = 0;
	private contents: LogRecord[string];
	private system: string | undefined;
	private error: LogRecord | undefined;
	private response: LogRecord | undefined;
	/** With the model "auto", the routing request is paid for too. */
	private readonly paid: LogRecord[] = [];

	get hasRequest(): boolean {
		return this.system !== undefined;
	}

	/** A failed routing request counts, since Gemini CLI would go on with a model that was not chosen for the prompt. */
	get hasFailed(): boolean {
		return this.error !== undefined;
	}

	get hasEnded(): boolean {
		return this.hasFailed || this.response !== undefined;
	}

	get sent(): SentParts | undefined {
		const contents = jsonOf(this.contents, z.array(contentSchema));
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
		if (event === 'gemini_cli.api_request' && isShot && ++this.requests === 1) this.contents = record.request_text;
		// This record names no role, and directly follows that of its request.
		if (event === 'gen_ai.client.inference.operation.details' && this.requests > 0)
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
		if (this.requests > 1) return 'Gemini CLI sent a second request by itself';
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
