import {join, resolve} from 'node:path';
import {distance} from 'fastest-levenshtein';
import {wantedSkills} from '../../core/case.ts';
import type {Listing} from '../../core/listing.ts';
import {bareName} from '../../core/names.ts';
import type {ProblemId} from '../../core/problem-kinds.ts';
import type {Problem} from '../../core/problem.ts';
import {fileTextOf, isFromParent, writtenText, type Skill, type Snapshot} from '../../core/snapshot.ts';
import {claudeFolder, realPath} from '../../platform/folders.ts';
import {squash} from '../../project/cases/spellings.ts';
import {isFile} from '../../project/files/disk.ts';
import {asObject} from '../../project/files/json-file.ts';
import {noCasesMessage, type Project} from '../../project/project.ts';
import {hasMark} from '../../project/skills/find-skills.ts';
import {findEntry, readFrontmatter} from '../../project/skills/frontmatter.ts';
import {isListed} from '../../project/skills/skill-file.ts';

/** A skill with no positive case is never measured, and one with no negative could fire on everything unnoticed. */
export function coverageProblems({snapshot, cases}: Project, listing: Listing | undefined): Problem[] {
	if (cases.length === 0) return [{id: 'no-cases', severity: 'warning', file: 'cases', message: noCasesMessage}];
	const run = cases.filter(({skip}) => !skip);
	const wanted = new Set(run.flatMap(wantedSkills));
	const forbidden = new Set([...new Set(run.map(({forbid}) => forbid))].flat());
	// The user need not write cases for the skills that skillwatch installs.
	const installed = new Set(
		snapshot.files.filter(({role, content}) => role === 'skill' && hasMark(content)).map(({path}) => path),
	);
	const own = snapshot.skills.filter(
		(skill) =>
			skill.kind === 'skill' && !isFromParent(skill.staged) && !installed.has(skill.staged) && isListed(skill, listing),
	);
	const lacking = (id: ProblemId, has: ReadonlySet<string>, advise: (name: string) => string): Problem[] =>
		own
			.filter(({name}) => !has.has(name))
			.map(({name, file}) => ({id, severity: 'warning', file, message: advise(name)}));
	return [
		...lacking('no-positive-case', wanted, (name) => `has no positive case. Add one with "expect: ${name}".`),
		...lacking(
			'no-negative-case',
			forbidden,
			(name) => `has no negative case. Add a near miss with "expect: none" or "forbid: ${name}".`,
		),
	];
}

/** In a real session a personal skill beats the project's of the same name, whatever is measured here. */
export function shadowProblems({snapshot, options}: Project): Problem[] {
	if (options.user) return [];
	return snapshot.skills.flatMap(({name, file}): Problem[] => {
		const personal = join(claudeFolder(), 'skills', bareName(name), 'SKILL.md');
		if (!isFile(personal) || realPath(personal) === realPath(resolve(options.root, file))) return [];
		const effect = name.includes(':')
			? `is listed beside your personal skill ${personal}`
			: `is shadowed by your personal skill ${personal}`;
		return [
			{
				id: 'personal-skill',
				severity: 'warning',
				file,
				message: `${effect} in your own sessions. This file is the one measured. Remove or rename one of the two.`,
			},
		];
	});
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
