import {isMap, isScalar, isSeq, LineCounter, parseDocument, type YAMLMap} from 'yaml';
import {z} from 'zod';
import {didYouMean, type Problem} from '../core/problem.ts';
import {decodeText} from '../core/decode.ts';
import type {Parsed} from './disk.ts';

/** A case as written: its skill names are not yet resolved. */
export type WrittenCase = {
	readonly id?: string;
	readonly prompt: string;
	readonly expect: readonly string[];
	readonly any: readonly string[];
	readonly forbid: readonly string[];
	/** None of the project's skills may fire. */
	readonly none: boolean;
	readonly tags: readonly string[];
	readonly line: number;
};

const word = z.string().trim().min(1);
const words = z
	.union([word.transform((name) => [name]), z.array(word)], 'must be a name or a list of names')
	.default([]);
const caseSchema = z.object({
	id: word.optional(),
	prompt: z.string('is missing, or is not text').refine((text) => text.trim() !== '', 'is empty'),
	expect: words,
	any: words,
	forbid: words,
	tags: words,
});
const keys = Object.keys(caseSchema.shape);

function readCase(
	node: YAMLMap,
	value: unknown,
	line: number,
	fail: (message: string) => void,
): WrittenCase | undefined {
	const strange = node.items.map(({key}) => String(key)).filter((key) => !keys.includes(key));
	for (const key of strange) fail(`a case has no key "${key}".${didYouMean(key, keys)}`);
	const {data, error} = caseSchema.safeParse(value);
	if (strange.length > 0) return undefined;
	for (const issue of error?.issues ?? []) fail(`"${String(issue.path[0])}" ${issue.message}.`);
	if (!data) return undefined;
	const none = data.expect.includes('none');
	if (none && data.expect.length + data.any.length > 1) fail('"expect: none" cannot stand beside an expected skill.');
	else if (data.expect.length + data.any.length + data.forbid.length === 0)
		fail('the case expects nothing. Add "expect: <skill>", or "expect: none".');
	else return {...data, expect: none ? [] : data.expect, none, line};
	return undefined;
}

export function parseYamlCases(content: Buffer, file: string): Parsed<readonly WrittenCase[]> {
	const lineCounter = new LineCounter();
	const document = parseDocument(decodeText(content), {lineCounter, schema: 'failsafe', prettyErrors: false});
	const lineOf = (offset = 0): number => lineCounter.linePos(offset).line;
	const problems: Problem[] = document.errors.slice(0, 1).map((error) => ({
		severity: 'error',
		file,
		line: lineOf(error.pos[0]),
		message: `is not valid YAML (${error.message}). Put a prompt that holds ": " in double quotes.`,
	}));
	const {contents} = document;
	if (problems.length > 0 || contents === null) return {value: [], problems};
	if (!isSeq(contents)) {
		return {
			value: [],
			problems: [{severity: 'error', file, line: 1, message: 'must be a list of cases, each starting "- prompt: …".'}],
		};
	}
	const value = contents.items.flatMap((node) => {
		const line = lineOf(node.range[0]);
		const fail = (message: string): void => void problems.push({severity: 'error', file, line, message});
		const prompt = isMap(node) ? node.get('prompt', true) : undefined;
		if (!isMap(node)) fail('a case needs "prompt: …" and "expect: …".');
		else if (isScalar(prompt) && prompt.type === 'PLAIN' && prompt.comment)
			fail('YAML cuts this prompt at " #". Put it in double quotes.');
		else return readCase(node, node.toJS(document), line, fail) ?? [];
		return [];
	});
	return {value, problems};
}
