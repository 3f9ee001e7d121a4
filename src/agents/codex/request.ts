import * as z from 'zod';
import {hashOf} from '../../core/hash.ts';
import {quoteForShell} from '../../core/text.ts';
import type {Decide, ListedSkill, LoopbackAnswer, SentParts} from '../driver/driver.ts';
import type {Answer} from '../shared/loopback-server.ts';

// The `<skills_instructions>` block: a table of roots, and a line for each skill.
export type Catalog = {
	readonly skills: readonly Required<ListedSkill>[];
	/** Folders by their alias, such as "r1". */
	readonly roots: ReadonlyMap<string, string>;
};

export function expandAlias(path: string, roots: Catalog['roots']): string {
	return path.replace(/^r\d+(?=\/|$)/, (alias) => roots.get(alias) ?? alias);
}

function readEntry(line: string, roots: Catalog['roots']): Required<ListedSkill> | undefined {
	// With the feature compress_skill_paths, a skill whose folder has its name shows only the root.
	const [, short, root, rest] = /^- (\S+) \[(r\d+)\](?:: ?(.*))?$/s.exec(line) ?? [];
	if (short !== undefined)
		return {name: short, description: rest || null, file: expandAlias(`${root}/${short}/SKILL.md`, roots)};
	const [, name, description, path] = /^- (.+?): (?:(.*) )?\(file: (.+)\)$/s.exec(line) ?? [];
	if (name === undefined || path === undefined) return undefined;
	return {name, description: description || null, file: expandAlias(path, roots)};
}

export function readCatalog(text: string): Catalog {
	const [head = '', body = ''] = text.split(/^### Available skills\n/m);
	const roots = new Map(
		[...head.matchAll(/^- `(r\d+)` = `(.+)`$/gm)].map(([, alias = '', path = '']) => [alias, path]),
	);
	const lines = (body.split('\n#')[0] ?? '').split('\n');
	return {roots, skills: lines.flatMap((line) => readEntry(line, roots) ?? [])};
}

// The items of the Responses API. A request's input and Codex's raw events have the same ones.
export const itemSchema = z.object({
	type: z.string(),
	role: z.string().optional(),
	content: z.array(z.object({text: z.string().default('')})).nullish(),
	tools: z.array(z.unknown()).optional(),
	name: z.string().optional(),
	input: z.string().optional(),
	arguments: z.unknown().optional(),
	action: z.unknown().optional(),
});

export type Item = z.infer<typeof itemSchema>;

export type Input = {
	readonly prompt: string;
	readonly catalog: Catalog;
	/** The texts before the prompt, without the listing and the date. */
	readonly context: readonly string[];
	readonly tools: readonly unknown[];
	readonly sent: SentParts;
};

export function textOf({content}: Item): string {
	return (content ?? []).map(({text}) => text).join('');
}

function withoutDate({text}: {readonly text: string}): string {
	return text.replaceAll(/<(current_(?:date|time))>.*?<\/\1>/g, '');
}

export function readInput(items: readonly Item[]): Input {
	const at = items.findLastIndex(({role}) => role === 'user');
	const parts = items
		.slice(0, Math.max(at, 0))
		.flatMap(({role, content}) => (content ?? []).map(({text}) => ({role, text})));
	const listing = parts.find(({role, text}) => role === 'developer' && text.startsWith('<skills_instructions>'));
	const catalog = readCatalog(listing?.text ?? '');
	const others = parts.filter((part) => part !== listing);
	const context = others.map(withoutDate);
	const tools = items.flatMap((item) => item.tools ?? []);
	// Left out are the base instructions, which have no tag and for some models no raw event, and the environment, whose
	// path differs between unsandboxed processes.
	const instructions = others
		.filter(({role, text}) => (role === 'user' ? !text.startsWith('<environment_context>') : text.startsWith('<')))
		.map(withoutDate);
	// The tools are no trait: a ChatGPT login adds some, and a probe has no login.
	const traits = {'set of instructions': hashOf(instructions)};
	const prompt = items[at];
	return {prompt: prompt ? textOf(prompt) : '', catalog, context, tools, sent: {listing: catalog.skills, traits}};
}

// The Responses API, as far as probes and the offline model need it.

const bodySchema = z.looseObject({
	model: z.string(),
	input: z.array(itemSchema),
	tools: z.array(z.unknown()).default([]),
});
const toolSchema = z.object({name: z.string(), tools: z.array(z.unknown()).default([])});

function hasTool(tools: readonly unknown[], name: string): boolean {
	return tools.some((given) => {
		const tool = toolSchema.safeParse(given).data;
		return tool !== undefined && (tool.name === name || hasTool(tool.tools, name));
	});
}

// Some models have no shell tool of their own, and call it from JavaScript.
function outputOf({skills, text}: LoopbackAnswer, usesScripts: boolean): object[] {
	if (skills.length === 0) return [{type: 'message', role: 'assistant', content: [{type: 'output_text', text}]}];
	return skills.map(({file = ''}, index) => {
		const command = JSON.stringify({cmd: `cat ${quoteForShell(file)}`});
		const call = usesScripts
			? {type: 'custom_tool_call', name: 'exec', input: `text(await tools.exec_command(${command}));`}
			: {type: 'function_call', name: 'exec_command', arguments: command};
		return {...call, call_id: `call_${index}`};
	});
}

export function serve(path: string, body: unknown, decide: Decide): Answer | undefined {
	const request = path === '/responses' ? bodySchema.safeParse(body).data : undefined;
	if (!request) return undefined;
	const {prompt, context, tools, sent} = readInput(request.input);
	const rest = {...request, input: [context, tools], prompt_cache_key: undefined, client_metadata: undefined};
	const answer = decide({...sent, prompt, model: request.model, rest});
	const items = outputOf(answer, hasTool([...tools, ...request.tools], 'exec'));
	const response = {id: 'loopback'};
	const output = items.map((item) => ({type: 'response.output_item.done', item}));
	return {events: [{type: 'response.created', response}, ...output, {type: 'response.completed', response}]};
}
