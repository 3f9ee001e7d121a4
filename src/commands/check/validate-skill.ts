import {basename, dirname, posix, resolve} from 'node:path';
import * as z from 'zod';
import {unique} from '../../core/lists.ts';
import type {Problem} from '../../core/problem.ts';
import {longestDescription, type Skill, type SnapshotFile} from '../../core/snapshot.ts';
import {lineAt, parseJson} from '../../core/text.ts';
import {answerIn} from '../../project/cases/labels/words.ts';
import {spellingsOf} from '../../project/cases/spellings.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import {statOf} from '../../project/files/disk.ts';
import {findEntry} from '../../project/skills/frontmatter.ts';
import {present} from '../../report/text/words.ts';

const evalsSchema = z.object({skill_name: z.string().optional(), evals: z.array(z.record(z.string(), z.unknown()))});
const checkKeys = spellingsOf('expectations', 'graders', 'reference', 'shouldTrigger', 'expect');

function brokenLinks({origin, content}: SnapshotFile, root: string): Problem[] {
	if (!content.includes('.md')) return [];
	// Code is blanked rather than cut out, so that line numbers stay true.
	const text = content
		.toString()
		.replaceAll(/^ *(```|~~~)[^]*?^ *\1|`[^`\n]*`/gm, (code) => code.replaceAll(/./g, ' '));
	const dead = [...text.matchAll(/\]\(<?([^()\s<>#]+\.md)(?:#[^()\s]*)?>?(?: "[^"]*")?\)/g)].filter(
		({1: target = ''}) =>
			!/^(?:\w+:|\/|~)|[${}]/.test(target) &&
			![target, target.replaceAll('%20', ' ')].some((path) => statOf(resolve(root, dirname(origin), path))),
	);
	if (!dead[0]) return [];
	const targets = unique(dead.map(([, target]) => target));
	const advice =
		targets.length > 1
			? 'which do not exist. Fix the links, or add the files.'
			: 'which does not exist. Fix the link, or add the file.';
	const message = `links to ${targets.join(', ')}, ${advice}`;
	return [{id: 'broken-link', severity: 'warning', file: origin, line: lineAt(text, dead[0].index), message}];
}

// A row with a label such as "expected: trigger" tests activation alone.
function hasCheck(entry: Record<string, unknown>): boolean {
	const hasLabel = Object.values(entry).some((value) => typeof value === 'string' && answerIn(value) !== undefined);
	return hasLabel || checkKeys.some((key) => [entry[key] ?? []].flat().length > 0);
}

// Its syntax, and the other shapes that it comes in, are the case reader's to judge.
function evalsProblems(skill: Skill, root: string, names: readonly string[]): Problem[] {
	const file = posix.join(posix.dirname(skill.file), 'evals', 'evals.json');
	const document = evalsSchema.safeParse(parseJson(readIfThere(resolve(root, file))?.toString() ?? '')).data;
	const bare = document?.evals.findIndex((entry) => !hasCheck(entry)) ?? -1;
	const messages = present(
		document?.skill_name !== undefined &&
			!names.includes(document.skill_name) &&
			`its skill_name is "${document.skill_name}", but it lies in ${names[0]}. Make the two agree.`,
		bare >= 0 && `entry ${bare + 1} has no expectations, so its answer cannot be checked. Add some.`,
	);
	return messages.map((message) => ({id: 'evals-file', severity: 'warning', file, line: 1, message}));
}

/** What the skill format asks for, beyond the frontmatter that Claude Code must be able to read. */
export function validateSkill(skill: Skill, staged: readonly SnapshotFile[], root: string): Problem[] {
	const top = `${posix.dirname(skill.staged)}/`;
	const pages = staged.filter(({path, link}) => !link && path.startsWith(top) && path.endsWith('.md'));
	const main = pages.find(({path}) => path === skill.staged)?.content.toString() ?? '';
	const [name, folder] = [findEntry(main, 'name'), basename(dirname(resolve(root, skill.file)))];
	const note = (line: number | undefined, message: string | false | undefined): Problem[] =>
		message ? [{id: 'skill-format', severity: 'note', file: skill.file, line, message}] : [];
	const {length} = skill.description;
	const isMisnamed = name && name.meant !== folder && posix.dirname(skill.file) !== '.';
	const tooLong = `its description has ${length} characters, and the skill format allows ${longestDescription}. Shorten it.`;
	return [
		...note(1, !name && `it has no name. Claude Code needs none, but other tools do: add "name: ${folder}".`),
		...note(
			name?.line,
			isMisnamed && `its name is "${name.meant}" and its folder "${folder}". Other tools need the two to agree.`,
		),
		...(length > longestDescription ? note(findEntry(main, 'description')?.line, tooLong) : []),
		...pages.flatMap((page): Problem[] =>
			page.path !== skill.staged && page.content.toString().trim() === ''
				? [
						{
							id: 'empty-file',
							severity: 'warning',
							file: page.origin,
							line: 1,
							message: 'is empty. Fill it, or remove it.',
						},
					]
				: brokenLinks(page, root),
		),
		...evalsProblems(skill, root, [folder, name?.meant ?? folder, skill.name]),
	];
}
