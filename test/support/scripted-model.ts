// A Messages API for the real `claude` to talk to. It shares no code with the product, so it cannot share a mistake.
import {once} from 'node:events';
import {createServer, type IncomingHttpHeaders, type Server} from 'node:http';
import type {AddressInfo} from 'node:net';
import {text} from 'node:stream/consumers';
import {onTestFinished} from 'vitest';
import {sendReply, type Reply} from './scripted-reply.ts';

type Content = string | {type: string; text?: string}[];

export type Body = {
	model: string;
	stream?: boolean;
	metadata?: object;
	output_config?: {effort?: string};
	system?: Content;
	tools?: {name: string}[];
	messages: {role: string; content: Content}[];
};

export type Asked = {
	/** The first prompt of the conversation, and the latest. */
	readonly prompt: string;
	readonly lastPrompt: string;
	/** The lines of the skill listing, such as "- pdf: Fill in forms". */
	readonly listing: string;
	/** All the text of the messages, hook output included. */
	readonly text: string;
	readonly body: Body;
	readonly headers: IncomingHttpHeaders;
	/** Counts all requests, from 0. */
	readonly index: number;
	/** Counts the turns of one conversation, from 1. */
	readonly turn: number;
};

export type Script = (asked: Asked) => Reply | Promise<Reply>;

export type ScriptedModel = {
	readonly url: string;
	readonly server: Server;
	readonly requests: Asked[];
	/** The hosts that a process tried to reach with this server as its proxy. None is let through. */
	readonly escapes: string[];
	/** The requests that are open now, and the most that ever were at once. */
	open: number;
	peak: number;
};

function textsOf(content: Content = []): string[] {
	return typeof content === 'string' ? [content] : content.flatMap((block) => block.text ?? []);
}

export function readBody(body: Body): Pick<Asked, 'prompt' | 'lastPrompt' | 'listing' | 'text' | 'turn'> {
	const promptIn = (message?: Body['messages'][number]) =>
		textsOf(message?.content).findLast((part) => !part.startsWith('<system-reminder>')) ?? '';
	const all = body.messages.flatMap(({content}) => textsOf(content)).join('\n\n');
	return {
		prompt: promptIn(body.messages.find(({role}) => role === 'user')),
		lastPrompt: promptIn(body.messages.findLast(({role}) => role === 'user')),
		listing: /with the Skill tool:\n\n(.*?)(?:\n\n|\n<\/system-reminder>|$)/s.exec(all)?.[1] ?? '',
		text: all,
		turn: body.messages.filter(({role}) => role === 'assistant').length + 1,
	};
}

/** Listens on the loopback interface until the test ends. */
export async function startModel(script: Script = () => ({})): Promise<ScriptedModel> {
	const server = createServer();
	await once(server.listen(0, '127.0.0.1'), 'listening');
	onTestFinished(() => server.close().closeAllConnections());
	const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
	const model: ScriptedModel = {url, server, requests: [], escapes: [], open: 0, peak: 0};

	server.on('connect', (request, socket) => {
		model.escapes.push(request.url ?? '');
		socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
	});
	server.on('request', (request, response) => {
		if (!/^\/v1\/messages(?:\?|$)/.test(request.url ?? '')) {
			response.writeHead(404).end();
			return;
		}
		model.peak = Math.max(model.peak, ++model.open);
		response.on('close', () => model.open--);
		// A client that goes away is no fault, but a script that throws should fail the run.
		void text(request).then(
			async (raw) => {
				const body = JSON.parse(raw) as Body;
				const asked = {...readBody(body), body, headers: request.headers, index: model.requests.length};
				model.requests.push(asked);
				await sendReply(response, await script(asked), body);
			},
			() => response.destroy(),
		);
	});
	return model;
}

/** A promise to hold replies on, and the function that lets them go. */
export function makeGate(): {hold: Promise<void>; release: () => void} {
	let release = (): void => {};
	const hold = new Promise<void>((resolve) => (release = resolve));
	return {hold, release};
}

/** The process that sent a request. */
export function sessionOf({headers}: Asked): unknown {
	return headers['x-claude-code-session-id'];
}
