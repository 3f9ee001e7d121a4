import {basename, dirname, posix, resolve} from 'node:path';
import {distance} from 'fastest-levenshtein';
import * as z from 'zod';
import {groupBy, unique} from '../../core/lists.ts';
import {memo} from '../../core/memo.ts';
import type {Problem} from '../../core/problem.ts';
import {
	fileTextOf,
	longestDescription,
	writtenText,
	type Skill,
	type Snapshot,
	type SnapshotFile,
} from '../../core/snapshot.ts';
import {lineAt, parseJson, present} from '../../core/text.ts';
import {answerIn} from '../../project/cases/labels/words.ts';
import {spellingsOf, squash} from '../../project/cases/spellings.ts';
import {readIfThere} from '../../project/edit/write-file.ts';
import {statOf} from '../../project/files/disk.ts';
import {asObject} from '../../project/files/json-file.ts';
import {findEntry, readFrontmatter} from '../../project/skills/frontmatter.ts';

const evalsSchema = z.object({skill_name: z.string().optional(), evals: z.array(z.record(z.string(), z.unknown()))});
const checkKeys = spellingsOf('expectations', 'graders', 'reference', 'shouldTrigger', 'expect');

const byFolder = new WeakMap<readonly SnapshotFile[], Map<string, SnapshotFile[]>>();

/** The files in a folder and below it. A project may have hundreds of skills, so its files are sorted out once for all. */
export function filesIn(folder: string, files: readonly SnapshotFile[]): SnapshotFile[] {
	const foldersOf = ({path}: SnapshotFile): string[] =>
		Array.from(path.matchAll(/\//g), ({index}) => path.slice(0, index));
	return memo(byFolder, files, () => groupBy(files, foldersOf)).get(folder) ?? [];
}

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
			? 'do not exist. Fix the links, or add the files.'
			: 'does not exist. Fix the link, or add the file.';
	const message = `links to ${targets.join(', ')}, which ${advice}`;
	return [{id: 'broken-link', severity: 'warning', file: origin, line: lineAt(text, dead[0].index), message}];
}

function emptyPage({origin: file, content}: SnapshotFile): Problem[] {
	if (content.toString().trim() !== '') return [];
	return [{id: 'empty-file', severity: 'warning', file, line: 1, message: 'is empty. Fill it, or remove it.'}];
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
	const pages = filesIn(posix.dirname(skill.staged), staged).filter(({path, link}) => !link && path.endsWith('.md'));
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
		...pages.flatMap((page) => (page.path === skill.staged ? [] : emptyPage(page)).concat(brokenLinks(page, root))),
		...evalsProblems(skill, root, [folder, name?.meant ?? folder, skill.name]),
	];
}

// Private keys are normal, so only those that were meant to decide when the skill loads are reported.
const loadingKeys = ['when_to_use', 'disable-model-invocation', 'user-invocable', 'allowed-tools'];
const phrasesKey =
	/^(?:auto|voice)?(?:trigger|activat(?:e|ion)|keyword)s?(?:phrases?|words?|keywords?|on|when|patterns?|terms)?$|^(?:use|load|invoke|apply)?when(?:(?:not)?to(?:use|load|invoke|apply))?$|^(?:donot|dont)usewhen$/;
const otherTools: Readonly<Record<string, string>> = {
	globs: 'Write "paths".',
	applyto: 'Write "paths".',
	alwaysapply: 'Text that must always be sent belongs in CLAUDE.md.',
	autoload: 'Text that must always be sent belongs in CLAUDE.md.',
};

function textsIn(value: unknown): string[] {
	if (typeof value === 'string') return value.split(',').map((text) => text.trim().toLowerCase());
	return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

function faultOf(key: string, value: unknown, shown: string): string | undefined {
	const word = squash(key.replace(/^metadata\./, ''));
	const meant = loadingKeys.find((known) => distance(word, squash(known)) <= 2);
	// The skill's reader reports a key that differs only in its dashes or underscores.
	if (meant && key.replaceAll('_', '-') === meant.replaceAll('_', '-')) return undefined;
	if (meant && !word.includes('nott')) return `Claude Code ignores "${key}". Write "${meant}", at the top level.`;
	if (Object.hasOwn(otherTools, word) && value) return `Claude Code ignores "${key}". ${otherTools[word]}`;
	return phrasesKey.test(word) && textsIn(value).some((text) => !shown.includes(text))
		? `the model never gets "${key}", because Claude Code ignores that key. Put those words in the description or in "when_to_use".`
		: undefined;
}

/** Keys that have no effect in Claude Code, and YAML that only Claude Code accepts. */
export function keyProblems(snapshot: Snapshot, skill: Skill): Problem[] {
	const {file} = skill;
	const text = fileTextOf(snapshot, skill);
	const {fields, error, strictError} = readFrontmatter(text);
	const nested = Object.entries(asObject(fields.metadata) ?? {}).map(
		([key, value]) => [`metadata.${key}`, value] as const,
	);
	const ignored = [...Object.entries(fields), ...nested].flatMap(([key, value]): Problem[] => {
		const message =
			key.length > 40 || key.includes(' ') ? undefined : faultOf(key, value, writtenText(skill).toLowerCase());
		const line = message && findEntry(text, key.replace(/\..*/, ''))?.line;
		return message ? [{id: 'ignored-key', severity: 'warning', file, line: line || undefined, message}] : [];
	});
	if (error || !strictError) return ignored;
	const {line} = strictError;
	const cause = /: .*: /.test(text.split('\n')[line - 1] ?? '') ? 'has an unquoted colon' : strictError.fault;
	const message = `its frontmatter ${cause}. Claude Code reads it, but strict YAML readers reject it. Put the value in double quotes.`;
	return [...ignored, {id: 'skill-format', severity: 'note', file, line, message}];
}
