import * as z from 'zod';
import {clip, withSlashes} from '../../core/text.ts';
import {readYamlMap, type YamlEntry} from '../../project/yaml/read-map.ts';
import {YamlError} from '../../project/yaml/yaml-error.ts';
import type {ListingFault} from '../driver/driver.ts';

export const loadedSkillsSchema = z.array(
	z.object({name: z.string(), description: z.string().nullish(), location: z.string()}),
);

/** What OpenCode has said: the skills that it has read, and its errors. */
export type Evidence = {readonly loaded: z.infer<typeof loadedSkillsSchema>; readonly reported: readonly string[]};

// OpenCode reads an unquoted value with a colon as text, whatever else is in it.
function quoteColons(block: string): string {
	return block.replaceAll(/^(\w+)[ \t]*:[ \t]*([^\s"'].*)$/gm, (line, key: string, value: string) =>
		value.includes(':') ? `${key}: ${JSON.stringify(value)}` : line,
	);
}

function invalidYaml(detail: string): string {
	return `its frontmatter is not valid YAML (${clip(detail, 160)}): put that value in quotes`;
}

// OpenCode reports invalid YAML only if it has tried to repair it.
function faultInText(text: string, {loaded}: Evidence): string | undefined {
	const block = /^\uFEFF?---[ \t]*\n([^]*?)^---/my.exec(text.replaceAll('\r\n', '\n'))?.[1];
	if (block === undefined)
		return 'it does not start with frontmatter: put "---" on the first line, and after the last field';
	let entries: readonly YamlEntry[];
	try {
		entries = readYamlMap(quoteColons(block)) ?? [];
	} catch (error) {
		if (!(error instanceof YamlError)) throw error;
		return invalidYaml(`line ${error.line + 1}`);
	}
	const repeated = entries.find(({key}, index) => entries.findIndex((other) => other.key === key) < index);
	if (repeated) return `its frontmatter has "${repeated.key}" twice: remove one`;
	const {name, description = ''} = Object.fromEntries(entries.map(({key, value}) => [key, value]));
	if (name === undefined || name === null) return 'it has no name: add one to the frontmatter';
	if (typeof name !== 'string') return 'its name is not text in YAML: put it in quotes';
	if (typeof description !== 'string') return 'its description is not text in YAML: write one, in quotes';
	return loaded.some((other) => other.name === name) ? `another skill is also named "${name}": rename one` : undefined;
}

export function explainSkill(
	{file, text}: {readonly file: string; readonly text: string},
	fault: ListingFault,
	evidence: Evidence,
): string {
	if (fault === 'name-only') return 'its description is empty: write one';
	if (fault === 'cut') return 'OpenCode reads only a part of its description as YAML: put it in quotes';
	const own = evidence.loaded.find(({location}) => withSlashes(location) === withSlashes(file));
	if (own)
		return typeof own.description === 'string'
			? 'the "permission" or "tools" of your OpenCode config deny it: allow it there'
			: 'it has no description: add one to the frontmatter';
	const report = evidence.reported.find((message) => withSlashes(message).includes(withSlashes(file)));
	const detail = /frontmatter: (.*?):?$/m.exec(report ?? '')?.[1];
	if (detail !== undefined) return invalidYaml(detail);
	return faultInText(text, evidence) ?? 'it could not read the frontmatter: check that this is valid YAML';
}
