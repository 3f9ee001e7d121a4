import {withSlashes} from '../../core/text.ts';
import type {ListingFault} from '../driver/driver.ts';
import {skillsFolder} from '../driver/stage.ts';
import type {LoadedSkills} from './inventory.ts';

export type Facts = {
	readonly loaded: LoadedSkills;
	readonly omitsDescriptions: boolean;
	readonly userConfigFile: string;
};

const longestDescription = 1024;

export function explainFault(
	{file, text}: {readonly file: string; readonly text: string},
	fault: ListingFault,
	{loaded, omitsDescriptions, userConfigFile}: Facts,
): string {
	// Codex reports real paths, which may start differently.
	const isThis = ({path}: {path: string}): boolean =>
		withSlashes(path).endsWith(file.slice(file.lastIndexOf(`/${skillsFolder}/`)));
	const skill = loaded.skills.find(isThis);
	const budget = `raise max_context_tokens under [skills] in ${userConfigFile}`;
	if (fault === 'name-only')
		return omitsDescriptions
			? `Codex sends no descriptions, so rewording cannot change the result. To send them, set omit_skill_descriptions = false under [features] in ${userConfigFile}`
			: `the listing is over Codex's budget: remove skills, or ${budget}`;
	if (fault === 'cut')
		return Array.from(skill?.description ?? '').length > longestDescription
			? `Codex sends at most ${longestDescription} characters, and fewer when the listing is over its budget: shorten it`
			: `the listing is over Codex's budget: shorten descriptions, or ${budget}`;

	const error = loaded.errors.find(isThis);
	// For a byte order mark, Codex reports that the frontmatter is missing.
	if (error) return text.startsWith('\uFEFF') ? 'it has a byte order mark: remove it' : `it reports "${error.message}"`;
	if (!skill) return 'it did not find the file. It needs the name SKILL.md, in a folder that is not hidden';
	if (!skill.enabled) return 'a [[skills.config]] entry in config.toml turns it off';
	return `either its agents/openai.yaml sets allow_implicit_invocation: false, or the names alone are over the budget: ${budget}`;
}
