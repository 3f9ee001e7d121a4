import type {ChatCompletionMessageParam} from 'openai/resources/chat/completions';
import {longestText, type Step, type Transcript} from '../../core/shot.ts';
import {clip, oneLine, parseJson} from '../../core/text.ts';
import type {Call} from './chat.ts';
import {skillTool, type Served} from './skill-tool.ts';

export type Answered = {readonly call: Call; readonly served: Served};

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
