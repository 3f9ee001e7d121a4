// What the contract needs to know of an agent. Each scripted model shares no code with the product.
import {once} from 'node:events';
import {createServer, type ServerResponse} from 'node:http';
import type {AddressInfo} from 'node:net';
import {delimiter, join} from 'node:path';
import {text} from 'node:stream/consumers';
import {onTestFinished} from 'vitest';
import {startCli, type CliOptions, type Finished, type Running} from '../support/cli.ts';
import {makeScratch, writeFiles, type Files, type Scratch} from '../support/scratch.ts';
import type {ScriptedModel} from '../support/scripted-model.ts';
import {startInTerminal, type Terminal} from '../support/terminal.ts';

export type Asked = {
	readonly prompt: string;
	/** By listed name. It is empty for a skill that is listed without one. */
	readonly descriptions: Readonly<Record<string, string>>;
	/** The whole request, as text. */
	readonly raw: string;
	/** The request without what must differ between two equal ones, such as ids. */
	readonly stable: string;
	/** Counts the turns of one conversation, from 1. */
	readonly turn: number;
};

export type Reply = {
	/** Comes before any call. A reply with neither says "OK". */
	readonly text?: string;
	/** Each is loaded in the agent's own way, whether or not there is such a skill. */
	readonly skills?: readonly string[];
	/** Calls a tool that looks at the project, and loads no skill. */
	readonly explores?: boolean;
	/** Calls the shell tool with this, after the skills. */
	readonly command?: string;
	readonly error?: 400 | 401 | 429 | 500;
	/** Goes silent for good, after the text has begun. */
	readonly stalls?: boolean;
	/** Drops the connection, after the text has begun. */
	readonly breaks?: boolean;
	/** Nothing is sent until this settles. */
	readonly hold?: Promise<unknown>;
};

export type Subject = {
	readonly name: 'claude' | 'codex' | 'gemini' | 'opencode';
	/** A folder for PATH, unless the program is the packaged one. */
	readonly binFolder?: string;
	/** A user's setup in which the agent sends descriptions, to this URL, with a dummy key. */
	configure(url: string): {readonly env: Record<string, string>; readonly home: Files};
	/** For the benchmark: the arguments, further variables and project files with which one new process takes one shot, with the prompt on standard input. */
	readonly headless?: {readonly args: readonly string[]; readonly env?: Record<string, string>; readonly files?: Files};
	/** Undefined for a request that is no model call, which gets a 404. */
	read(path: string, raw: string): Asked | undefined;
	/** A whole reply reports 100 input tokens and 10 of output. */
	send(response: ServerResponse, reply: Reply, asked: Asked): void | Promise<void>;
};

export type Script = (asked: Asked) => Reply;

export type World = {
	readonly scratch: Scratch;
	/** The first agent's server, which is also the proxy. */
	readonly model: ScriptedModel;
	readonly requests: Asked[];
	/** The hosts that a process tried to reach through the proxy. None is let through. */
	readonly escapes: string[];
	readonly start: (args: readonly string[], options?: CliOptions) => Running;
	readonly run: (args: readonly string[], options?: CliOptions) => Promise<Finished>;
	readonly watch: (args: readonly string[]) => Terminal;
};

/** A SKILL.md with a name, which some agents need. */
export function skillFile(name: string, description: string, more = ''): Files {
	return {
		[`.claude/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: ${description}\n${more}---\n\nThe body.\n`,
	};
}

/** A project, a home and a scripted model for each of these agents. Commands use the first. */
export async function openWorld(subjects: Subject | readonly Subject[], files: Files, script: Script): Promise<World> {
	const all = [subjects].flat();
	const scratch = makeScratch(files);
	const [requests, escapes]: [Asked[], string[]] = [[], []];
	const servers = await Promise.all(
		all.map(async (subject) => {
			const server = createServer((request, response) => {
				const answer = async (raw: string): Promise<void> => {
					const asked = subject.read(request.url ?? '', raw);
					if (!asked) return void response.writeHead(404).end();
					requests.push(asked);
					const reply = script(asked);
					await reply.hold;
					return subject.send(response, reply, asked);
				};
				void text(request).then(answer, () => response.destroy());
			});
			server.on('connect', (request, socket) => {
				escapes.push(request.url ?? '');
				socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
			});
			await once(server.listen(0, '127.0.0.1'), 'listening');
			onTestFinished(() => server.close().closeAllConnections());
			return {server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`};
		}),
	);
	const setups = all.map((subject, index) => subject.configure(servers[index]?.url ?? ''));
	for (const {home} of setups) writeFiles(scratch.home, home);
	const PATH = [...all.flatMap(({binFolder}) => binFolder ?? []), join(scratch.top, 'bin')].join(delimiter);
	const own = Object.assign(
		{ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined},
		...setups.map(({env}) => env),
	) as object;
	const [first] = servers;
	if (!first) throw new Error('A world needs an agent.');
	const model: ScriptedModel = {...first, requests: [], escapes, open: 0, peak: 0};
	const withAgent = (args: readonly string[]): string[] => [...args, '--agent', all[0]?.name ?? ''];
	const optionsWith = (options: CliOptions = {}): CliOptions => ({
		...options,
		env: {
			...own,
			PATH: options.unsandboxed ? [join(scratch.top, 'shadow'), PATH].join(delimiter) : PATH,
			...options.env,
		},
	});
	const start: World['start'] = (args, options) => startCli(scratch, model, withAgent(args), optionsWith(options));
	return {
		scratch,
		model,
		requests,
		escapes,
		start,
		run: (args, options) => start(args, options).finished,
		watch: (args) => startInTerminal(scratch, model, withAgent(args), optionsWith()),
	};
}
