import {distance} from 'fastest-levenshtein';
import type {Problem} from '../../core/problem.ts';
import {fileTextOf, writtenText, type Skill, type Snapshot} from '../../core/snapshot.ts';
import {squash} from '../../project/cases/spellings.ts';
import {asObject} from '../../project/files/json-file.ts';
import {findEntry, readFrontmatter} from '../../project/skills/frontmatter.ts';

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
