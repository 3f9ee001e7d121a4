import {Option, type Command} from 'commander';

/** Flags as commander gives them. Each command parses its own with zod. */
export type Flags = Record<string, unknown>;

const toNumber = (text: string): number => (text.trim() === '' ? Number.NaN : Number(text));

export function repeated(value: string, earlier: string[] = []): string[] {
	return [...earlier, value];
}

function option(flags: string, description: string, parse?: typeof toNumber | typeof repeated): Option {
	const made = new Option(flags, description);
	return parse
		? made.argParser<unknown>((value, earlier) => parse(value, Array.isArray(earlier) ? earlier.map(String) : []))
		: made;
}

// Defaults are only described here: they live in core/settings.ts, below skillwatch.yaml in precedence.
const groups = {
	project: () => [
		option('-C <dir>', 'the project (default: here)'),
		option('--user', 'take your personal skills and prompt hooks as the project'),
		option('--context <kind>', 'clean, project or personal (default: clean)'),
	],
	cases: () => [
		option('--cases <file>', 'read cases from this file or folder; repeats', repeated),
		option('--skill <name>', "only this skill's cases; repeats", repeated),
		option('--tag <tag>', 'only cases with this tag; repeats', repeated),
		option('--case <id>', 'only this case; repeats', repeated),
	],
	arm: () => [
		option('--model <name>', 'a Claude model, "offline", or a model of the endpoint (default: haiku)'),
		option('--endpoint <url>', 'an OpenAI-compatible server to use in place of Claude Code'),
		option('--ctx-limit <tokens>', "the endpoint's context size; a shot that would overflow it is an error", toNumber),
		option('--hook <name>', 'a name from "hook list", a script, or project+<name> (default: project)'),
	],
	shots: () => [
		option('--shots <n>', 'shots for each case (default: 3)', toNumber),
		option('--turns <n>', 'turns for each shot; above 1, the model may read files (default: 1)', toNumber),
		option('--timeout <s>', 'seconds of silence that make a shot an error (default: 60)', toNumber),
		option('--decide-after <s>', 'seconds of answer text that count as "no skill" (default: 20)', toNumber),
		option('--fresh', 'ignore stored shots'),
	],
	where: () => [
		option('--sandbox <kind>', 'local or daytona (default: local)'),
		option('--sandboxes <n>', 'Daytona sandboxes to spread the shots over (default: 1)', toNumber),
		option('--keep-warm', "leave a command's Daytona sandboxes up for the next launch"),
		option('-j, --concurrency <n>', 'shots at once (default: 8)', toNumber),
		option('--no-reuse', 'use each claude process for one shot only'),
		option('--claude <path>', 'the claude to run (default: on PATH, else the packaged one)'),
	],
	spending: () => [
		option('--max-cost <usd>', 'stop before spending more (default: 2)', toNumber),
		option('--max-shots <n>', 'stop after this many shots', toNumber),
		option('--yes', 'do not ask first'),
	],
	results: () => [
		option('--threshold <rate>', 'the rate at which a case passes (default: 0.5)', toNumber),
		option('--json', 'print JSON'),
	],
};

export function withSharedFlags(command: Command): Command {
	for (const [name, options] of Object.entries(groups)) {
		for (const made of options()) command.addOption(made.helpGroup(`${name.charAt(0).toUpperCase()}${name.slice(1)}:`));
	}
	return command;
}
