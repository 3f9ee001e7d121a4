import {unique} from '../../../core/lists.ts';
import {workFolder} from '../../../core/snapshot.ts';
import {onlyReads, toolName, type Task} from '../../../core/task.ts';
import {withSlashes} from '../../../core/text.ts';
import type {JsonObject} from '../../../project/files/json-file.ts';

const writingTools = new Set(['Write', 'Edit', 'NotebookEdit']);

export function grantsMoreThanReading(task: Task | undefined): boolean {
	return task?.kind === 'answer' && (task.scaffold !== undefined || task.tools.some((rule) => !onlyReads(rule)));
}

/** A skill's inline commands are commands like any other, and run only where Bash is granted. */
export function taskSettings(task: Task): JsonObject {
	return {disableSkillShellExecution: task.kind === 'reply' || !task.tools.includes('Bash')};
}

/** In a rule, an absolute path starts with two slashes, and `C:\Temp` is written `/c/Temp`. */
function rulePath(root: string): string {
	const [, drive, rest = ''] = /^([a-z]):(.*)/i.exec(root) ?? [];
	return drive === undefined ? `/${root}` : `//${drive.toLowerCase()}${withSlashes(rest)}`;
}

/**
 * The model is offered only the tools that the case grants. Reading and writing get no blanket rule, which would reach
 * past the staged copy: Claude Code allows reads in the working folder by itself, and the rest is named by path.
 */
export function taskArguments(task: Task, root: string): string[] {
	if (task.kind === 'reply') return ['--tools', '', '--disable-slash-commands', '--system-prompt', task.instruction];
	const rules = task.tools.flatMap((rule) => {
		if (onlyReads(rule)) return [`Read(${rulePath(root)}/plugins/**)`];
		return writingTools.has(toolName(rule)) ? [`Edit(${rulePath(root)}/${workFolder}/**)`] : [rule];
	});
	return [
		...(task.appendSystemPrompt ? [`--append-system-prompt=${task.appendSystemPrompt}`] : []),
		'--tools',
		unique(['Skill', ...task.tools.map(toolName)]).join(','),
		'--allowedTools',
		...unique(['Skill', ...rules]),
	];
}
