import type {ServerResponse} from 'node:http';
import {binFolderOf} from '../install.mjs';
import type {Reply, Subject} from '../subject.ts';

type Body = {messages: {role: string; content: string | {text?: string}[] | null}[]};

export const configFile = '.config/opencode/opencode.json';

/** A provider that speaks OpenAI's Chat Completions. */
export function providerAt(url: string, more: object = {}): object {
	const options = {baseURL: `${url}/v1`};
	return {npm: '@ai-sdk/openai-compatible', env: ['SCRIPTED_KEY'], options, models: {model: {}}, ...more};
}

function textOf({content}: Body['messages'][number]): string {
	return typeof content === 'string' ? content : (content ?? []).map(({text}) => text).join('');
}

function callsOf({skills = [], explores, command}: Reply): object[] {
	const calls = [
		...skills.map((name) => ({name: 'skill', input: {name}})),
		...(explores ? [{name: 'read', input: {filePath: 'README.md'}}] : []),
		...(command ? [{name: 'bash', input: {command, description: 'Runs a command'}}] : []),
	];
	return calls.map(({name, input}, index) => ({
		index,
		id: `call_${index}`,
		type: 'function',
		function: {name, arguments: JSON.stringify(input)},
	}));
}

/** `finish` replaces the reason that the reply ends with. */
export function sendChat(response: ServerResponse, reply: Reply, finish?: string): void {
	if (reply.error) {
		response.writeHead(reply.error, {'content-type': 'application/json', 'retry-after': '0'});
		return void response.end(JSON.stringify({error: {message: `Scripted error ${reply.error}`}}));
	}
	const chunk = (choice: object, more: object = {}): string =>
		`data: ${JSON.stringify({id: 'reply', model: 'model', choices: [{index: 0, ...choice}], ...more})}\n\n`;
	const calls = callsOf(reply);
	const content = reply.text ?? (calls.length > 0 ? '' : 'OK');
	response.writeHead(200, {'content-type': 'text/event-stream'});
	response.write(chunk({delta: {role: 'assistant', content}}), () => reply.breaks && response.destroy());
	if (reply.stalls || reply.breaks) return;
	for (const call of calls) response.write(chunk({delta: {tool_calls: [call]}}));
	const usage = {prompt_tokens: 100, completion_tokens: 10, total_tokens: 110};
	response.write(chunk({delta: {}, finish_reason: finish ?? (calls.length > 0 ? 'tool_calls' : 'stop')}, {usage}));
	response.end('data: [DONE]\n\n');
}

export const opencode: Subject = {
	name: 'opencode',
	binFolder: binFolderOf('opencode'),
	configure: (url) => ({
		env: {SCRIPTED_KEY: 'dummy-key-that-opens-nothing'},
		home: {[configFile]: {model: 'scripted/model', provider: {scripted: providerAt(url)}}},
	}),
	headless: {
		args: ['run', '--format', 'json', '--title', 'shot'],
		env: {OPENCODE_PERMISSION: '{"*": "ask"}', OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_AUTOUPDATE: '1'},
	},
	read(path, raw) {
		if (path !== '/v1/chat/completions') return undefined;
		const {messages} = JSON.parse(raw) as Body;
		const textsOf = (role: string): string[] => messages.filter((message) => message.role === role).map(textOf);
		const entries = textsOf('system')
			.join('\n')
			.matchAll(/<name>(.*)<\/name>\s*<description>([^]*?)<\/description>/g);
		return {
			prompt: textsOf('user')[0] ?? '',
			descriptions: Object.fromEntries([...entries].map(([, name = '', description = '']) => [name, description])),
			raw,
			stable: raw,
			turn: textsOf('assistant').length + 1,
		};
	},
	send: (response, reply) => sendChat(response, reply),
};
