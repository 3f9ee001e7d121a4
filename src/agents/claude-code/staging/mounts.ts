import {isFromParent, parentPrefix, workFolder} from '../../../core/snapshot.ts';
import {toProjectPath} from '../../../project/claude-settings.ts';

export const projectSettings = `${workFolder}/.claude/settings.json`;

/** Where Claude Code's sandbox holds a logical path: `skills/pdf/SKILL.md` is at `project/.claude/skills/pdf/SKILL.md`. */
export function stagedPath(path: string): string {
	if (isFromParent(path)) return `.claude/${path.slice(parentPrefix.length)}`;
	const inProject = toProjectPath(path);
	return inProject === undefined ? path : `${workFolder}/${inProject}`;
}
