import * as z from 'zod';
import {clip} from '../../core/text.ts';
import {readFrontmatter} from '../../project/skills/frontmatter.ts';
import type {ListingFault} from '../driver/driver.ts';

export const loadedSkillsSchema = z.array(
	z.object({name: z.string(), description: z.string().nullish(), location: z.string()}),
);

/** What OpenCode has said: the skills that it has read, and its errors. */
export type Evidence = {readonly loaded: z.infer<typeof loadedSkillsSchema>; readonly reported: readonly string[]};

const withSlashes = (path: string): string => path.replaceAll('\\', '/');

function faultInText(text: string, {loaded}: Evidence): string | undefined {
	const {found, fields, error} = readFrontmatter(text);
	const {name, description = ''} = fields;
	if (!found) return 'it does not start with frontmatter: put "---" on the first line';
	if (error) return undefined;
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
	if (detail !== undefined) return `its frontmatter is not valid YAML (${clip(detail, 160)}): put that value in quotes`;
	return faultInText(text, evidence) ?? 'it could not read the frontmatter: check that this is valid YAML';
}
