import {Help, type Command} from 'commander';

export const terms = `
Terms:
  case     a prompt, and the skill that should load for it
  shot     one prompt, sent to the model once
  variant  one saved version of your skills and hooks
  arm      one side of a comparison: a variant with a hook, a model and an agent
  holdout  a case that is kept out of tuning, to test the final description`;

// Commander would put the commands last, under two screens of flags.
export function commandsFirst(this: Help, command: Command, help: Help): string {
	const [usage = '', summary = '', ...rest] = Help.prototype.formatHelp
		.call(this, command, help)
		.trimEnd()
		.split('\n\n');
	const isCommands = (block: string): number => Number(block.startsWith('Commands:'));
	return `${[usage, summary, ...rest.sort((a, b) => isCommands(b) - isCommands(a))].join('\n\n')}\n`;
}
