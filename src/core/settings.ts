import * as z from 'zod';
import {agentNames, type AgentName} from './agent-names.ts';
import {ownModel} from './arm.ts';
import {flag, names, onOrOff} from './parse-flags.ts';
import {didYouMean} from './problem.ts';
import {problemKinds} from './problem-kinds.ts';

export function whole(least: number, most: number): z.ZodNumber {
	const rule = `must be a whole number from ${least} to ${most}`;
	return z.number(rule).int(rule).min(least, rule).max(most, rule);
}

const secondsRule = 'must be a number of seconds, above 0 and at most 86400';
const seconds = z.number(secondsRule).positive(secondsRule).max(86_400, secondsRule);
const shareRule = 'must be a number from 0 to 1';
export const agentRule = `must be ${agentNames.slice(0, -1).join(', ')} or ${agentNames.at(-1)}`;
export const modelName = z.string('must be a model name').regex(/^[^\s-]\S*$/, 'must be a model name');
const endpointRule = 'must be a URL such as http://localhost:8080/v1, with no password or query';

function isEndpoint(text: string): boolean {
	return /^https?:\/\/[^@?#]+$/.test(text) && URL.canParse(text);
}

/** The value of `dryRun` in a dry run. No file can hold it, so skillwatch.yaml cannot make every run pass unmeasured. */
export const dryRunOn = Symbol('dry run');

export const defaultModel = 'haiku';
export const defaultDecideAfter = 20;
/** How many shots are sent at once before any reply has shown that the API takes them. */
export const firstConcurrency = 8;

/** Another agent uses the model of the user's own sessions. */
export function defaultModelOf(agent: AgentName): string {
	return agent === 'claude' ? defaultModel : ownModel;
}

/** The shared flags, under the titles that the help gives them. skillwatch.yaml may also hold them. */
export const settingGroups = {
	Project: {
		user: flag('--user', 'use your personal skills and prompt hooks as the project'),
		plugin: flag('--plugin <name>', 'load only this plugin of a marketplace; repeatable', names),
		with: flag(
			'--with <folder>',
			'also load this plugin or skills folder, as your users may have it; repeatable',
			names,
		),
		/** Never from skillwatch.yaml. */
		trust: flag('--trust', "run the project's programs and use its endpoints without asking"),
		session: flag(
			'--session <kind>',
			'measure a person\'s request, or that of "claude -p": interactive or headless',
			z.enum(['interactive', 'headless'], 'must be interactive or headless').default('interactive'),
		),
		context: flag(
			'--context <kind>',
			"default (what the skills' users have), clean, project or personal",
			z
				.enum(['default', 'clean', 'project', 'personal'], 'must be default, clean, project or personal')
				.default('default'),
		),
	},
	Cases: {
		cases: flag('--cases <file>', 'read cases from this file or folder; repeatable', names),
		skill: flag('--skill <name>', "only this skill's cases; takes globs; repeatable", names),
		tag: flag('--tag <tag>', 'only cases with this tag; repeatable', names),
		skipTag: flag('--skip-tag <tag>', 'leave out cases with this tag, such as inferred; repeatable', names),
		case: flag('--case <id>', 'only this case; repeatable', names),
	},
	Setup: {
		agent: flag('--agent <name>', 'claude, codex, gemini or opencode', z.enum(agentNames, agentRule).default('claude')),
		model: flag(
			'--model <name>',
			`a model of the agent or endpoint, "default" or "offline" (default for claude: ${defaultModel})`,
			modelName.default(defaultModel),
		),
		endpoint: flag(
			'--endpoint <url>',
			'an OpenAI-compatible server to use in place of Claude Code',
			z.string(endpointRule).refine(isEndpoint, endpointRule).optional(),
		),
		ctxLimit: flag(
			'--ctx-limit <tokens>',
			"the endpoint's context size; a shot that would overflow it is an error",
			whole(1, 100_000_000).optional(),
		),
		hook: flag(
			'--hook <name>',
			'a name from "hook list", a script, or project+<name>',
			z.string('must be a hook name or a path').min(1, 'must be a hook name or a path').default('project'),
		),
	},
	Shots: {
		shots: flag('--shots <n>', 'shots for each case', whole(1, 1000).default(3)),
		turns: flag('--turns <n>', 'turns for each shot; above 1, the model may read files', whole(1, 50).default(1)),
		timeout: flag('--timeout <s>', 'seconds of silence that make a shot an error', seconds.default(60)),
		decideAfter: flag(
			'--decide-after <s>',
			'seconds of answer text that count as "no skill"',
			seconds.default(defaultDecideAfter),
		),
		fresh: flag('--fresh', 'ignore stored shots'),
	},
	Where: {
		sandbox: flag(
			'--sandbox <kind>',
			'local or daytona',
			z.enum(['local', 'daytona'], 'must be local or daytona').default('local'),
		),
		sandboxes: flag('--sandboxes <n>', 'Daytona sandboxes to spread the shots over', whole(1, 64).default(1)),
		keepWarm: flag('--keep-warm', "leave a command's Daytona sandboxes running for the next command"),
		concurrency: flag(
			'-j, --concurrency <n>',
			'shots at once (default: 8, and up to 32 once replies arrive)',
			whole(1, 256).optional(),
		),
		reuse: flag('--no-reuse', 'use each process for one shot only', onOrOff.default(true)),
		claude: flag(
			'--claude <path>',
			'the claude to run (default: on PATH, else the packaged one)',
			z.string('must be a path').optional(),
		),
	},
	Spending: {
		maxCost: flag(
			'--max-cost <usd>',
			'stop before spending more',
			z.number('must be an amount in dollars').nonnegative('must not be negative').default(2),
		),
		maxShots: flag('--max-shots <n>', 'stop after this many shots', whole(0, 10_000_000).optional()),
		dryRun: flag(
			'--dry-run',
			'print the plan and its cost, send nothing, exit 0',
			z.custom<symbol>((value) => value === dryRunOn, 'can only be given as the flag --dry-run').optional(),
		),
		yes: flag('--yes', 'do not ask first'),
	},
	Results: {
		threshold: flag(
			'--threshold <rate>',
			'the rate or score that passes (default: 0.5; for eval and quiz, 1)',
			z.number(shareRule).min(0, shareRule).max(1, shareRule).default(0.5),
		),
		json: flag('--json', 'print JSON'),
	},
};

export const settingsSchema = z.object({
	...settingGroups.Project,
	...settingGroups.Cases,
	...settingGroups.Setup,
	...settingGroups.Shots,
	...settingGroups.Where,
	...settingGroups.Spending,
	...settingGroups.Results,
	/** Unset, the watch loop retests and `compare` does not. */
	retest: onOrOff.optional(),
	/** Whether the workbench takes the wheel and clicks. */
	mouse: onOrOff.default(true),
	hookFiles: names,
	passEnv: names,
	/** The ids of the kinds of problem that are not shown. */
	mute: names.superRefine((ids, context) => {
		const unknown = ids.find((id) => !Object.hasOwn(problemKinds, id));
		if (unknown === undefined) return;
		const advice = didYouMean(unknown, Object.keys(problemKinds)).replace(/\.$/, '');
		context.addIssue({code: 'custom', message: `has "${unknown}", which is not the id of a kind of problem.${advice}`});
	}),
});

export type Settings = z.infer<typeof settingsSchema> & {
	readonly concurrency: number;
	readonly concurrencyChosen?: boolean;
	/** Whether a flag or skillwatch.yaml names the model. */
	readonly modelChosen?: boolean;
	/** The project's file, the settings that come from it and from no flag, and its own `yes`. */
	readonly config?: {readonly file: string; readonly names: readonly string[]; readonly yes: boolean};
};
export type Context = Settings['context'];
