import {posix} from 'node:path';
import type {ChatCompletionMessageParam, ChatCompletionTool} from 'openai/resources/chat/completions';
import * as z from 'zod';
import type {Listing} from '../../core/listing.ts';
import {indexNames} from '../../core/names.ts';
import type {RunConfig} from '../../core/runner.ts';
import {longestText, type Step, type Transcript} from '../../core/shot.ts';
import {writtenText, type Skill} from '../../core/snapshot.ts';
import type {StagedFile, Staging} from '../../core/staging.ts';
import {clip, oneLine, parseJson} from '../../core/text.ts';
import {isListed} from '../../project/skills/skill-file.ts';
import type {Call} from './chat.ts';

const skillTool = 'load_skill';

/** What a call came to. `result` is what the model is told. */
type Served = {readonly result: string} & (
	| {readonly kind: 'skill'; readonly name: string}
	| {readonly kind: 'file'; readonly path: string}
	| {readonly kind: 'refused'; readonly asked: string}
);

const inputSchema = z.object({skill: z.string(), file: z.string().nullish()});

function offered({skills}: Staging): Skill[] {
	return skills.filter((skill) => isListed(skill));
}

// A path is only ever a key of this map, so none can lead to the disk. A link stands for a large or private file.
function referencesOf({kind, staged}: Skill, {files}: Staging): Map<string, StagedFile> {
	const folder = `${posix.dirname(staged)}/`;
	const inside = files.filter(
		({path, link}) => kind === 'skill' && path.startsWith(folder) && path !== staged && !link,
	);
	return new Map(inside.map((file) => [file.path.slice(folder.length), file]));
}

function refused(asked: string, why: string): Served {
	return {kind: 'refused', asked, result: `Error: ${why}.`};
}

/** Answers one tool call from the staged skills, whatever the model wrote. */
export function serve(staging: Staging, tool: string, input: string): Served {
	const skills = offered(staging);
	if (tool !== skillTool || skills.length === 0) return refused(`${tool}(…)`, `there is no tool "${tool}"`);
	const asked = inputSchema.safeParse(parseJson(input)).data;
	if (!asked) return refused(`${tool}(${input})`, 'the arguments must be JSON such as {"skill": "name"}');

	const [name, ...others] = indexNames(skills)(asked.skill.trim().replace(/^\//, ''));
	const skill = others.length === 0 ? skills.find((one) => one.name === name) : undefined;
	if (!skill) return refused(asked.skill, `there is no skill "${asked.skill}"`);

	const references = referencesOf(skill, staging);
	const names = [...references.keys()].slice(0, 50).join(', ');
	const wanted = posix.normalize(asked.file?.trim() || 'SKILL.md');
	if (wanted === 'SKILL.md') {
		const text = staging.files.find(({path}) => path === skill.staged)?.read();
		const more = names && `\n\nThis skill's other files, which ${skillTool} returns as "file": ${names}`;
		return {kind: 'skill', name: skill.name, result: `${text?.toString() ?? ''}${more}`};
	}
	const file = references.get(wanted);
	const content = file?.read();
	if (file && content && !content.includes(0)) return {kind: 'file', path: file.path, result: content.toString()};
	const why = `the skill has no text file "${asked.file}". Its files: ${names || 'none'}`;
	return refused(`${skill.name}/${asked.file}`, why);
}

/** All that the model is sent before the prompt. */
type Opening = {readonly system: string; readonly tools?: ChatCompletionTool[]; readonly listing: Listing};

// The names are no enum: a server that enforces one would hide the names that a model invents.
const tool: ChatCompletionTool = {
	type: 'function',
	function: {
		name: skillTool,
		description: "Returns a skill's instructions, or one of its other files.",
		parameters: {
			type: 'object',
			properties: {
				skill: {type: 'string', description: 'The name of a listed skill.'},
				file: {type: 'string', description: 'A file that the instructions name. Leave out to get the instructions.'},
			},
			required: ['skill'],
		},
	},
};

export function openingOf({staging, task}: RunConfig): Opening {
	const listing = offered(staging).map((skill) => ({name: skill.name, aliases: [], description: writtenText(skill)}));
	const offer =
		listing.length > 0 &&
		[
			`When one of these skills fits the request, call ${skillTool} with its name before you answer, and follow its instructions. When none fits, answer directly.`,
			...listing.map(({name, description}) => `- ${name}: ${description}`),
		].join('\n');
	const system = ['You are a helpful assistant.', offer, task?.kind === 'answer' && task.appendSystemPrompt]
		.filter(Boolean)
		.join('\n\n');
	return {system, listing, tools: offer ? [tool] : undefined};
}

type Answered = {readonly call: Call; readonly served: Served};

// What is left of a call that the server could not read out of the model's text.
const strayCall = new RegExp(String.raw`<tool_call>|\[TOOL_CALLS\]|"name"\s*:\s*"${skillTool}"|${skillTool}\(`);

// Under Claude Code's names, for the graders. A refused call gets a name that no grader asks for.
function asRecorded({call, served}: Answered): {name: string; input: object} {
	if (served.kind === 'skill') return {name: 'Skill', input: {skill: served.name}};
	if (served.kind === 'file') return {name: 'Read', input: {file_path: served.path}};
	return {name: 'Refused', input: {tool: call.name, arguments: call.input}};
}

/** One shot's messages: as the server is sent them, as steps, and as a transcript. */
export class Conversation {
	readonly messages: ChatCompletionMessageParam[];
	steps: readonly Step[] = [];
	private settled: readonly Step[] = [];
	private lastMessage = '';
	private readonly calls: Transcript['calls'] = [];
	private readonly lines: object[] = [];

	constructor(system: string, prompt: string) {
		this.messages = [
			{role: 'system', content: system},
			{role: 'user', content: prompt},
		];
	}

	/** Shows the text of the message that is still arriving. */
	draft(text: string, atMs: number): void {
		const since = this.steps[this.settled.length]?.atMs ?? atMs;
		if (text.trim()) this.steps = [...this.settled, {kind: 'text', atMs: since, text: clip(text, longestText)}];
	}

	/** Ends the message, with its calls and their results. */
	settle(text: string, answers: readonly Answered[], atMs: number): void {
		const stray = answers.length === 0 && strayCall.test(text) ? [this.refusal('a call written as text', atMs)] : [];
		this.steps = this.settled = [...this.steps, ...answers.map((answer) => this.stepOf(answer, atMs)), ...stray];
		this.lastMessage = text;

		const uses = answers.map((answer) => ({type: 'tool_use', id: answer.call.id, ...asRecorded(answer)}));
		const results = answers.map(({call, served}) => ({
			type: 'tool_result',
			tool_use_id: call.id,
			content: served.result,
		}));
		this.calls.push(...uses.map(({name, input}) => ({name, input: JSON.stringify(input)})));
		this.lines.push({type: 'assistant', message: {content: [...(text ? [{type: 'text', text}] : []), ...uses]}});
		if (answers.length === 0) return;
		this.lines.push({type: 'user', message: {content: results}});
		this.messages.push(
			{
				role: 'assistant',
				content: text,
				// A server rejects a history that holds arguments which it cannot parse.
				tool_calls: answers.map(({call: {id, name, input}}) => ({
					id,
					type: 'function',
					function: {name, arguments: input.trim().startsWith('{') && parseJson(input) ? input : '{}'},
				})),
			},
			...answers.map(({call, served}) => ({role: 'tool' as const, tool_call_id: call.id, content: served.result})),
		);
	}

	get transcript(): Transcript {
		const trace = this.lines.map((line) => JSON.stringify(line)).join('\n');
		return {lastMessage: this.lastMessage, calls: this.calls, trace, files: {}, created: []};
	}

	private stepOf({served}: Answered, atMs: number): Step {
		if (served.kind === 'refused') return this.refusal(served.asked, atMs);
		return served.kind === 'skill'
			? {kind: 'skill', atMs, name: served.name}
			: {kind: 'tool', atMs, name: 'Read', input: JSON.stringify({file_path: served.path})};
	}

	// As a call of an unknown skill. As another tool's, it would pass a case that expects no skill.
	private refusal(asked: string, atMs: number): Step {
		return {kind: 'skill', atMs, name: clip(oneLine(asked), 80), rejected: 'unknown'};
	}
}
