import {chmodSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {checkReport} from '../support/check-report.ts';
import {runCli} from '../support/cli.ts';
import {commitAll, git} from '../support/git.ts';
import {link} from '../support/links.ts';
import {makeScratch, skill, writeFiles, type Scratch} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const cases = {'cases/a.yaml': '- {prompt: Merge my files, expect: pdf}\n- {prompt: Bake bread, expect: none}\n'};
const pdf = {...cases, '.claude/skills/pdf/SKILL.md': skill('Edit PDFs')};
const office = {
	...cases,
	'.claude-plugin/plugin.json': {name: 'office', version: '2.0.0'},
	'skills/pdf/SKILL.md': skill('Edit PDFs'),
};
const front = (fields: string, body = 'Text') => `---\n${fields}\n---\n${body}\n`;
const hook = (command: string, matcher?: string) => ({matcher, hooks: [{type: 'command', command}]});

/** Gives the problems of one kind, each as "severity file: message". */
async function checked(scratch: Scratch, ...flags: string[]): Promise<(kind: string) => string[]> {
	const {problems} = checkReport(await runCli(scratch, await startModel(), ['check', '--json', ...flags]));
	return (kind) =>
		problems
			.filter(({id}) => id === kind)
			.map(({severity, file, message}) => `${severity} ${file.replace('.claude/', '')}: ${message}`);
}

function like(...patterns: RegExp[]): unknown[] {
	return patterns.map((pattern): unknown => expect.stringMatching(pattern));
}

test('names that Claude Code will not find, and built-in names that are taken', async () => {
	const found = await checked(
		makeScratch({
			...pdf,
			'.claude/agents/clerk.md': front('name: clerk\ndescription: Files\nskills: pdf, seal, pdfs, loop, other:thing'),
			'.claude/skills/seal/SKILL.md': skill('Seals', {'disable-model-invocation': true}),
			'.claude/skills/audit/SKILL.md': front(
				'description: Audits\ncontext: fork\nagent: clark',
				'Use Skill(pdf), or Skill(your-skill).',
			),
			'.claude/skills/simplify/SKILL.md': front('description: Shortens\ncontext: fork\nagent: Explore'),
			'.claude/commands/model.md': 'Draws a model',
		}),
	);
	expect(found('unknown-reference').sort()).toEqual(
		like(
			/^warning agents\/clerk.md: .*"pdfs".*Did you mean "pdf"/,
			/clerk.md: .*seal, which the subagent does not get/,
			/audit.*no such agent. Did you mean "clerk"/,
		),
	);
	expect(found('replaces-built-in')).toEqual(like(/^note skills\/simplify.*built-in \/simplify/, /built-in \/model/));
});

test('keys that are ignored or need consent, and YAML that only Claude Code accepts', async () => {
	const found = await checked(
		makeScratch({
			...cases,
			'.claude/skills/pdf/SKILL.md': front(
				'name: pdf\ndescription: Edit PDFs\ntriggers: [join pages]\nwhenToUse: Often\nowner: me',
			),
			'.claude/skills/memo/SKILL.md': front(
				'name: memo\ndescription: Two jobs: write and send\nkeywords: send\ndisallowed-tools: Bash',
			),
			'.claude/skills/mail/SKILL.md': front(
				'name: mail\ndescription: Mail\nallowed-tools: []\nmetadata:\n  trigger_phrases: inbox',
			),
		}),
	);
	expect(found('ignored-key')).toEqual(
		like(/mail.*"metadata.trigger_phrases"/, /^warning skills\/pdf.*never gets "triggers"/, /Write "when_to_use"/),
	);
	expect(found('needs-consent')).toEqual(like(/memo.*"disallowed-tools"/));
	expect(found('skill-format')).toEqual(like(/^note skills\/memo.*unquoted colon/));
});

test('hooks that work in a shot, and less often in a real session', async () => {
	const scratch = makeScratch({
		...pdf,
		'.claude/settings.json': {
			hooks: {
				SessionStart: [hook('echo Use pdf', 'startup|clear'), hook('echo Always', 'startup|clear|compact')],
				UserPromptSubmit: [
					hook('$CLAUDE_PROJECT_DIR/.claude/hooks/a.py'),
					hook('node "$CLAUDE_PROJECT_DIR"/.claude/hooks/b.js'),
				],
			},
		},
		'.claude/hooks/a.py': '#!/usr/bin/env python3\r\n',
		'.claude/hooks/b.js': '#!/usr/bin/env node\r\n',
	});
	for (const name of ['a.py', 'b.js']) chmodSync(join(scratch.project, '.claude/hooks', name), 0o755);
	const found = await checked(scratch);
	expect(found('startup-only-hook')).toEqual(like(/^note .*gone after \/compact,/));
	expect(found('unquoted-path')).toEqual(like(/\$CLAUDE_PROJECT_DIR is not in quotes/));
	expect(found('script-line-ends')).toEqual(like(/^warning hooks\/a.py/));
});

test('personal skills that Claude Code never reads', async () => {
	const scratch = makeScratch(cases, {
		'.claude/skills/pdf/SKILL.md': skill('Edit PDFs'),
		'.agents/skills/mail/SKILL.md': skill('Mail'),
	});
	link(scratch.home, '.claude/skills/old', '../../gone');
	const found = await checked(scratch, '--user');
	expect(found('agents-folder')).toEqual(like(/mail\/SKILL.md: Claude Code does not read ~\/.agents\/skills/));
	expect(found('dangling-link')).toEqual(like(/skills\/old: links to ..\/..\/gone/));
});

test("a plugin's files that git ignores, unless they are committed", async () => {
	const scratch = makeScratch({
		...office,
		'.gitignore': 'build/\nlogs/\n*.cache\n',
		'skills/build/SKILL.md': skill('Builds'),
		'skills/logs/SKILL.md': skill('Reads logs'),
		'skills/pdf/fonts.cache': '',
		'hooks/hooks.json': {hooks: {Stop: [hook('node "${CLAUDE_PLUGIN_ROOT}/build/stop.js"')]}},
		'build/stop.js': '',
	});
	commitAll(scratch.project);
	git(scratch.project, 'add', '--force', 'skills/logs');
	expect((await checked(scratch))('ignored-by-git')).toEqual(
		like(/^warning build\/stop.js/, /^warning skills\/build\/SKILL.md/),
	);
});

test("compare says when a plugin's users will not get the change", async () => {
	const [scratch, model] = [makeScratch(office), await startModel()];
	const compared = async (): Promise<string> =>
		(await runCli(scratch, model, ['compare', '--against', 'HEAD', '--shots', '1', '--model', 'offline'])).stderr;
	commitAll(scratch.project);
	writeFiles(scratch.project, {'skills/pdf/SKILL.md': skill('Merge files')});
	expect(await compared()).toContain('its version is still 2.0.0');
	writeFiles(scratch.project, {'.claude-plugin/plugin.json': {name: 'office', version: '2.0.1'}});
	expect(await compared()).not.toContain('its version');
});

test("rules are drafted for a plugin's skill with paths, which is listed", async () => {
	const scratch = makeScratch({...office, 'skills/go/SKILL.md': front('description: Write Go code\npaths: ["*.go"]')});
	const {stdout} = await runCli(scratch, await startModel(), ['hook', 'init-rules', '--yes', '--json']);
	expect(stdout).toMatch(/"(?:office:)?go":/);
});

test('a run says what it left out, and which expected skill did not load', async () => {
	const scratch = makeScratch({
		...pdf,
		'.claude/skills/mail/SKILL.md': skill('Send mail'),
		'cases/b.yaml': '- {id: both, prompt: Merge and send, chain: [pdf, mail]}\n',
		'data/more.json': [{query: 'Sign it', should_trigger: true}],
	});
	const model = await startModel(() => ({calls: [{name: 'Skill', input: {skill: 'pdf'}}]}));
	const {stdout, stderr} = await runCli(scratch, model, ['run', '--case', 'both', '--shots', '1']);
	expect(stdout).toContain('Loaded pdf, but not mail');
	expect(stderr).toContain('leaves out 2 cases of 3');
	expect(stderr).toContain('Prompts in data/more.json are not read');
});
