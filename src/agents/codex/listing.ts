// The `<skills_instructions>` block: a table of roots, and a line for each skill.
import type {ListedSkill} from '../driver/driver.ts';

export type Catalog = {
	readonly skills: readonly Required<ListedSkill>[];
	/** Folders by their alias, such as "r1". */
	readonly roots: ReadonlyMap<string, string>;
};

export function isListing(text: string): boolean {
	return text.startsWith('<skills_instructions>');
}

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
