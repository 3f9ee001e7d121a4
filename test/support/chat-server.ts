// An OpenAI-compatible server. It shares no code with the product, so it cannot share a mistake.
import {once} from 'node:events';
import {createServer, type IncomingHttpHeaders} from 'node:http';
import type {AddressInfo} from 'node:net';
import {json} from 'node:stream/consumers';
import {setTimeout as sleep} from 'node:timers/promises';
import {onTestFinished} from 'vitest';

type Body = {model: string; max_tokens?: number; tools?: object[]; messages: {role: string; content: string}[]};

export type Chat = {prompt: string; turn: number; body: Body; headers: IncomingHttpHeaders; path: string | undefined};

export type ChatReply = {
	text?: string;
	/** More text, a piece every 20 ms. */
	drip?: string[];
	retryAfter?: number;
	/** A tool's name and its arguments, as the model wrote them. */
	calls?: [string, string][];
	/** `never` repeats the text until the client leaves, and `dropped` ends the stream with no reason. */
	finish?: 'length' | 'content_filter' | 'never' | 'dropped';
	error?: [status: number, message: string];
};

export type ChatServer = {url: string; requests: Chat[]; close: () => void};

export function load(skill: string, file?: string): [string, string] {
	return ['load_skill', JSON.stringify({skill, file})];
}

export async function startChatServer(script: (chat: Chat) => ChatReply): Promise<ChatServer> {
	const requests: Chat[] = [];
	const server = createServer((request, response) => {
		void json(request).then(async (parsed) => {
			const body = parsed as Body;
			const turn = body.messages.filter(({role}) => role === 'assistant').length + 1;
			const chat = {prompt: body.messages[1]?.content ?? '', turn, body, headers: request.headers, path: request.url};
			requests.push(chat);
			const {text, drip = [], calls = [], finish, error, retryAfter = 0} = script(chat);
			if (error) {
				response.writeHead(error[0], {'content-type': 'application/json', 'retry-after': retryAfter});
				response.end(JSON.stringify({error: {message: error[1]}}));
				return;
			}
			response.writeHead(200, {'content-type': 'text/event-stream'});
			const send = (delta: object, reason?: string): boolean =>
				response.write(`data: ${JSON.stringify({model: body.model, choices: [{delta, finish_reason: reason}]})}\n\n`);
			send({role: 'assistant', content: text});
			for (const content of drip) await sleep(20, send({content}));
			for (const [index, [name, input]] of calls.entries()) {
				send({tool_calls: [{index, id: `call-${index}`, function: {name, arguments: input.slice(0, 5)}}]});
				send({tool_calls: [{index, function: {arguments: input.slice(5)}}]});
			}
			if (finish === 'never') {
				const timer = setInterval(() => text && send({content: text}), 10);
				response.on('close', () => clearInterval(timer));
				return;
			}
			if (finish !== 'dropped') send({}, finish ?? (calls.length > 0 ? 'tool_calls' : 'stop'));
			response.end('data: [DONE]\n\n');
		});
	});
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const close = (): void => server.close().closeAllConnections();
	onTestFinished(close);
	return {url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests, close};
}
