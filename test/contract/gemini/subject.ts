import type {ServerResponse} from 'node:http';
import {binFolderOf} from '../install.mjs';
import type {Subject} from '../subject.ts';

type Content = {role?: string; parts: {text?: string}[]};
type Body = {contents: Content[]; systemInstruction: Content};

const statusNames = {400: 'INVALID_ARGUMENT', 401: 'UNAUTHENTICATED', 429: 'RESOURCE_EXHAUSTED', 500: 'INTERNAL'};
const usageMetadata = {promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110};

/** With a model of its own, a shot has no routing request. */
export const userSettings = {security: {auth: {selectedType: 'gemini-api-key'}}, model: {name: 'gemini-3.8-flash'}};

export function chunkOf(parts: readonly object[], finishReason?: string): object {
	return {candidates: [{content: {role: 'model', parts}, finishReason}], ...(finishReason && {usageMetadata})};
}

export function sendChunk(response: ServerResponse, chunk: object, onSent?: () => void): void {
	if (!response.headersSent) response.writeHead(200, {'content-type': 'text/event-stream'});
	response.write(`data: ${JSON.stringify(chunk)}\n\n`, onSent);
}

export function callOf(name: string, args: object): object {
	return {functionCall: {name, args}};
}

export const gemini: Subject = {
	name: 'gemini',
	binFolder: binFolderOf('gemini'),
	configure: (url) => ({
		env: {GEMINI_API_KEY: 'dummy-key-that-opens-nothing', GOOGLE_GEMINI_BASE_URL: url},
		home: {'.gemini/settings.json': userSettings},
	}),
	headless: {
		args: ['--output-format', 'stream-json', '--policy', '.gemini/skills.toml'],
		env: {GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: '1'},
		files: {
			'.gemini/settings.json': {model: {maxSessionTurns: 1}, privacy: {usageStatisticsEnabled: false}},
			'.gemini/skills.toml': '[[rule]]\ntoolName = "activate_skill"\ndecision = "allow"\npriority = 100\n',
		},
	},
	read(path, raw) {
		if (!path.includes(':streamGenerateContent')) return undefined;
		const {contents, systemInstruction} = JSON.parse(raw) as Body;
		const system = systemInstruction.parts.map(({text}) => text).join('');
		const entries = [...system.matchAll(/<name>(.*?)<\/name>\s*<description>(.*?)<\/description>/gs)];
		return {
			raw,
			prompt: contents[0]?.parts.at(-1)?.text ?? '',
			descriptions: Object.fromEntries(entries.map(([, name = '', description = '']) => [name, description])),
			// Unsandboxed processes have numbered folders.
			stable: raw.replaceAll(/\b[\da-f]{8}-\d+\//g, 'folder/'),
			turn: contents.filter(({role}) => role === 'model').length + 1,
		};
	},
	send(response, {text, skills = [], explores, command, error, stalls, breaks}) {
		if (error) {
			const body = {error: {code: error, message: `Scripted error ${error}`, status: statusNames[error]}};
			return void response.writeHead(error, {'content-type': 'application/json'}).end(JSON.stringify(body));
		}
		const calls = [
			...skills.map((name) => callOf('activate_skill', {name})),
			...(explores ? [callOf('list_directory', {dir_path: '.'})] : []),
			...(command ? [callOf('run_shell_command', {command})] : []),
		];
		if (stalls || breaks) return sendChunk(response, chunkOf([{text}]), () => breaks && response.destroy());
		if (text !== undefined || calls.length === 0) sendChunk(response, chunkOf([{text: text ?? 'OK'}]));
		for (const call of calls) sendChunk(response, chunkOf([call]));
		sendChunk(response, chunkOf([{text: ''}], 'STOP'));
		response.end();
	},
};
