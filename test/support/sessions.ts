// Has the real `claude` write session files in a scratch home. The model is scripted by words in the prompt.
import {mkdirSync} from 'node:fs';
import {join} from 'node:path';
import {execa} from 'execa';
import {packagedClaude} from './claude.ts';
import {dummyKey, environmentFor} from './environment.ts';
import {makeScratch, readFiles, skill, writeFiles, type Scratch} from './scratch.ts';
import {startModel, type Script, type ScriptedModel} from './scripted-model.ts';
import {startInTerminal} from './terminal.ts';
import {until} from './until.ts';

export const sessionSkills = {
	'.claude/skills/pdf/SKILL.md': skill('Fill in PDF forms and merge PDF documents'),
	'.claude/skills/charts/SKILL.md': skill('Draw revenue histograms with labelled axes'),
	'.claude/skills/research/SKILL.md': skill('Research a topic at length', {context: 'fork'}),
	'.claude/skills/idle/SKILL.md': skill('Translate Latin poetry'),
	'.claude/skills/deploy/SKILL.md': skill('Deploy the site', {'disable-model-invocation': true}),
};

/** "[pdf]" in the last message calls that skill, and "{pdf}" starts a subagent that does. */
const script: Script = ({body}) => {
	const {content = ''} = body.messages.findLast(({role}) => role === 'user') ?? {};
	const blocks = typeof content === 'string' ? [{type: 'text', text: content}] : content;
	const said = blocks.findLast(({text}) => text && !text.startsWith('<system-reminder>'))?.text ?? '';
	if (!body.tools?.length || blocks.some(({type}) => type === 'tool_result')) return {};
	const [, delegated] = /\{(\w+)\}$/.exec(said.trim()) ?? [];
	const input = {description: 'Help', prompt: `Do it [${delegated}]`};
	if (delegated) return {calls: [{name: 'Agent', input: {...input, subagent_type: 'general-purpose'}}]};
	return {calls: /\[([\w ]+)\]$/.exec(said.trim())?.[1]?.split(' ')};
};

const interactiveEnv = {
	CI: undefined,
	CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
	// A subagent in the background would end at any time, and start a turn of its own.
	CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
};

export type Interactive = {
	/** Types a prompt or a command, and waits for its end. */
	send(text: string, done?: RegExp): Promise<void>;
	/** Goes back to before the last prompt. */
	rewind(): Promise<void>;
	exit(): Promise<void>;
};

export type SessionWriter = {
	readonly scratch: Scratch;
	readonly model: ScriptedModel;
	/** One `claude -p`. Returns the session's id. */
	headless(prompt: string, options?: {cwd?: string; args?: readonly string[]}): Promise<string>;
	interactive(args?: readonly string[]): Promise<Interactive>;
};

export async function startSessionWriter(claude = packagedClaude): Promise<SessionWriter> {
	const scratch = makeScratch(sessionSkills);
	const model = await startModel(script);
	writeFiles(scratch.home, {
		'.claude.json': {
			hasCompletedOnboarding: true,
			customApiKeyResponses: {approved: [dummyKey.slice(-20)], rejected: []},
			projects: {[scratch.project]: {hasTrustDialogAccepted: true}},
		},
		'.claude/settings.json': {permissions: {defaultMode: 'default', disableAutoMode: 'disable'}},
	});
	const command: [string, ...string[]] = claude.endsWith('.js') ? [process.execPath, claude] : [claude];

	return {
		scratch,
		model,
		async headless(prompt, {cwd = scratch.project, args = []} = {}) {
			mkdirSync(cwd, {recursive: true});
			const [program, ...words] = [...command, '-p', prompt, '--output-format', 'json', ...args];
			const env = environmentFor(scratch, model);
			const {stdout} = await execa(program, words, {cwd, env, extendEnv: false, stdin: 'ignore'});
			return (JSON.parse(stdout) as {session_id: string}).session_id;
		},
		async interactive(args = []) {
			const terminal = startInTerminal(scratch, model, args, {command, env: interactiveEnv});
			const screen = (): string => terminal.rows().join('\n');
			const emptyInput = /─\n❯\s*(?:Try ".*)?\n─/;
			const replies = (): number =>
				Object.entries(readFiles(join(scratch.home, '.claude/projects')))
					.filter(([path]) => !path.includes('subagents'))
					.flatMap(([, text]) => text.split('\n'))
					.filter((line) => line.includes('"type":"assistant"') && line.includes('"text":"OK"')).length;
			const enter = async (text: string): Promise<void> => {
				await terminal.shows(emptyInput);
				terminal.type(text);
				await until(() => screen().replaceAll('\u00A0', ' ').includes(`─\n❯ ${text}`));
				terminal.type('\r');
			};
			// A dialog is drawn before it listens to keys, so a key that follows at once can be lost.
			const pressUntil = async (key: string, isDone: () => boolean, tries = 6): Promise<void> => {
				terminal.type(key);
				await until(isDone, 10_000).catch((cause: unknown) => {
					if (tries === 1) throw new Error(`The key had no effect:\n${screen()}`, {cause});
					return pressUntil(key, isDone, tries - 1);
				});
			};
			return {
				async send(text, done) {
					await terminal.shows(emptyInput);
					const before = replies();
					await enter(text);
					await (done ? terminal.shows(done) : until(() => replies() > before));
					await until(() => !screen().includes('esc to interrupt'));
				},
				async rewind() {
					await enter('/rewind');
					await terminal.shows(/\(current\)/);
					await pressUntil('\u001B[A', () => !/❯ \(current\)/.test(screen()));
					await pressUntil('\r', () => /Restore conversation/.test(screen()));
					await pressUntil('\r', () => !/Restore conversation/.test(screen()) && /─\n❯\s\S/.test(screen()));
					// The prompt is put back for editing.
					terminal.type('\u0015');
				},
				async exit() {
					await enter('/exit');
					await terminal.ended();
				},
			};
		},
	};
}
