// What a script reads cannot be told from its text, so it is taken to read every file in the copy.
import {hashOf} from '../core/hash.ts';
import type {StagedFile, Staging} from '../core/staging.ts';
import {isPlainEcho} from '../core/wiring.ts';
import {readFrontmatter} from '../project/skills/frontmatter.ts';

/** Whether a hook runs code of the user's own. What the unedited presets read is in the `hookKey`. */
export function hooksReadFiles({stateless, hooks}: Staging): boolean {
	return !stateless && hooks.some(({handler}) => !isPlainEcho(handler.command ?? ''));
}

function withoutDescription(file: StagedFile): string {
	const {fields, body} = readFrontmatter(file.read().toString());
	return hashOf({...fields, description: '', when_to_use: ''}, body);
}

/** Whether such a hook can read a difference other than a description, whose effect is taken to stay near its skill. */
export function hookInputsDiffer(before: Staging, after: Staging): boolean {
	if (!hooksReadFiles(before) && !hooksReadFiles(after)) return false;
	const olds = new Map(before.files.map((file) => [file.path, file]));
	const isAlike = (file: StagedFile): boolean => {
		const old = olds.get(file.path);
		if (old?.executable !== file.executable) return false;
		return (
			old.hash === file.hash || (file.path.endsWith('.md') && withoutDescription(old) === withoutDescription(file))
		);
	};
	return before.files.length !== after.files.length || !after.files.every(isAlike);
}
