import {randomUUID} from 'node:crypto';
import {join} from 'node:path';
import {createInterface} from 'node:readline';
import {execa} from 'execa';
import {packagedClaude} from './claude.ts';
import {environmentFor} from './environment.ts';
import {readFiles, type Scratch} from './scratch.ts';
import type {Body, ScriptedModel} from './scripted-model.ts';

/** Has a conversation with the real `claude` in the scratch project, and returns its session file's path. */
export async function converse(
	scratch: Scratch,
	model: ScriptedModel,
	prompts: readonly string[],
	{flags = [] as string[], claude = packagedClaude} = {},
): Promise<string> {
	const id = randomUUID();
	const args = '-p --input-format stream-json --output-format stream-json --verbose --permission-mode dontAsk';
	const child = execa(claude, [...args.split(' '), '--setting-sources', 'project', '--session-id', id, ...flags], {
		cwd: scratch.project,
		env: environmentFor(scratch, model),
		extendEnv: false,
		buffer: false,
	});
	const left = [...prompts];
	const sendNext = () => {
		const content = left.shift();
		if (content === undefined) child.stdin.end();
		else child.stdin.write(`${JSON.stringify({type: 'user', message: {role: 'user', content}})}\n`);
	};
	sendNext();
	for await (const line of createInterface({input: child.stdout})) if (JSON.parse(line).type === 'result') sendNext();
	await child;
	const name = Object.keys(readFiles(scratch.home)).find((path) => path.endsWith(`${id}.jsonl`));
	return join(scratch.home, name ?? 'no session file');
}

/** What the model reads of a request, with the working folder's name taken out. */
export function comparable({system, tools, messages, model}: Body): unknown {
	const instructions = Array.isArray(system) ? system.filter(({text}) => !text?.startsWith('x-anthropic')) : system;
	const text = JSON.stringify({model, instructions, tools, messages}).replaceAll(
		/`[^`]*\/projects\//g,
		'`<config>/projects/',
	);
	const folder = /Primary working directory: (.*?)\\n/.exec(text)?.[1] ?? '\0';
	return JSON.parse(text.replaceAll(folder, '<folder>').replaceAll(folder.replaceAll(/[^a-z\d]/gi, '-'), '<folder>'));
}

export const chat = (...texts: string[]) => texts.map((text, index) => (index % 2 ? {assistant: text} : {user: text}));

/** The text of a session file, from records that are linked in order. A bare text is a prompt. */
export function sessionText(...records: (string | Record<string, unknown>)[]): string {
	const lines = records.map((record, index) => ({
		uuid: `u${index}`,
		parentUuid: index === 0 ? null : `u${index - 1}`,
		sessionId: 'session',
		...(typeof record === 'string' ? said(record) : record),
	}));
	return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

export const said = (content: unknown, more = {}) => ({type: 'user', message: {role: 'user', content}, ...more});
export const replied = (...blocks: (string | object)[]) => ({
	type: 'assistant',
	message: {role: 'assistant', content: blocks.map((text) => (typeof text === 'string' ? {type: 'text', text} : text))},
});
export const toolUse = (id: string, name: string, input: object) => ({type: 'tool_use', id, name, input});
export const toolResult = (id: string, content: string, more = {}) =>
	said([{type: 'tool_result', tool_use_id: id, content, ...more}]);

/** A session in which the model has loaded a skill. */
export const loadingSession = (skill: string) =>
	sessionText(
		'Help me with this',
		replied(toolUse('toolu_1', 'Skill', {skill})),
		toolResult('toolu_1', `Launching skill: ${skill}`),
		said(`Base directory for this skill: /old/${skill}\n\nBody`, {isMeta: true, sourceToolUseID: 'toolu_1'}),
		replied('Done'),
	);
