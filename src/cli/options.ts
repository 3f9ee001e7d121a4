import {Option, type Command} from 'commander';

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
		option('--user', 'use your personal skills and prompt hooks as the project'),
		option('--plugin <name>', 'load only this plugin of a marketplace; repeatable', repeated),
		option('--trust', "run the project's programs and use its endpoints without asking"),
		option(
			'--session <kind>',
			'measure a person\'s request, or that of "claude -p": interactive or headless (default: interactive)',
		),
		option('--context <kind>', "default (what the skills' users have), clean, project or personal"),
	],
	cases: () => [
		option('--cases <file>', 'read cases from this file or folder; repeatable', repeated),
		option('--skill <name>', "only this skill's cases; takes globs; repeatable", repeated),
		option('--tag <tag>', 'only cases with this tag; repeatable', repeated),
		option('--skip-tag <tag>', 'leave out cases with this tag, such as inferred; repeatable', repeated),
		option('--case <id>', 'only this case; repeatable', repeated),
	],
	arm: () => [
		option('--agent <name>', 'claude, codex, gemini or opencode (default: claude)'),
		option('--model <name>', 'a model of the agent or endpoint, "default" or "offline" (default for claude: haiku)'),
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
		option('--keep-warm', "leave a command's Daytona sandboxes running for the next command"),
		option('-j, --concurrency <n>', 'shots at once (default: 8)', toNumber),
		option('--no-reuse', 'use each process for one shot only'),
		option('--claude <path>', 'the claude to run (default: on PATH, else the packaged one)'),
	],
	spending: () => [
		option('--max-cost <usd>', 'stop before spending more (default: 2)', toNumber),
		option('--max-shots <n>', 'stop after this many shots', toNumber),
		option('--dry-run', 'print the plan and its cost, send nothing, exit 0'),
		option('--yes', 'do not ask first'),
	],
	results: () => [
		option('--threshold <rate>', 'the rate or score that passes (default: 0.5; for eval and quiz, 1)', toNumber),
		option('--json', 'print JSON'),
	],
};

const choosing = '--cases --skill --tag --skip-tag --case';
const installing = '-C --user --plugin --yes --json';

// Every command takes every shared flag, so that a script can pass one set to all. Its help lists those that it acts on.
const only: Readonly<Record<string, string>> = {
	check: `-C --user --plugin --trust --session --context ${choosing} --agent --model --endpoint --hook --turns --sandbox --no-reuse --claude --max-cost --dry-run --yes --json`,
	clean: '-C --user --sandbox --yes --json',
	usage: '-C --user --plugin --skill --json',
	list: '-C --user --plugin --json',
	explain: '-C --user --plugin --json',
	'init-rules': installing,
	install: installing,
	remove: installing,
	'skills install': '-C --user --yes --json',
	completion: '',
};
const allBut: Readonly<Record<string, string>> = {
	try: choosing,
	eval: '--session --decide-after',
	quiz: `--session --user ${choosing} --hook --shots --turns --decide-after`,
	draft: `--session --context ${choosing} --agent --model --endpoint --ctx-limit --hook --shots --turns --decide-after --threshold`,
};

export function hasDryRun(command: Command): boolean {
	return only[command.name()]?.includes('--dry-run') ?? true;
}

export function withSharedFlags(command: Command): Command {
	// The workbench's alone. With both forms, Commander fills in no default, which would override skillwatch.yaml.
	if (!command.parent)
		command
			.addOption(option('--mouse', '').hideHelp())
			.addOption(option('--no-mouse', 'leave the wheel and clicks to the terminal'));
	const [listed, unlisted] = [only, allBut].map((table) =>
		(table[`${command.parent?.name()} ${command.name()}`] ?? table[command.name()])?.split(' '),
	);
	for (const [name, options] of Object.entries(groups)) {
		for (const made of options()) {
			const flag = made.long ?? made.short ?? '';
			const isIdle = listed ? !listed.includes(flag) : (unlisted?.includes(flag) ?? false);
			command.addOption(made.helpGroup(`${name.charAt(0).toUpperCase()}${name.slice(1)}:`).hideHelp(isIdle));
		}
	}
	return command;
}
