// Session files in the form that Claude Code writes, for tests that need no process.
import {join} from 'node:path';
import {writeFiles, type Scratch} from './scratch.ts';

export type Fields = Record<string, unknown>;

export function typed(content: unknown, more: Fields = {}): Fields {
	return {type: 'user', message: {role: 'user', content}, ...more};
}

export function reply(content: string | Fields, id?: string): Fields {
	const block = typeof content === 'string' ? {type: 'text', text: content} : content;
	return {type: 'assistant', message: {id, role: 'assistant', content: [block], usage: {input_tokens: 9}}};
}

export function toolCall(id: string, name: string, input: Fields, result: unknown, more: Fields = {}): Fields[] {
	return [
		reply({type: 'tool_use', id, name, input}, `reply-${id}`),
		typed([{type: 'tool_result', tool_use_id: id, content: result}], more),
	];
}

/** A prompt on which the model calls a skill, and then answers. */
export function skillTurn(prompt: string, skill: string): Fields[] {
	const toolUseResult = {success: true, commandName: skill};
	return [
		typed(prompt),
		...toolCall(`call-${prompt.length}`, 'Skill', {skill}, 'Launching', {toolUseResult}),
		reply('Done.'),
	];
}

/** Each record follows the one before, unless it names a parent. Their ids are `<name>-0` and so on. Returns the path. */
export function writeSession({home, project}: Scratch, name: string, records: readonly Fields[]): string {
	const lines = records.map((record, place) => ({
		parentUuid: place === 0 ? null : `${name}-${place - 1}`,
		isSidechain: false,
		...record,
		uuid: `${name}-${place}`,
		timestamp: new Date(Date.UTC(2026, 0, 5, 0, 0, place)).toISOString(),
		cwd: project,
		sessionId: name,
	}));
	const file = `.claude/projects/any/${name}.jsonl`;
	writeFiles(home, {[file]: lines.map((line) => `${JSON.stringify(line)}\n`).join('')});
	return join(home, file);
}
