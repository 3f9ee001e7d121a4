import {Argument, Command, Option} from 'commander';
import manifest from '../../package.json' with {type: 'json'};
import {withDryRun} from '../app/dry-run.ts';
import type {Flags} from '../app/host.ts';
import {say, writeText} from '../report/text/print.ts';
import type {ExitCode} from './exit-codes.ts';
import {commandsFirst, terms} from './help.ts';
import {hasDryRun, repeated, withSharedFlags} from './options.ts';
import {withTrustInCi} from '../app/trust-in-ci.ts';

type Action = (flags: Flags, ...operands: string[]) => Promise<ExitCode>;

/** Each command's code is loaded only when it runs. */
export function makeProgram(onExit: (code: ExitCode) => void, onDrawn?: () => void): Command {
	const define = (command: Command, summary: string, example: string, load: () => Promise<Action>): Command =>
		withSharedFlags(command)
			.description(summary)
			.addHelpText('after', `\nExample:\n  skillwatch ${example}`)
			.action(async () => {
				const chain = [command.parent?.parent, command.parent, command].map((level) => level?.opts<Flags>() ?? {});
				const flags = chain.reduce((all, level) => ({...all, ...level}));
				// To ignore this flag, as other idle ones are, would change files when the user expects no change.
				if (flags.dryRun && !hasDryRun(command))
					command.error(`"${command.name()}" spends nothing, and has no --dry-run.`);
				const hasPerson = process.stdin.isTTY && (process.stdout.isTTY || process.stderr.isTTY);
				onExit(await (await load())(withTrustInCi(withDryRun(flags), hasPerson), ...command.args));
			});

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
		.configureHelp({formatHelp: commandsFirst});
	program
		.addOption(new Option('--retest').hideHelp())
		.option('--no-retest', 'do not retest the cases whose result a save changed');
	program.addHelpText('after', terms);
	program.showHelpAfterError('Add --help to see the usage.');
	define(
		program,
		'Watch skills and hooks, and rerun prompts through the real agent on each save.',
		'-C my-app --tag smoke',
		async () => {
			const [word] = program.args;
			if (word !== undefined) {
				const {didYouMean} = await import('../core/problem.ts');
				program.error(
					`There is no command "${word}".${didYouMean(
						word,
						program.commands.map((command) => command.name()),
					)}`,
				);
			}
			const {watch} = await import('./commands/watch.ts');
			return (flags) => watch(flags, onDrawn);
		},
	);

	define(
		program
			.command('try')
			.argument('<prompt>', 'what a user would type, or - to read it from standard input; put -- before a leading dash')
			.option('--expect <skill>', 'the skill that should fire, or "none"; repeatable', repeated)
			.option('--forbid <skill>', 'a skill that must not fire; repeatable', repeated)
			.option('--save', 'keep the prompt as a case, with its --expect and --forbid'),
		'Take new shots of one prompt, and show how often each skill loads.',
		'try "My counter is stuck" --expect svelte-runes',
		async () => (await import('./commands/try.ts')).tryCommand,
	);
	define(
		program.command('run'),
		'Measure every selected case once, for scripts and CI.',
		'run --tag smoke --json',
		async () => (await import('./commands/run.ts')).runCommand,
	);

	define(
		program
			.command('compare')
			.option('--against <what>', 'the baseline: a variant, a folder, a git ref, or main...HEAD for the merge base')
			.option('--agents <a,b>', 'one arm for each agent', repeated)
			.option('--hooks <a,b>', 'one arm for each hook', repeated)
			.option('--models <a,b>', 'one arm for each model', repeated)
			.option('--changed', 'only the cases that the difference between the variants can affect')
			.option('--retest', 'take new shots of the cases whose result changed; a confirmed loss exits 1'),
		'Measure several arms side by side, and give a verdict on each against the first.',
		'compare --against main',
		async () => (await import('./commands/compare.ts')).compareCommand,
	);
	define(
		program
			.command('eval')
			.option('--ablation <mode>', 'with-without, or none to leave out the arm without skills (default: with-without)')
			.option('--against <what>', 'compare the skills with a variant, a git ref or a folder instead')
			.option('--judge-model <name>', 'the Claude model that judges (default: sonnet)')
			.option('--runs <n>', 'the same as --shots', Number)
			.option('--allow-tools <a,b>', 'let cases use these tools that write or run commands, in the sandbox', repeated)
			.option('--scaffold', "run the cases' scaffold scripts, in the sandbox")
			.option('--show-holdout', 'show the holdout cases and their answers'),
		'Grade final answers, with the skills and without.',
		'eval --tag smoke --shots 1',
		async () => (await import('./commands/eval.ts')).evalCommand,
	);
	define(
		program
			.command('check')
			.option('--agents <a,b>', 'print a table of how each of these agents lists each skill', repeated)
			.option('--hooks', 'also run the hooks and show their text; they may spend')
			.option('--live', 'test your account with four shots of a built-in skill; asks first, and stops at $0.08')
			.option('--strict', 'exit 1 on warnings too')
			.option('--verbose', 'show every problem, and every description as the model sees it'),
		'Show what was found, what the model will see, and what is wrong. Free, except with --live.',
		'check --model sonnet',
		async () => (await import('./commands/check.ts')).checkCommand,
	);
	for (const command of program.commands.filter((one) => one.name() !== 'check')) {
		command.option('--variant <what>', 'measure a variant, a git ref or a folder in place of the files');
	}
	for (const command of program.commands.filter((one) => ['try', 'run', 'compare'].includes(one.name()))) {
		const use =
			command.name() === 'compare' ? 'measure each arm without this history and after it' : 'put this history first';
		command.option('--after <history file>', `${use}: a session file, or a list of messages`);
	}
	for (const command of program.commands.filter((one) => ['run', 'compare', 'eval'].includes(one.name()))) {
		command
			.optionsGroup('Reports:')
			.option('--junit <file>', 'write JUnit XML')
			.option('--markdown <file>', 'write Markdown for a pull request')
			.option('--html <file>', 'write one self-contained page, with charts and every shot');
	}

	define(
		program
			.command('quiz')
			.argument('<skill>', 'a name or a path')
			.option('--source <file or URL>', 'what the skill was made from; repeatable', repeated)
			.option('--fix', 'propose fixes for the failures, and apply them if you agree')
			.option('--judge-model <name>', 'the Claude model that drafts, judges and fixes (default: sonnet)'),
		'Check a knowledge skill against its source.',
		'quiz brewing --source talk.vtt --fix',
		async () => (await import('./commands/quiz.ts')).quizCommand,
	);

	const writer = ['--writer-model <name>', 'the Claude model that writes (default: sonnet)'] as const;
	define(
		program
			.command('draft')
			.argument('<skill>')
			.option(...writer),
		'Draft about 20 cases for a skill, to keep, edit or drop.',
		'draft svelte-runes',
		async () => (await import('./commands/draft.ts')).draftCommand,
	);
	define(
		program
			.command('ablate')
			.argument('<skill>')
			.addOption(new Option('--retest').hideHelp())
			.option('--no-retest', 'give every case all its --shots, and retest none'),
		'Drop one clause of the description at a time, to see what each does.',
		'ablate svelte-runes --model offline',
		async () => (await import('./commands/ablate.ts')).ablateCommand,
	);
	define(
		program
			.command('suggest')
			.argument('<skill>')
			.option(...writer)
			.option('--rounds <n>', 'rounds of rewriting (default: 1)', Number)
			.addOption(new Option('--retest').hideHelp())
			.option('--no-retest', 'give every holdout case all its --shots, and retest none'),
		'Compare rewrites of the description, and test the best on the holdout cases.',
		'suggest svelte-runes',
		async () => (await import('./commands/suggest.ts')).suggestCommand,
	);

	define(
		program
			.command('usage')
			.option('--review', 'review the listed prompts, and keep some as cases')
			.option('--no-headless', 'leave out sessions of "claude -p" and the SDK'),
		'Count how your own Claude Code sessions used each skill. It is free, and sends nothing.',
		'usage --no-headless',
		async () => (await import('./commands/usage.ts')).usageCommand,
	);

	const hook = program
		.command('hook')
		.description('List, install and remove activation hooks, and draft and explain rules.');
	hook.addHelpText('after', '\nExample:\n  skillwatch hook install forced-eval');
	define(
		hook.command('list'),
		'List the hooks that --hook can name.',
		'hook list',
		async () => (await import('./commands/hook.ts')).listCommand,
	);
	define(
		hook
			.command('install')
			.argument('<name>', 'a preset, a hook folder or a script')
			.option('--replace', 'remove the other UserPromptSubmit hooks'),
		"Copy a hook into the project's .claude, your own (--user) or a plugin (--plugin), and add it to the settings.",
		'hook install forced-eval --user',
		async () => (await import('./commands/hook.ts')).installCommand,
	);
	define(
		hook.command('remove').argument('<name>'),
		'Remove an installed hook from the settings, and delete its copy.',
		'hook remove forced-eval',
		async () => (await import('./commands/hook.ts')).removeCommand,
	);
	define(
		hook.command('init-rules'),
		"Draft a first skill-rules.json from the skills' names and descriptions. It is free.",
		'hook init-rules --plugin my-plugin',
		async () => (await import('./commands/hook.ts')).initRulesCommand,
	);
	define(
		hook
			.command('explain')
			.argument('<prompt>')
			.option('--file <path>', 'treat this file as recently edited; repeatable', repeated),
		'Score a prompt against skill-rules.json, part by part.',
		'hook explain "Add a login form" --file src/routes/+page.server.ts',
		async () => (await import('./commands/hook.ts')).explainCommand,
	);

	define(
		program
			.command('clean')
			.option('--results [days]', 'also remove stored shots of arms not run for this many days (default: 30)'),
		'Remove leftover sandboxes: staged folders, and with DAYTONA_API_KEY your Daytona ones.',
		'clean --results 90',
		async () => (await import('./commands/clean.ts')).cleanCommand,
	);

	const skills = program.command('skills').description('Install the skills with which a coding agent uses skillwatch.');
	skills.addHelpText('after', '\nExample:\n  skillwatch skills install');
	define(
		skills.command('install').option('--force', 'also replace a copy that you have edited'),
		"Copy skill-tune and skill-eval into the project's .claude/skills, or your own (--user).",
		'skills install --user',
		async () => (await import('./commands/skills.ts')).installSkillsCommand,
	);
	define(
		program
			.command('completion')
			.addArgument(new Argument('<shell>', 'the shell that will run the script').choices(['bash', 'zsh', 'fish']))
			.addOption(new Option('--line <text>').hideHelp())
			.addOption(new Option('--word <text>').hideHelp()),
		'Print a script that completes commands, flags and skill names in your shell.',
		'completion fish > ~/.config/fish/completions/skillwatch.fish',
		async () => (await import('./commands/completion.ts')).completionFor(program),
	);

	// Only now, since commands inherit what is set before they are made.
	return program.allowExcessArguments();
}
