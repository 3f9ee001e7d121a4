import {Argument, Command, Help, Option} from 'commander';
import * as z from 'zod';
import manifest from '../../package.json' with {type: 'json'};
import {
	exitCodes,
	idleFlagWarnings,
	noOptions,
	sharedExcept,
	type Definition,
	type ExitCode,
	type Usage,
} from '../commands/definition.ts';
import {commands} from '../commands/table.ts';
import {flag, onOrOff} from '../core/parse-flags.ts';
import {didYouMean} from '../core/problem.ts';
import {paragraph, plainText} from '../report/text/line.ts';
import {say, writeText} from '../report/text/print.ts';
import {withDryRun} from '../session/approval.ts';
import type {Flags} from '../session/host.ts';
import {withTrustInCi} from '../session/trust.ts';
import {addFlags} from './options.ts';

/** The first words of the commands that have two. */
const parents: Readonly<Record<string, Pick<Usage, 'summary' | 'example'>>> = {
	hook: {
		summary: 'List, install and remove activation hooks, and draft and explain rules.',
		example: 'hook install forced-eval',
	},
	skills: {summary: 'Install the skills with which a coding agent uses skillwatch.', example: 'skills install'},
};

const workbench: Usage = {
	name: 'skillwatch',
	summary: 'Watch skills and hooks, and rerun prompts through the real agent on each save.',
	example: '-C my-app --tag smoke',
	options: z.object({
		retest: flag('--no-retest', 'do not retest the cases whose result a save changed', onOrOff),
		mouse: flag('--no-mouse', 'leave the wheel and clicks to the terminal', onOrOff),
	}),
	shared: sharedExcept(),
};

const completion: Usage = {
	name: 'completion',
	summary: 'Print a script that completes commands, flags and skill names in your shell.',
	example: 'completion fish > ~/.config/fish/completions/skillwatch.fish',
	operand: {usage: '<shell>', help: 'the shell that will run the script', choices: ['bash', 'zsh', 'fish']},
	options: noOptions,
	shared: [],
};

/** It shows the commands that most people need. The flags of the workbench are in the help of `watch`, its other name. */
function overview(program: Command): string {
	const names = program.commands.map((command) => command.name());
	const others = names.filter((name) => !['try', 'suggest', 'check', 'fit'].includes(name));
	return `Usage: skillwatch [command] [options]

${workbench.summary}

  skillwatch
      Watch the skills here. A save shows which prompts it won and lost.

  skillwatch ${commands.try.example}
      See which skill loads for one prompt, and why.

  skillwatch ${commands.suggest.example}
      Find a fix for a skill that does not fire. It needs no cases.

  skillwatch check
      Find what keeps skills from the model. With --user, audit what you have
      installed.

  skillwatch fit
      Shorten descriptions until every one is sent, and lose no case.

Other commands:
${paragraph(others.join(', '), 78, '  ').map(plainText).join('\n')}

"skillwatch <command> --help" has its flags. These work with most:
  -C <dir>          the project (default: here)
  --model <name>    the model; "offline" needs no account (default: haiku)
  --max-cost <usd>  stop before spending more (default: 2)
  --dry-run         print the plan and its cost, and send nothing
  --json            print JSON

A case is a prompt, and the skill that should load for it. A shot is one prompt,
sent once. A variant is one saved version of your skills and hooks. A setup is a
variant with a hook, a model and an agent.
`;
}

function describe(command: Command, {summary, example}: Pick<Usage, 'summary' | 'example'>): Command {
	return command.description(summary).addHelpText('after', `\nExample:\n  skillwatch ${example}`);
}

function addCommand(program: Command, name: string): Command {
	const [first = '', second = ''] = name.split(' ');
	const parent = parents[first];
	if (!parent) return program.command(first);
	const group = program.commands.find((one) => one.name() === first) ?? describe(program.command(first), parent);
	return group.command(second);
}

function flagsOf(command: Command, usage: Usage): Flags {
	const chain = [command.parent?.parent, command.parent, command].map((level) => level?.opts<Flags>() ?? {});
	const flags = chain.reduce((all, level) => ({...all, ...level}));
	// To ignore this flag, as other idle ones are, would change files when the user expects no change.
	if (flags.dryRun && !usage.shared.includes('dryRun'))
		command.error(`"${command.name()}" spends nothing, and has no --dry-run.`);
	// `usage --review` opens the workbench, which acts on every flag.
	if (!flags.review) for (const text of idleFlagWarnings(usage, flags)) say(text, 'warn');
	const hasPerson = process.stdin.isTTY && (process.stdout.isTTY || process.stderr.isTTY);
	return withTrustInCi(withDryRun(flags), hasPerson);
}

async function watch(flags: Flags): Promise<ExitCode> {
	if (flags.dryRun) return run(commands.run, flags);
	const ended = await (await import('./watch.ts')).watch(flags);
	return ended === 'audit' ? run(commands.check, {...flags, user: true}) : ended;
}

async function run(definition: Definition, flags: Flags, operand?: string): Promise<ExitCode> {
	return flags.review ? watch(flags) : (await import('./terminal-host.ts')).runInTerminal(definition, flags, operand);
}

function define(command: Command, usage: Usage, act: (flags: Flags, operand?: string) => Promise<ExitCode>): Command {
	if (usage.operand) {
		const argument = new Argument(usage.operand.usage, usage.operand.help);
		command.addArgument(usage.operand.choices ? argument.choices(usage.operand.choices) : argument);
	}
	addFlags(command, usage);
	if (command.parent) describe(command, usage);
	return command.action(async () => void (process.exitCode = await act(flagsOf(command, usage), command.args[0])));
}

export function makeProgram(): Command {
	const program = new Command('skillwatch')
		.version(manifest.version)
		.exitOverride()
		.enablePositionalOptions()
		.helpCommand(true)
		.configureOutput({
			writeOut: (text) => writeText(process.stdout, text),
			// These messages repeat the user's arguments.
			writeErr: (text) => say(text.replace(/\n$/, '')),
		})
		.configureHelp({
			formatHelp: (command, help) =>
				command.parent ? Help.prototype.formatHelp.call(help, command, help) : overview(command),
		})
		.showHelpAfterError('Add --help to see the usage.');
	define(program, workbench, (flags, word) => {
		const names = program.commands.map((command) => command.name());
		if (word !== undefined) program.error(`There is no command "${word}".${didYouMean(word, names)}`);
		return watch(flags);
	});
	define(program.command('watch'), workbench, watch);
	for (const definition of Object.values<Definition>(commands))
		define(addCommand(program, definition.name), definition, (flags, operand) => run(definition, flags, operand));
	define(program.command(completion.name), completion, async (flags, shell) => {
		process.stdout.write((await import('./completion/shells.ts')).completionText(program, {...flags, shell}));
		return exitCodes.passed;
	})
		.addOption(new Option('--line <text>').hideHelp())
		.addOption(new Option('--word <text>').hideHelp());

	// Only now, since commands inherit what is set before they are made.
	return program.allowExcessArguments();
}
