import type {ServerResponse} from 'node:http';
import {binFolderOf} from '../install.mjs';
import type {Asked, Subject} from '../subject.ts';

type Item = {type: string; role?: string; content?: {text?: string}[]};
type Body = {input: Item[]; tools?: {name?: string}[]};

export const dummyKey = 'dummy-key-that-opens-nothing';

/** The lines of config.toml that define a provider with this URL. */
export function providerAt(url: string): string {
	return `[model_providers.scripted]\nname = "Scripted"\nbase_url = "${url}/v1"\nwire_api = "responses"\nenv_key = "SCRIPTED_KEY"\n`;
}

function textsOf({input}: Body, role: string): string[] {
	return input.filter((item) => item.role === role).flatMap(({content = []}) => content.map(({text = ''}) => text));
}

function listingOf(body: Body): {name: string; description: string; file: string}[] {
	const text = textsOf(body, 'developer').find((part) => part.startsWith('<skills_instructions>')) ?? '';
	const rootOf = (alias: string): string => new RegExp(`\`${alias}\` = \`(.*)\``).exec(text)?.[1] ?? alias;
	return [...text.matchAll(/^- (\S+): (.*?) ?\(file: (\S+)\)$/gm)].map(
		([, name = '', description = '', file = '']) => ({
			name,
			description,
			file: file.replace(/^r\d+/, rootOf),
		}),
	);
}

export function sendEvent(response: ServerResponse, type: string, fields: object): void {
	if (!response.headersSent) response.writeHead(200, {'content-type': 'text/event-stream'});
	response.write(`event: ${type}\ndata: ${JSON.stringify({type, ...fields})}\n\n`);
}

export function messageOf(text: string): object {
	return {type: 'message', id: 'msg_1', role: 'assistant', content: [{type: 'output_text', text}]};
}

/** Sends these items, and ends the reply. */
export function sendItems(response: ServerResponse, items: readonly object[], more: object = {}): void {
	for (const [index, item] of items.entries())
		sendEvent(response, 'response.output_item.done', {item: {call_id: `call_${index}`, ...item}});
	const usage = {input_tokens: 100, output_tokens: 10, total_tokens: 110};
	sendEvent(response, 'response.completed', {response: {id: 'resp_1', usage, ...more}});
	response.end();
}

/** A call of the shell tool, which some models have only inside JavaScript. */
function callOf(cmd: string, {tools = []}: Body): object {
	return tools.some(({name}) => name === 'exec_command')
		? {type: 'function_call', name: 'exec_command', arguments: JSON.stringify({cmd})}
		: {type: 'custom_tool_call', name: 'exec', input: `text(await tools.exec_command({cmd: ${JSON.stringify(cmd)}}));`};
}

function stableOf(raw: string): string {
	const changing = /^(?:id|prompt_cache_key|client_metadata|internal_chat_message_metadata_passthrough)$/;
	const text = JSON.stringify(JSON.parse(raw), (key, value: unknown) => (changing.test(key) ? undefined : value));
	return text.replace(/<current_date>.*?<\/current_date>/, '');
}

export const codex: Subject = {
	name: 'codex',
	binFolder: binFolderOf('codex'),
	configure: (url) => ({
		env: {SCRIPTED_KEY: dummyKey},
		home: {
			'.codex/config.toml': `model_provider = "scripted"\n${providerAt(url)}[features]\nomit_skill_descriptions = false\n`,
		},
	}),
	// Plugins are off, as in a shot: Codex would try to download them at each start.
	headless: {
		args: 'exec --json --ephemeral --skip-git-repo-check --sandbox read-only --disable plugins --disable apps -'.split(
			' ',
		),
	},
	read(path, raw): Asked | undefined {
		if (path !== '/v1/responses' || raw === '') return undefined;
		const body = JSON.parse(raw) as Body;
		const isLater = body.input.some(({type, role}) => role === 'assistant' || type.endsWith('_output'));
		return {
			raw,
			prompt: textsOf(body, 'user').at(-1) ?? '',
			descriptions: Object.fromEntries(listingOf(body).map(({name, description}) => [name, description])),
			stable: stableOf(raw),
			turn: isLater ? 2 : 1,
		};
	},
	send(response, {text, skills = [], explores, command, error, stalls, breaks}, {raw}) {
		if (error) return void response.writeHead(error).end(JSON.stringify({error: {message: `Scripted error ${error}`}}));
		const body = JSON.parse(raw) as Body;
		const fileOf = (name: string): string =>
			listingOf(body).find((entry) => entry.name === name)?.file ?? `.agents/skills/${name}/SKILL.md`;
		const commands = [
			...skills.map((name) => `cat '${fileOf(name)}'`),
			...(explores ? ['ls .agents/skills'] : []),
			...(command ? [command] : []),
		];
		const said = text ?? (commands.length === 0 ? 'OK' : undefined);
		sendEvent(response, 'response.created', {response: {id: 'resp_1'}});
		if (said !== undefined) {
			sendEvent(response, 'response.output_item.added', {item: messageOf('')});
			sendEvent(response, 'response.output_text.delta', {delta: said});
		}
		if (stalls) return;
		if (breaks) return void response.write('\n', () => response.destroy());
		sendItems(response, [
			...(said === undefined ? [] : [messageOf(said)]),
			...commands.map((cmd) => callOf(cmd, body)),
		]);
	},
};
