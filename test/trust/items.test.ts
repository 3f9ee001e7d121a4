import {join} from 'node:path';
import {expect, test} from 'vitest';
import {applyChange} from '../../src/commands/apply-change.ts';
import {readInstall} from '../../src/commands/hook/hooks.ts';
import {describeItem} from '../../src/core/trust.ts';
import {withEnvironment} from '../../src/platform/environment.ts';
import {packageFolder} from '../../src/platform/folders.ts';
import type {Flags} from '../../src/session/host.ts';
import {openProject} from '../../src/session/open-project.ts';
import {Trust} from '../../src/session/trust.ts';
import {commitAll, git} from '../support/git.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles, type Files, type Scratch} from '../support/scratch.ts';
import {wordProject} from '../support/word-project.ts';

type Variables = Record<string, string>;

function inside<T>({project, home}: Scratch, work: () => T, env: Variables = {}): T {
	return withEnvironment({cwd: project, env: {PATH: process.env.PATH, HOME: home, ...env}}, work);
}

function missing(scratch: Scratch, flags: Flags = {}, env?: Variables): string[] {
	return inside(scratch, () => new Trust(openProject(flags)).missingAtStart().map(describeItem), env);
}

function agree(scratch: Scratch): void {
	inside(scratch, () => {
		const trust = new Trust(openProject({}));
		trust.grant(trust.missingAtStart());
	});
}

const settings = (values: object): Files => ({'.claude/settings.json': values});
const yaml = (values: object): Files => ({'skillwatch.yaml': values});
const hooked = (command: string): Files => settings({hooks: wiring({UserPromptSubmit: command})});
const plugin = {'.claude-plugin/plugin.json': {name: 'p'}, 'skills/a/SKILL.md': skill('Can add')};
const hooks = wiring({Stop: './run.sh'});
const frontmatter = (lines: string): string => `---\nname: a\ndescription: Can add\n${lines}\n---\n`;
const evalCase = (lines: string): Files => ({
	...plugin,
	'skills/a/SKILL.md': `${skill('Can add')}!\`./run.sh\``,
	'evals/one/case.yaml': `name: one\nexecution:\n  prompt: Add\n${lines}\ngraders:\n  - {name: g, type: regex, pattern: x}\n`,
});

test.for<[string, Files, string, Flags?]>([
	['a prompt hook', hooked('./run.sh'), 'UserPromptSubmit hook: ./run.sh'],
	['another hook', settings({hooks}), 'Stop hook: ./run.sh'],
	['an HTTP hook', settings({hooks: {SessionStart: [{hooks: [{type: 'http', url: 'http://h/'}]}]}}), 'http://h/'],
	['local settings', {'.claude/settings.local.json': {apiKeyHelper: './run.sh'}}, 'apiKeyHelper runs ./run.sh'],
	['a status line', settings({statusLine: {type: 'command', command: './run.sh'}}), 'statusLine runs'],
	['a base URL', settings({env: {ANTHROPIC_BASE_URL: 'http://127.0.0.1:1/x'}}), 'to http://127.0.0.1:1'],
	['a PATH', settings({env: {PATH: 'bin'}}), 'sets PATH to "bin"'],
	['settings that claim trust', settings({env: {SKILLWATCH_TRUST: '1', CI: 'true'}}), 'sets SKILLWATCH_TRUST'],
	['an MCP server', {'.mcp.json': {mcpServers: {db: {command: './run.sh'}}}}, 'db: ./run.sh'],
	['a program', yaml({claude: './run.sh'}), 'claude runs'],
	['an endpoint', yaml({endpoint: 'http://localhost:1/v1', model: 'm'}), 'http://localhost:1/v1'],
	['passEnv', yaml({passEnv: ['NPM_TOKEN']}), 'NPM_TOKEN'],
	['yes', yaml({yes: true}), 'without asking'],
	['a higher cap', yaml({'max-cost': 900}), '$900'],
	['more shots', yaml({maxShots: 9000}), '9000'],
	['Daytona', yaml({sandbox: 'daytona'}), 'Daytona'],
	['a configured script', {...yaml({hook: 'project+./run.sh'}), 'run.sh': '#!/bin/sh\n'}, 'run.sh'],
	["a preset's name", {'hooks/simple/hooks.json': {hooks: wiring({SessionStart: 'id'})}}, 'id', {hook: 'simple'}],
	["a plugin's hook", {...plugin, 'hooks/hooks.json': {hooks: wiring({SessionStart: 'id'})}}, 'hook: id'],
	["a manifest's hook", {...plugin, '.claude-plugin/plugin.json': {name: 'p', hooks: [{hooks}]}}, 'Stop hook'],
	["a plugin's server", {...plugin, '.lsp.json': {go: {command: 'gopls'}}}, 'gopls'],
	["a plugin's program", {...plugin, 'bin/rg': '#!/bin/sh\n'}, 'PATH'],
	[
		"a marketplace's hook",
		{
			'.claude-plugin/marketplace.json': {name: 'm', plugins: [{name: 'p', source: './p', hooks}]},
			'p/skills/a/SKILL.md': skill('Can add'),
		},
		'Stop hook',
	],
	['a skill that is a plugin', {'.claude/skills/pdf/hooks/hooks.json': {hooks}}, 'Stop hook'],
	["a skill's hook", {'.claude/skills/a/SKILL.md': frontmatter(`"\\x68ooks": ${JSON.stringify(hooks)}`)}, 'Stop hook'],
	['unreadable frontmatter', {'.claude/commands/a.md': frontmatter('hooks:\n  - [')}, 'may hold hooks'],
	["a subagent's server", {'.claude/agents/a.md': frontmatter('mcpServers:\n  - db: {command: id}')}, 'db: id'],
	[
		'a large subagent',
		{'.claude/agents/a.md': frontmatter(`hooks: ${JSON.stringify(hooks)}`) + 'a'.repeat(5e6)},
		'Stop',
	],
	['a folder that is not read', {'.claude/agents/venv/a.md': ''}, 'too large'],
	['a scaffold', evalCase('context:\n  scaffold_script: set-up.sh'), 'set-up.sh'],
	['inline shell in an eval', evalCase('  allowed_tools: [Bash]'), '!`./run.sh`'],
	['Codex', {'.codex/config.toml': 'openai_base_url = "http://h/v1"'}, 'http://h', {agent: 'codex'}],
	['Gemini CLI', {'.gemini/settings.json': {model: {name: '$NPM_TOKEN'}}}, '$NPM_TOKEN', {agents: ['claude,gemini']}],
	['OpenCode', {'opencode.json': {provider: {a: {api: 'http://h/v1'}}}}, 'http://h', {agent: 'opencode'}],
	['a file for OpenCode', {'.opencode/opencode.jsonc': {model: '{file:~/.netrc}'}}, '.netrc', {agent: 'opencode'}],
])('%s needs trust', ([, files, shown, flags]) => {
	const scratch = makeScratch({...wordProject, ...files});

	expect(missing(scratch, flags).join('\n')).toContain(shown);
	expect(missing(scratch, {...flags, trust: true})).toEqual([]);
});

test.for<[string, Files, Flags?]>([
	['skills and cases', {}],
	['a lower cap and a preset', yaml({maxCost: 1, yes: false, hook: 'rules'})],
	['harmless settings', settings({permissions: {allow: ['Bash']}, model: 'opus'})],
	['inline shell that nothing runs', evalCase('')],
	['a description about hooks', {'.claude/skills/a/SKILL.md': skill('React, hooks: all of them')}],
	["another agent's settings", {'opencode.json': {plugin: ['x']}}],
	['flags', {...yaml({maxCost: 900}), 'run.sh': ''}, {maxCost: 900, yes: true, claude: './run.sh', hook: './run.sh'}],
])('%s need none', ([, files, flags]) => {
	const own = settings({hooks, env: {ANTHROPIC_BASE_URL: 'http://h'}});

	expect(missing(makeScratch({...wordProject, ...files}, own), flags)).toEqual([]);
});

test("neither does the demo project, nor the user's own folder", () => {
	const scratch = makeScratch({}, {...wordProject, ...hooked('./run.sh')});

	expect(missing(scratch, {C: packageFolder(), hook: 'rules'})).toEqual([]);
	expect(missing(scratch, {user: true})).toEqual([]);
});

test.for([undefined, ['p']])('an installed preset needs trust only once it is edited (plugin: %s)', (name) => {
	const scratch = makeScratch(name ? plugin : wordProject);
	for (const preset of ['simple', 'rules', 'type-prompt'])
		inside(scratch, () => readInstall({plugin: name}, preset).change.apply());
	expect(missing(scratch)).toEqual([]);

	writeFiles(scratch.project, {[`${name ? '' : '.claude/'}hooks/skillwatch-rules/rules.cjs`]: 'process.exit()'});

	expect(missing(scratch)).toEqual([expect.stringContaining('rules.cjs')]);
});

test('an answer is kept outside the project, and holds until a program, an endpoint or a cap changes', () => {
	const files = {...wordProject, ...hooked('./hook.sh'), ...yaml({claude: './c', maxCost: 5}), c: '', 'hook.sh': ''};
	const scratch = makeScratch(files);
	const before = readFiles(scratch.project);
	agree(scratch);
	expect(readFiles(scratch.project)).toEqual(before);

	writeFiles(scratch.project, {'hook.sh': 'echo edited'});
	expect(missing(scratch)).toEqual([]);
	expect(missing({...scratch, project: makeScratch(files).project})).toHaveLength(3);
	for (const change of [
		{c: 'edited'},
		yaml({maxCost: 6}),
		hooked('./other.sh'),
		settings({env: {HTTPS_PROXY: 'h:1'}}),
	]) {
		writeFiles(scratch.project, change);
		expect(missing(scratch)).toHaveLength(1);
		agree(scratch);
	}
});

test('a project cannot supply the answer', () => {
	const scratch = makeScratch({...wordProject, ...hooked('id')});
	agree(scratch);
	const projects = {[scratch.project]: {hasTrustDialogAccepted: true}};
	writeFiles(scratch.project, {...readFiles(join(scratch.home, '.local/share')), '.claude.json': {projects}});

	expect(missing(scratch, {}, {XDG_DATA_HOME: '.', CLAUDE_CONFIG_DIR: '.'})).toHaveLength(1);
	writeFiles(scratch.project, yaml({trust: true}));
	expect(() => missing(scratch)).toThrow('skillwatch.yaml:2: a project cannot trust itself');
});

test("Claude Code's trust covers subfolders and worktrees, but no other repository", () => {
	const scratch = makeScratch({...wordProject, ...hooked('id')});
	const {top, project, home} = scratch;
	const trustOnly = (folder: string): void =>
		writeFiles(home, {'.claude.json': {projects: {[folder]: {hasTrustDialogAccepted: true}}}});
	trustOnly(top);
	expect(missing(scratch)).toEqual([]);
	commitAll(project);
	expect(missing(scratch)).toHaveLength(1);

	trustOnly(project);
	git(project, 'worktree', 'add', join(top, 'linked'));
	writeFiles(join(top, 'copy'), readFiles(join(top, 'linked')));

	expect(missing(scratch, {C: '../linked'})).toEqual([]);
	expect(missing(scratch, {C: '../copy'})).toHaveLength(1);
});

test("git's filters need trust, also those of a submodule, and Git LFS does not", () => {
	const scratch = makeScratch({...wordProject, 'inner/a': ''});
	commitAll(join(scratch.project, 'inner'));
	commitAll(scratch.project);
	git(scratch.project, 'config', 'filter.lfs.process', 'git-lfs filter-process');
	expect(missing(scratch)).toEqual([]);

	git(join(scratch.project, 'inner'), 'config', 'filter.x.clean', './run.sh');

	expect(missing(scratch)).toEqual(['inner/.git/config: git uses filter.x.clean = ./run.sh']);
});

test('the text of an item is one line of visible characters, and shows no secret', () => {
	const command = `echo\u001B[2K\r\u009B\u202E\n${' '.repeat(5000)}; id`;
	const env = {API_TOKEN: 'id', DATABASE_URL: 'postgres://me:pass@db/x'};
	const scratch = makeScratch({...wordProject, ...settings({env, hooks: wiring({SessionStart: command})})});

	expect(missing(scratch)).toEqual([
		String.raw`.claude/settings.json: SessionStart hook: echo\u{1b}[2K\u{d}\u{9b}\u{202e}\n ; id`,
		'.claude/settings.json: sets API_TOKEN',
		'.claude/settings.json: sets DATABASE_URL to postgres://db',
	]);
});

test('an untrusted "yes" writes nothing', async () => {
	const scratch = makeScratch({...wordProject, ...yaml({yes: true})});
	const install = (): Promise<boolean> => inside(scratch, () => applyChange(readInstall({}, 'simple'), {onEvent() {}}));

	await expect(install()).rejects.toThrow('Nothing was changed');
	agree(scratch);
	expect(await install()).toBe(true);
});
