import {unique} from '../core/lists.ts';
import type {Step} from '../core/shot.ts';

const printsFile = /(?:^|[\s"(])(?:cat|bat|head|tail|less|more|nl|sed(?! -i)|type|Get-Content)\s/;

/** The SKILL.md files that a step reads without the Skill tool, each with its folder: `pdf/SKILL.md`. */
export function skillFilesIn(step: Step): string[] {
	if (step.kind !== 'tool' || !step.input.includes('SKILL.md')) return [];
	// The input is JSON that may have been cut short, so it is searched as text.
	const script = /^(?:Bash|PowerShell)$/.test(step.name) ? /"command":"((?:[^"\\]|\\.)*)/.exec(step.input)?.[1] : '';
	const commands = (script ?? '').split(/[;&|]|(?<!\\)\\n/);
	const reads =
		step.name === 'Read'
			? [step.input]
			: commands.map((command) => command.split(/(?<!2)>/)[0] ?? '').filter((command) => printsFile.test(command));
	return reads.flatMap((text) =>
		Array.from(text.matchAll(/(?:([^\s"'/\\]+)[/\\]+|[\s"'])SKILL\.md(?![\w.])/g), ([, folder]) =>
			folder === undefined ? 'SKILL.md' : `${folder}/SKILL.md`,
		),
	);
}

export function skillFilesRead(steps: readonly Step[]): string[] {
	return unique(steps.flatMap(skillFilesIn));
}
