import {hashOf} from '../../core/hash.ts';
import type {Listing} from '../../core/listing.ts';
import type {ProblemId} from '../../core/problem-kinds.ts';
import type {Problem} from '../../core/problem.ts';
import type {Skill} from '../../core/snapshot.ts';
import {decodeText, oneLine} from '../../core/text.ts';
import type {Parsed} from '../files/disk.ts';
import {
	fieldText,
	findBlock,
	findEntry,
	isTrue,
	readFrontmatter,
	type Frontmatter,
	type FrontmatterEntry,
} from './frontmatter.ts';

export type SkillFile = Pick<Skill, 'description' | 'whenToUse' | 'surface' | 'hidden'> & {
	readonly name?: string;
	/** Whether Claude Code finds a description; a plugin's skill without one is not listed at all. */
	readonly described: boolean;
};

type SkillProblem = Omit<Problem, 'file'>;

function errorAt(line: number, message: string): SkillProblem {
	return {id: 'description-not-read', severity: 'error', line, message};
}

function warningAt(line: number | undefined, message: string, id: ProblemId = 'description-not-read'): SkillProblem {
	return {id, severity: 'warning', line, message};
}

const fallback = "the model is shown the file's first line of text instead";
// Each one costs a search of the file for its line.
const maxUnknownKeys = 20;
const quoteIt = 'Put the whole description on one line, in double quotes.';

function encodingProblem(content: Buffer): SkillProblem | undefined {
	const text = content.toString();
	if (content.includes(0)) return errorAt(1, 'is UTF-16, which reaches the model as garbage. Save it as UTF-8.');
	if (text.includes('\r') && !text.includes('\n'))
		return errorAt(1, 'has CR-only line ends, so its frontmatter is not read. Save it with LF.');
	const entry = findEntry(text, 'description');
	if (!entry?.raw.includes('\uFFFD')) return undefined;
	return warningAt(entry.line, 'is not UTF-8, so the description has "�" in it. Save it as UTF-8.');
}

function fenceProblem(text: string): SkillProblem {
	const block = findBlock(text);
	const start = 'Start it with a --- line, "description: …" and another ---.';
	if (text.trim() === '') return errorAt(1, `is empty. ${start}`);
	if (!block) return errorAt(1, `has no frontmatter; ${fallback}. ${start}`);
	if (!block.closed) return errorAt(1, `has no closing --- after its frontmatter; ${fallback}. Add one.`);
	const advice = 'Make --- the very first characters of the file.';
	return errorAt(1, `has something before its opening ---; ${fallback}. ${advice}`);
}

function descriptionProblem(
	text: string,
	front: Frontmatter,
	entry: FrontmatterEntry | undefined,
	read: string,
): SkillProblem | undefined {
	const error = (message: string, line = entry?.line ?? 1): SkillProblem => errorAt(line, message);
	if (!front.found || !findBlock(text)?.closed) return read === '' ? fenceProblem(text) : undefined;
	if (entry?.raw.includes('---')) {
		return error('the frontmatter ends at the "---" in the description, and the rest is lost. Use another dash.');
	}
	if (front.error) {
		const cause = `the frontmatter ${front.error.fault}, so every field is dropped and ${fallback}.`;
		// YAML may report an error some lines late, so the description is parsed alone to see whether it is the cause.
		if (!entry || !readFrontmatter(`---\ndescription:${entry.raw}\n---`).error)
			return error(`${cause} ${front.error.advice}`, front.error.line);
		const last = entry.line + (entry.raw.match(/\n/g)?.length ?? 0);
		return error(`${cause} ${quoteIt}`, Math.max(entry.line, Math.min(front.error.line, last)));
	}
	if (read === '') {
		if (!entry?.meant) return error(`has no description; ${fallback}. Add "description: …" to the frontmatter.`);
		if (front.fields.description !== undefined)
			return error(`the description is a list or a map; ${fallback}. ${quoteIt}`);
		const advice = 'Write "description: " in lower case, with a space after the colon.';
		return error(`the key is not read; ${fallback}. ${advice}`);
	}
	if (!entry || read === entry.meant) return undefined;
	const cause = /\s#/.test(entry.raw) ? 'is cut at " #", where YAML starts a comment' : 'loses its first word to YAML';
	return warningAt(entry.line, `the description ${cause}: the model gets "${read}". ${quoteIt}`);
}

function fieldProblems(text: string, {fields}: Frontmatter): SkillProblem[] {
	const problems: SkillProblem[] = [];
	const warn = (key: string, message: string, line = findEntry(text, key)?.line): void =>
		void problems.push(warningAt(line, message, 'frontmatter-field'));
	const block = findBlock(text);
	const inside = text.slice(block?.start ?? 0, block?.end ?? 0);
	if ((inside.match(/^description:/gm)?.length ?? 0) > 1)
		warn('description', 'has two descriptions, and the model gets only this last one. Remove one.');
	if (inside.includes('---') && block?.closed && !findEntry(text, 'description')?.raw.includes('---'))
		warn('description', 'the frontmatter ends at a "---" inside it. Use another dash.', 2);
	for (const right of ['when_to_use', 'disable-model-invocation', 'user-invocable', 'allowed-tools']) {
		const wrong = right.includes('_') ? right.replaceAll('_', '-') : right.replaceAll('-', '_');
		if (wrong in fields) warn(wrong, `Claude Code ignores "${wrong}". Write "${right}".`);
	}
	const unknownKeys = Object.keys(fields).filter((name) => name.includes(' '));
	for (const key of unknownKeys.slice(0, maxUnknownKeys))
		warn(key, `"${key}" is read as a field of its own, which the model never sees. ${quoteIt}`);
	const whenToUse = findEntry(text, 'when_to_use');
	if (Array.isArray(fields.when_to_use))
		warn('when_to_use', 'when_to_use is a list, which reaches the model joined by bare commas. Write a sentence.');
	else if (whenToUse && typeof fields.when_to_use === 'string' && oneLine(fields.when_to_use) !== whenToUse.meant)
		warn('when_to_use', `when_to_use is cut: the model gets "${fields.when_to_use}". Put it in double quotes.`);
	for (const key of ['allowed-tools', 'disallowed-tools', 'hooks']) {
		if (Object.keys(fields[key] ?? {}).length === 0) continue;
		const message = `"${key}" makes the skill need consent: "claude -p" loads it only with --allowedTools Skill. The call still counts here.`;
		problems.push({id: 'needs-consent', severity: 'note', line: findEntry(text, key)?.line, message});
	}
	return problems;
}

// This text is stored with each variant, and hashed, so it must not be reworded.
const hiddenByPaths = 'it sets "paths", and is listed only once a matching file is read or @-mentioned';

/** Whether the model is told of the skill. The probe's listing decides; without one, this predicts it. */
export function isListed({name, hidden, staged}: Skill, listing?: Listing): boolean {
	if (listing) return listing.some((entry) => entry.name === name);
	// Claude Code ignores the "paths" of a plugin's skill.
	return hidden === undefined || (hidden === hiddenByPaths && /(?:^|\/)plugins\//.test(staged) && name.includes(':'));
}

/** Whether only its `paths` keep the skill out of the listing. */
export function isHiddenByPaths(skill: Skill, listing?: Listing): boolean {
	return skill.hidden === hiddenByPaths && !isListed(skill, listing);
}

function hiddenReason({fields}: Frontmatter): string | undefined {
	if (isTrue(fields['disable-model-invocation'])) return 'it sets disable-model-invocation';
	return fields.paths ? hiddenByPaths : undefined;
}

export function parseSkillFile(content: Buffer, file: string): Parsed<SkillFile> {
	const text = content.toString();
	const front = readFrontmatter(text);
	const {fields} = front;
	const entry = findEntry(decodeText(content), 'description');
	const exact = Array.isArray(fields.description) ? '' : (fieldText(fields.description) ?? '');
	const read = oneLine(exact);
	const unread = encodingProblem(content) ?? descriptionProblem(text, front, entry, read);
	const problems = [unread ?? [], fieldProblems(text, front)].flat().map((problem) => ({...problem, file}));

	const name = fieldText(fields.name);
	const whenToUse = fieldText(fields.when_to_use);
	const hidden = hiddenReason(front);
	const surface = hashOf(name, exact.trim() || front.body.trim().split('\n', 1), whenToUse, hidden);
	const description = entry?.meant ?? read;
	return {value: {name, description, whenToUse, surface, hidden, described: read !== ''}, problems};
}

/** A command needs no frontmatter, so nothing in it is an error. Its name is that of its file. */
export function parseCommandFile(content: Buffer, file: string): Parsed<SkillFile> {
	return {value: {...parseSkillFile(content, file).value, name: undefined}, problems: []};
}
