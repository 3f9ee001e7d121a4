import {posix} from 'node:path';
import * as z from 'zod';
import type {Listing} from '../../core/listing.ts';
import {indexNames} from '../../core/names.ts';
import {writtenText, type Skill} from '../../core/snapshot.ts';
import type {StagedFile, Staging} from '../../core/staging.ts';
import {parseJson} from '../../core/text.ts';
import {isListed} from '../../project/skills/skill-file.ts';

export const skillTool = 'load_skill';

/** What a call came to. `result` is what the model is told. */
export type Served = {readonly result: string} & (
	| {readonly kind: 'skill'; readonly name: string}
	| {readonly kind: 'file'; readonly path: string}
	| {readonly kind: 'refused'; readonly asked: string}
);

const inputSchema = z.object({skill: z.string(), file: z.string().nullish()});

function offered({skills}: Staging): Skill[] {
	return skills.filter((skill) => isListed(skill));
}

export function listingOf(staging: Staging): Listing {
	return offered(staging).map((skill) => ({name: skill.name, aliases: [], description: writtenText(skill)}));
}

// A path is only ever a key of this map, so none can lead to the disk. A link stands for a large or private file.
function referencesOf({kind, staged}: Skill, {files}: Staging): Map<string, StagedFile> {
	const folder = `${posix.dirname(staged)}/`;
	const inside = files.filter(
		({path, link}) => kind === 'skill' && path.startsWith(folder) && path !== staged && !link,
	);
	return new Map(inside.map((file) => [file.path.slice(folder.length), file]));
}

function refused(asked: string, why: string): Served {
	return {kind: 'refused', asked, result: `Error: ${why}.`};
}

/** Answers one tool call from the staged skills, whatever the model wrote. */
export function serve(staging: Staging, tool: string, input: string): Served {
	const skills = offered(staging);
	if (tool !== skillTool || skills.length === 0) return refused(`${tool}(…)`, `there is no tool "${tool}"`);
	const asked = inputSchema.safeParse(parseJson(input)).data;
	if (!asked) return refused(`${tool}(${input})`, 'the arguments must be JSON such as {"skill": "name"}');

	const [name, ...others] = indexNames(skills)(asked.skill.trim().replace(/^\//, ''));
	const skill = others.length === 0 ? skills.find((one) => one.name === name) : undefined;
	if (!skill) return refused(asked.skill, `there is no skill "${asked.skill}"`);

	const references = referencesOf(skill, staging);
	const names = [...references.keys()].slice(0, 50).join(', ');
	const wanted = posix.normalize(asked.file?.trim() || 'SKILL.md');
	if (wanted === 'SKILL.md') {
		const text = staging.files.find(({path}) => path === skill.staged)?.read();
		const more = names && `\n\nThis skill's other files, which ${skillTool} returns as "file": ${names}`;
		return {kind: 'skill', name: skill.name, result: `${text?.toString() ?? ''}${more}`};
	}
	const file = references.get(wanted);
	const content = file?.read();
	return file && content && !content.includes(0)
		? {kind: 'file', path: file.path, result: content.toString()}
		: refused(
				`${skill.name}/${asked.file}`,
				`the skill has no text file "${asked.file}". Its files: ${names || 'none'}`,
			);
}
