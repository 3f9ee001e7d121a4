// What the command line, its help, completion, the manual and the library know of each command.
import * as z from 'zod';
import {commaList} from '../core/lists.ts';
import {flag, names, onOrOff, optionalText} from '../core/parse-flags.ts';
import {modelName, whole} from '../core/settings.ts';
import {agentList} from '../session/agents.ts';
import {
	namesIn,
	noOptions,
	reportFiles,
	sharedExcept,
	type Action,
	type Definition,
	type SharedName,
} from './definition.ts';

const variant = flag(
	'--variant <what>',
	'measure a variant, a git ref or a folder in place of the files',
	optionalText,
);

const after = flag(
	'--after <history file>',
	'put this history first: a session file, or a list of messages',
	optionalText,
);

const writerOptions = z.object({
	writerModel: flag(
		'--writer-model <name>',
		'the Claude model that writes, or none (default: sonnet)',
		modelName.optional(),
	),
});

const commaNames = names.transform((values) => commaList(...values));

const daysRule = 'takes a whole number of days';
const days = z.union(
	[z.literal(true).transform(() => 30), z.string().regex(/^\d+$/, daysRule).transform(Number)],
	daysRule,
);

// These apply to the shots of check --live and --hooks.
const ofShots: SharedName[] = ['timeout', 'decideAfter', 'sandboxes', 'keepWarm', 'maxShots'];

const reading = ['C', 'user', 'plugin', 'json'] as const;
// --trust lets the "yes" of skillwatch.yaml count.
const writing = {shared: [...reading, 'yes'], alsoReads: ['trust']} as const;

/**
 * In the order of the help. A command that the library lacks is loaded as a plain `Action`, which keeps its modules out
 * of the library's types.
 */
export const commands = {
	try: {
		name: 'try',
		summary: 'Take new shots of one prompt, and show how often each skill loads.',
		example: 'try "My counter is stuck" --expect svelte-runes',
		operand: {
			usage: '<prompt>',
			help: 'what a user would type, or - to read it from standard input; put -- before a leading dash',
		},
		options: z.object({
			prompt: z.string('must be text'),
			expect: flag('--expect <skill>', 'the skill that should fire, or "none"; repeatable', names),
			forbid: flag('--forbid <skill>', 'a skill that must not fire; repeatable', names),
			save: flag('--save', 'keep the prompt as a case, with its --expect and --forbid'),
			variant,
			after,
		}),
		shared: sharedExcept(...namesIn('Cases')),
		load: async () => (await import('./run/run.ts')).tryAction,
	},
	run: {
		name: 'run',
		summary: 'Measure every selected case once, for scripts and CI.',
		example: 'run --tag smoke --json',
		options: z.object({variant, after, ...reportFiles}),
		shared: sharedExcept(),
		load: async () => (await import('./run/run.ts')).runAction,
	},
	compare: {
		name: 'compare',
		summary: 'Measure several setups side by side, and give a verdict on each against the first.',
		example: 'compare --against main',
		options: z.object({
			against: flag(
				'--against <what>',
				'the baseline: a variant, a folder, a git ref, or main...HEAD for the merge base',
				optionalText,
			),
			agents: flag('--agents <a,b>', 'one setup for each agent', agentList),
			hooks: flag('--hooks <a,b>', 'one setup for each hook', commaNames),
			models: flag('--models <a,b>', 'one setup for each model', commaNames),
			changed: flag('--changed', 'only the cases that the difference between the variants can affect'),
			retest: flag('--retest', 'take new shots of the cases whose result changed; a confirmed loss exits 1'),
			variant,
			after: flag(
				'--after <history file>',
				'measure each setup without this history and after it: a session file, or a list of messages',
				optionalText,
			),
			...reportFiles,
		}),
		shared: sharedExcept(),
		load: async () => (await import('./compare/compare.ts')).compareAction,
	},
	eval: {
		name: 'eval',
		summary: 'Grade final answers, with the skills and without.',
		example: 'eval --tag smoke --shots 1',
		options: z.object({
			ablation: flag(
				'--ablation <mode>',
				'with-without, or none to leave out the setup without skills (default: with-without)',
				z.enum(['none', 'with-without'], 'must be none or with-without').optional(),
			),
			against: flag(
				'--against <what>',
				'compare the skills with a variant, a git ref or a folder instead',
				optionalText,
			),
			judgeModel: flag('--judge-model <name>', 'the Claude model that judges (default: sonnet)', modelName.optional()),
			runs: flag('--runs <n>', 'the same as --shots', whole(1, 1000).optional()),
			allowTools: flag(
				'--allow-tools <a,b>',
				'let cases use these tools that write or run commands, in the sandbox',
				names,
			),
			scaffold: flag('--scaffold', "run the cases' scaffold scripts, in the sandbox"),
			showHoldout: flag('--show-holdout', 'show the holdout cases and their answers'),
			variant,
			...reportFiles,
		}),
		shared: sharedExcept('session', 'decideAfter'),
		load: async () => (await import('./eval/evaluate.ts')).evalAction,
	},
	check: {
		name: 'check',
		summary: 'Show what was found, what the model will see, and what is wrong. Free, except with --live.',
		example: 'check --model sonnet',
		options: z.object({
			agents: flag('--agents <a,b>', 'print a table of how each of these agents lists each skill', agentList),
			hooks: flag('--hooks', 'also run the hooks and show their text; they may spend'),
			live: flag('--live', 'test your account with four shots of a built-in skill; asks first, and stops at $0.08'),
			strict: flag('--strict', 'exit 1 on warnings too'),
			verbose: flag('--verbose', 'show every problem, and every description as the model sees it'),
		}),
		shared: sharedExcept(...ofShots, 'ctxLimit', 'shots', 'fresh', 'concurrency', 'threshold'),
		alsoReads: ofShots,
		load: async () => (await import('./check/check.ts')).checkAction,
	},
	quiz: {
		name: 'quiz',
		summary: 'Check a knowledge skill against its source.',
		example: 'quiz brewing --source talk.vtt --fix',
		operand: {usage: '<skill>', help: 'a name or a path'},
		options: z.object({
			source: flag('--source <file or URL>', 'what the skill was made from; repeatable', names),
			fix: flag('--fix', 'propose fixes for the failures, and apply them if you agree'),
			judgeModel: flag(
				'--judge-model <name>',
				'the Claude model that drafts, judges and fixes (default: sonnet)',
				modelName.optional(),
			),
		}),
		shared: sharedExcept('session', 'user', ...namesIn('Cases'), 'hook', 'shots', 'turns', 'decideAfter'),
		alsoReads: ['user'],
		load: async (): Promise<Action> => (await import('./quiz/quiz.ts')).quizAction,
	},
	draft: {
		name: 'draft',
		summary: 'Draft about 20 cases for a skill, to keep, edit or drop.',
		example: 'draft svelte-runes',
		operand: {usage: '<skill>'},
		options: writerOptions,
		shared: ['C', 'user', 'plugin', 'trust', 'timeout', 'fresh', ...namesIn('Where', 'Spending'), 'json'],
		// They change which skills and cases the project has.
		alsoReads: ['agent', 'cases'],
		load: async (): Promise<Action> => (await import('./authoring/commands.ts')).draftAction,
	},
	ablate: {
		name: 'ablate',
		summary: 'Drop one clause of the description at a time, to see what each does.',
		example: 'ablate svelte-runes --model offline',
		operand: {usage: '<skill>'},
		options: z.object({
			retest: flag('--no-retest', 'give every case all its --shots, and retest none', onOrOff.optional()),
		}),
		shared: sharedExcept(),
		load: async (): Promise<Action> => (await import('./authoring/commands.ts')).ablateAction,
	},
	suggest: {
		name: 'suggest',
		summary: 'Find a fix for a skill that does not fire, and show that it works. It needs no cases.',
		example: 'suggest svelte-runes',
		operand: {usage: '<skill>'},
		options: writerOptions.extend({
			candidate: flag('--candidate <text>', 'a description of your own, raced with the others; repeatable', names),
			rounds: flag('--rounds <n>', 'the most rounds of rewriting', whole(1, 5).default(4)),
			retest: flag(
				'--no-retest',
				'give every case of the last test all its --shots, and retest none',
				onOrOff.optional(),
			),
		}),
		shared: sharedExcept(),
		load: async (): Promise<Action> => (await import('./suggest/action.ts')).suggestAction,
	},
	fit: {
		name: 'fit',
		summary: 'Shorten descriptions until every one is sent, and show that no case is lost.',
		example: 'fit --writer-model none',
		options: writerOptions.extend({
			maxChars: flag(
				'--max-chars <n>',
				"the most characters for this project's descriptions together",
				whole(1, 10_000_000).optional(),
			),
		}),
		shared: sharedExcept('shots'),
		load: async () => (await import('./fit/action.ts')).fitAction,
	},
	usage: {
		name: 'usage',
		summary: 'Count how your own Claude Code sessions used each skill. It is free, and sends nothing.',
		example: 'usage --no-headless',
		options: z.object({
			review: flag('--review', 'review the listed prompts, and keep some as cases'),
			headless: flag('--no-headless', 'leave out sessions of "claude -p" and the SDK', onOrOff.optional()),
		}),
		shared: ['C', 'user', 'plugin', 'skill', 'json'],
		alsoReads: ['agent'],
		load: async (): Promise<Action> => (await import('./usage/usage.ts')).usageAction,
	},
	hookList: {
		name: 'hook list',
		summary: 'List the hooks that --hook can name.',
		example: 'hook list',
		options: noOptions,
		shared: reading,
		alsoReads: ['hook'],
		load: async (): Promise<Action> => (await import('./hook/actions.ts')).listAction,
	},
	hookInstall: {
		name: 'hook install',
		summary:
			"Copy a hook into the project's .claude, your own (--user) or a plugin (--plugin), and add it to the settings.",
		example: 'hook install forced-eval --user',
		operand: {usage: '<name>', help: 'a preset, a hook folder or a script'},
		options: z.object({replace: flag('--replace', 'remove the other UserPromptSubmit hooks')}),
		...writing,
		load: async (): Promise<Action> => (await import('./hook/actions.ts')).installAction,
	},
	hookRemove: {
		name: 'hook remove',
		summary: 'Remove an installed hook from the settings, and delete its copy.',
		example: 'hook remove forced-eval',
		operand: {usage: '<name>'},
		options: noOptions,
		...writing,
		load: async (): Promise<Action> => (await import('./hook/actions.ts')).removeAction,
	},
	hookInitRules: {
		name: 'hook init-rules',
		summary: "Draft a first skill-rules.json from the skills' names and descriptions. It is free.",
		example: 'hook init-rules --plugin my-plugin',
		options: noOptions,
		shared: writing.shared,
		// It may probe the listing.
		alsoReads: ['trust', 'context', 'session', 'agent', 'model', 'claude'],
		load: async (): Promise<Action> => (await import('./hook/rules.ts')).initRulesAction,
	},
	hookExplain: {
		name: 'hook explain',
		summary: 'Score a prompt against skill-rules.json, part by part.',
		example: 'hook explain "Add a login form" --file src/routes/+page.server.ts',
		operand: {usage: '<prompt>'},
		options: z.object({
			file: flag('--file <path>', 'treat this file as recently edited; repeatable', names),
		}),
		shared: reading,
		load: async (): Promise<Action> => (await import('./hook/rules.ts')).explainAction,
	},
	clean: {
		name: 'clean',
		summary: 'Remove leftover sandboxes: staged folders, and with DAYTONA_API_KEY your Daytona ones.',
		example: 'clean --results 90',
		options: z.object({
			results: flag(
				'--results [days]',
				'also remove stored shots of setups not run for this many days (default: 30)',
				days.optional(),
			),
		}),
		shared: ['C', 'user', 'sandbox', 'yes', 'json'],
		alsoReads: ['trust'],
		load: async (): Promise<Action> => (await import('./clean/clean.ts')).cleanAction,
	},
	skillsInstall: {
		name: 'skills install',
		summary: "Copy skill-tune and skill-eval into the project's .claude/skills, or your own (--user).",
		example: 'skills install --user',
		options: z.object({force: flag('--force', 'also replace a copy that you have edited')}),
		shared: ['C', 'user', 'yes', 'json'],
		// --plugin is refused.
		alsoReads: ['trust', 'plugin'],
		load: async (): Promise<Action> => (await import('./skills/install.ts')).installAction,
	},
} satisfies Record<string, Definition>;
