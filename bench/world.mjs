// A scratch project, an explicit environment, and a scripted loopback model. Nothing here reaches a real model.
import {once} from 'node:events';
import {cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync} from 'node:fs';
import {createServer} from 'node:http';
import {tmpdir} from 'node:os';
import {dirname, join} from 'node:path';
import {text} from 'node:stream/consumers';
import {setTimeout as sleep} from 'node:timers/promises';
import {fileURLToPath} from 'node:url';

export const repository = fileURLToPath(new URL('..', import.meta.url));
export const cli = join(repository, 'dist', 'cli.js');
export const claude = join(
	repository,
	`node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
);
export const top = realpathSync(mkdtempSync(join(tmpdir(), 'skillwatch-bench-')));
process.on('exit', () => rmSync(top, {recursive: true, force: true}));

/**
 * `delayMs` holds each reply back, and `streamMs` is the time from its start to its call. `choose` names the skill to call.
 * Without one, the reply is `answer.parts` parts of text, one every `answer.dripMs`. With `billing`, from billing.mjs, the
 * model has a prompt cache.
 */
export const instantModel = {delayMs: 0, streamMs: 0, billing: undefined, choose: () => 'svelte-runes'};
export const model = {...instantModel, answer: {parts: 1000, dripMs: 0}, requests: 0, outputTokens: 0, onRequest() {}};

async function answer(request, response) {
	const body = await text(request).catch(() => '');
	if (!/^\/v1\/messages(?:\?|$)/.test(request.url) || body === '') return response.writeHead(404).end();
	const skill = model.choose(body);
	model.requests++;
	model.onRequest(body);
	const bill = model.billing?.bill(JSON.parse(body));
	if (model.delayMs > 0) await sleep(model.delayMs);
	bill?.begin();
	const send = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({type, ...fields})}\n\n`);
	const {plain = 100, cacheWrite, cacheRead} = bill?.tokens ?? {};
	const usage = {
		input_tokens: plain,
		cache_creation_input_tokens: cacheWrite,
		cache_read_input_tokens: cacheRead,
		output_tokens: 10,
	};
	response.writeHead(200, {'content-type': 'text/event-stream'});
	send('message_start', {
		message: {id: `msg_${model.requests}`, role: 'assistant', model: JSON.parse(body).model, content: [], usage},
	});
	if (skill && model.streamMs > 0) await sleep(model.streamMs);
	const call = {type: 'tool_use', id: `toolu_${model.requests}`, name: 'Skill', input: {}};
	send('content_block_start', {index: 0, content_block: skill ? call : {type: 'text', text: ''}});
	for (let part = 0; !skill && part < model.answer.parts && !response.destroyed; part++) {
		// Ten tokens.
		send('content_block_delta', {index: 0, delta: {type: 'text_delta', text: `${part} `.padEnd(40, 'word ')}});
		model.outputTokens += 10;
		await sleep(model.answer.dripMs);
	}
	if (skill) {
		send('content_block_delta', {index: 0, delta: {type: 'input_json_delta', partial_json: JSON.stringify({skill})}});
		model.outputTokens += 50;
	}
	send('content_block_stop', {index: 0});
	send('message_delta', {delta: {stop_reason: skill ? 'tool_use' : 'end_turn'}, usage});
	send('message_stop', {});
	return response.end();
}

const server = createServer((request, response) => void answer(request, response));
await once(server.listen(0, '127.0.0.1'), 'listening');

export const env = {
	PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
	HOME: join(top, 'home'),
	LANG: 'C.UTF-8',
	TERM: 'xterm-256color',
	ANTHROPIC_API_KEY: 'dummy-key-that-opens-nothing',
	ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`,
	CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
	SKILLWATCH_TRUST: '1',
};
mkdirSync(env.HOME);

export function write(folder, name, content) {
	mkdirSync(dirname(join(folder, name)), {recursive: true});
	writeFileSync(join(folder, name), content);
}

export const skillFile = (description) => `---\ndescription: ${description}\n---\n\nThe body.\n`;
export const promptOf = (index) => `Question number ${index} about the state of a component`;

/** The example's four skills, more if asked, and generated cases. */
export function makeProject({cases = 22, skills = 4, place = '.claude/skills'} = {}) {
	const folder = mkdtempSync(join(top, 'project-'));
	cpSync(join(repository, 'skills'), join(folder, place), {recursive: true});
	for (let index = 4; index < skills; index++)
		write(folder, `${place}/topic-${index}/SKILL.md`, skillFile(`All about topic ${index}`));
	write(
		folder,
		'cases/all.yaml',
		Array.from({length: cases}, (_, index) => `- prompt: ${promptOf(index)}\n  expect: svelte-runes\n`).join(''),
	);
	return folder;
}
