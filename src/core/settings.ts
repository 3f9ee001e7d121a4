import * as z from 'zod';
import {agentNames, type AgentName} from './agent-names.ts';
import {ownModel} from './arm.ts';
import {names} from './parse-flags.ts';
import {didYouMean} from './problem.ts';
import {problemKinds} from './problem-kinds.ts';

function whole(least: number, most: number): z.ZodType<number> {
	const rule = `must be a whole number from ${least} to ${most}`;
	return z.number(rule).int(rule).min(least, rule).max(most, rule);
}

const secondsRule = 'must be a number of seconds, above 0 and at most 86400';
const seconds = z.number(secondsRule).positive(secondsRule).max(86_400, secondsRule);
const shareRule = 'must be a number from 0 to 1';
export const agentRule = `must be ${agentNames.slice(0, -1).join(', ')} or ${agentNames.at(-1)}`;
const flag = z.boolean('must be true or false');
const endpointRule = 'must be a URL such as http://localhost:8080/v1, with no password or query';

function isEndpoint(text: string): boolean {
	return /^https?:\/\/[^@?#]+$/.test(text) && URL.canParse(text);
}

/** The value of `dryRun` in a dry run. No file can hold it, so skillwatch.yaml cannot make every run pass unmeasured. */
export const dryRunOn = Symbol('dry run');

export const defaultModel = 'haiku';

/** Another agent uses the model of the user's own sessions. */
export function defaultModelOf(agent: AgentName): string {
	return agent === 'claude' ? defaultModel : ownModel;
}

/** The shared flags, which skillwatch.yaml may also hold. */
export const settingsSchema = z.object({
	user: flag.default(false),
	context: z
		.enum(['default', 'clean', 'project', 'personal'], 'must be default, clean, project or personal')
		.default('default'),
	session: z.enum(['interactive', 'headless'], 'must be interactive or headless').default('interactive'),
	cases: names,
	skill: names,
	plugin: names,
	tag: names,
	skipTag: names,
	case: names,
	agent: z.enum(agentNames, agentRule).default('claude'),
	model: z
		.string('must be a model name')
		.regex(/^[^\s-]\S*$/, 'must be a model name')
		.default(defaultModel),
	endpoint: z.string(endpointRule).refine(isEndpoint, endpointRule).optional(),
	ctxLimit: whole(1, 100_000_000).optional(),
	hook: z.string('must be a hook name or a path').min(1, 'must be a hook name or a path').default('project'),
	shots: whole(1, 1000).default(3),
	turns: whole(1, 50).default(1),
	timeout: seconds.default(60),
	decideAfter: seconds.default(20),
	fresh: flag.default(false),
	/** Unset, the watch loop retests and `compare` does not. */
	retest: flag.optional(),
	sandbox: z.enum(['local', 'daytona'], 'must be local or daytona').default('local'),
	sandboxes: whole(1, 64).default(1),
	keepWarm: flag.default(false),
	concurrency: whole(1, 256).default(8),
	claude: z.string('must be a path').optional(),
	reuse: flag.default(true),
	maxCost: z.number('must be an amount in dollars').nonnegative('must not be negative').default(2),
	maxShots: whole(0, 10_000_000).optional(),
	yes: flag.default(false),
	/** Never from skillwatch.yaml. */
	trust: flag.default(false),
	dryRun: z.custom<symbol>((value) => value === dryRunOn, 'can only be given as the flag --dry-run').optional(),
	threshold: z.number(shareRule).min(0, shareRule).max(1, shareRule).default(0.5),
	json: flag.default(false),
	/** Whether the workbench takes the wheel and clicks. */
	mouse: flag.default(true),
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
	/** Whether a flag or skillwatch.yaml names the model. */
	readonly modelChosen?: boolean;
	/** The project's file, the settings that come from it and from no flag, and its own `yes`. */
	readonly config?: {readonly file: string; readonly names: readonly string[]; readonly yes: boolean};
};
export type Context = Settings['context'];
