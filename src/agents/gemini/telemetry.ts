// ACP hides the request, an invented skill's name and why a reply ended. Gemini CLI's telemetry has all three.
import {EventEmitter, once} from 'node:events';
import * as z from 'zod';
import {LoopbackServer, sendJson} from '../loopback-server.ts';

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

function readRecords(body: unknown): LogRecord[] {
	return (exportSchema.safeParse(body).data?.resourceLogs ?? [])
		.flatMap(({scopeLogs}) => scopeLogs.flatMap(({logRecords}) => logRecords))
		.map(({attributes}) =>
			Object.fromEntries(attributes.map(({key, value}) => [key, value.stringValue ?? value.intValue])),
		);
}

/** Receives one process's telemetry on this machine, as OTLP in JSON. Nothing is stored or passed on. */
export class Telemetry {
	readonly variables: Readonly<Record<string, string>>;
	private readonly events = new EventEmitter();
	private hasExported = false;

	private constructor(private readonly server: LoopbackServer) {
		const {url} = server.route(({body, response}) => {
			for (const record of readRecords(body)) {
				this.hasExported = true;
				this.events.emit('record');
				this.events.emit(`session ${record['session.id']}`, record);
			}
			sendJson(response, {});
		});
		this.variables = {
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

	static async start(): Promise<Telemetry> {
		return new Telemetry(await LoopbackServer.start());
	}

	/** Waits for the records of the process's start, so that nothing is spent on a reply that could not be read. */
	async confirm(): Promise<void> {
		if (this.hasExported) return;
		await once(this.events, 'record', {signal: AbortSignal.timeout(exportMs)}).catch(() => {
			throw new Error('it sent no local telemetry, which skillwatch needs in order to see replies');
		});
	}

	/** Returns the function that stops it. */
	follow(sessionId: string, onRecord: (record: LogRecord) => void): () => void {
		this.events.on(`session ${sessionId}`, onRecord);
		return () => this.events.off(`session ${sessionId}`, onRecord);
	}

	close(): void {
		this.server.close();
	}
}
