import {existsSync, readdirSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCases} from '../../../../src/watch/run-menu.ts';
import {viewOf} from '../../../../src/watch/selectors.ts';
import {checkReport, problemsOf} from '../../../support/check-report.ts';
import {realClaude, stubClaude} from '../../../support/claude.ts';
import {runCli, startCli} from '../../../support/cli.ts';
import {bubblewrapWorks} from '../../../support/environment.ts';
import {callInvoices, goodHooks, marketplaceProject, settingsProject} from '../../../support/invoices-project.ts';
import {underManagedSettings} from '../../../support/managed.ts';
import {runOnce} from '../../../support/pdf-project.ts';
import {makeScratch, skill, wiring, writeFiles, type Files} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';
import {until} from '../../../support/until.ts';
import {startWatch} from '../../../support/watch.ts';

const check = ['check', '--json'];
const badMatcher = {...goodHooks, PreToolUse: [{matcher: {type: 'always'}, hooks: []}]};
const badTimeout = {UserPromptSubmit: [{hooks: [{type: 'command', command: 'echo Hi', timeout: '5'}]}]};
const invoicesWith = (body: string, fields = {}): Files => ({
	'.claude/skills/invoices/SKILL.md': `${skill('Write invoices', {name: 'invoices', ...fields})}${body}\n`,
});

async function problemsIn(files: Files): Promise<string[]> {
	const report = checkReport(await runCli(makeScratch(files), await startModel(), check));
	return problemsOf({...report, problems: report.problems.filter(({id}) => id !== 'no-negative-case')});
}

const broken: [string, Files, RegExp][] = [
	[
		'a marketplace entry that conflicts with plugin.json',
		marketplaceProject({entry: {strict: false, skills: ['./skills/invoices']}}),
		/^error \.claude-plugin\/marketplace\.json:11: .*does not load the plugin billing.*"strict": false/,
	],
	[
		'a manifest path without ./',
		marketplaceProject({manifest: {skills: 'skills/'}}),
		/^error \.claude-plugin\/plugin\.json:3: .*must start with "\.\/"/,
	],
	[
		'the same in a plugin with no marketplace',
		{
			'.claude-plugin/plugin.json': {name: 'billing', skills: 'skills/'},
			'skills/invoices/SKILL.md': skill('Write invoices', {name: 'invoices'}),
			'cases/all.yaml': [{prompt: 'An invoice', expect: 'invoices'}],
		},
		/^error \.claude-plugin\/plugin\.json:3: .*must start with "\.\/"/,
	],
	[
		'a marketplace with no owner',
		marketplaceProject({marketplace: {owner: undefined}}),
		/^error \.claude-plugin\/marketplace\.json:1: .*cannot add this marketplace.*owner/,
	],
	[
		'an entry whose source does not exist',
		marketplaceProject({entry: {source: './gone'}}),
		/^error \.claude-plugin\/marketplace\.json:7: .*"source" is not a folder/,
	],
	[
		"a bad matcher in a plugin's hooks",
		marketplaceProject({hooks: {hooks: badMatcher}}),
		/^error hooks\/hooks\.json:14: .*does not load the plugin.*Invalid hook matcher/,
	],
	[
		"a plugin's hook with a timeout in quotes",
		marketplaceProject({hooks: {hooks: badTimeout}}),
		/^error hooks\/hooks\.json:6: .*does not load its prompt hooks.*timeout/,
	],
	[
		"a command with the name of a plugin's skill",
		marketplaceProject({files: {'commands/invoices.md': skill('Run the invoices')}}),
		/^error skills\/invoices\/SKILL\.md:1: a call of billing:invoices loads commands\/invoices\.md instead/,
	],
	[
		'a skill in a category folder of a plugin',
		{
			'.claude-plugin/plugin.json': {name: 'billing'},
			'skills/money/invoices/SKILL.md': skill('Write invoices', {name: 'invoices'}),
			'cases/all.yaml': [{prompt: 'An invoice', expect: 'invoices'}],
		},
		/^error skills\/money\/invoices\/SKILL\.md:1: .*Add "\.\/skills\/money\/invoices" to "skills"/,
	],
	[
		'a list of permissions that is text',
		settingsProject({permissions: {allow: 'Bash'}}),
		/^error \.claude\/settings\.json:15: .*skips this whole file, so its hooks never run.*permissions\.allow/,
	],
	[
		'a bad matcher elsewhere in the settings',
		settingsProject({hooks: badMatcher}),
		/^error \.claude\/settings\.json:15: .*skips this whole file.*matcher/,
	],
	[
		"a project's hook with a timeout in quotes",
		settingsProject({hooks: badTimeout}),
		/^error \.claude\/settings\.json:6: .*does not load its prompt hooks.*timeout/,
	],
	[
		'a deny rule for the skill',
		settingsProject({permissions: {deny: ['Read', 'Skill(invoices)']}}),
		/^error \.claude\/settings\.json:17: the deny rule "Skill\(invoices\)" blocks the call/,
	],
	[
		'a deny rule for every skill, in the local settings',
		settingsProject({}, {'.claude/settings.local.json': {permissions: {deny: ['Skill']}}}),
		/^error \.claude\/settings\.local\.json:4: the deny rule "Skill" removes the Skill tool/,
	],
];

test.for(broken)('%s is an error in check, and run sends nothing', async ([, files, expected]) => {
	const [scratch, model] = [makeScratch(files), await startModel(callInvoices)];
	const checked = await runCli(scratch, model, check);
	const errors = problemsOf(checkReport(checked)).filter((problem) => problem.startsWith('error'));
	const run = await runCli(scratch, model, runOnce);

	expect([checked.exitCode, errors]).toEqual([1, [expect.stringMatching(expected)]]);
	expect([run.exitCode, run.json.arms[0].summary.rate, model.requests]).toEqual([3, null, []]);
	expect(run.stderr).toContain(errors[0]?.replace(/^error /, ''));
});

test.for([
	['marketplace', marketplaceProject()],
	['project', settingsProject({permissions: {deny: ['Skill(other)']}})],
	['skill that runs in a subagent', settingsProject({}, invoicesWith('', {context: 'fork'}))],
	['inline command that only reads', settingsProject({}, invoicesWith('!`ls`'))],
	[
		'inline command that the settings allow',
		settingsProject({permissions: {allow: ['Bash(mkdir:*)']}}, invoicesWith('!`mkdir out`')),
	],
] as const)('a sound %s has no problem', async ([, files]) => {
	expect(await problemsIn(files)).toEqual([]);
});

test('an inline command that is not allowed is a warning at its line', async () => {
	expect(await problemsIn(settingsProject({}, invoicesWith('!`mkdir out`')))).toEqual([
		expect.stringMatching(
			/^warning \.claude\/skills\/invoices\/SKILL\.md:7: fails to load unless !`mkdir out` is allowed/,
		),
	]);
});

test('a skipped settings file stops try and compare too, but not an arm without its hooks', async () => {
	const scratch = makeScratch(settingsProject({permissions: {allow: 'Bash'}}));
	const model = await startModel(callInvoices);
	const tried = await runCli(scratch, model, ['try', 'An invoice', '--shots', '1']);
	const hooks = await runCli(scratch, model, ['check', '--hooks']);
	expect([tried.exitCode, model.requests]).toEqual([3, []]);
	expect(tried.stderr).toContain('skips this whole file');
	expect(hooks.stdout).not.toContain('delivered');

	const {json, exitCode} = await runCli(scratch, model, [
		'compare',
		'--hooks',
		'none,project',
		'--json',
		'--shots',
		'1',
	]);
	expect([exitCode, json.arms.map(({summary}) => summary.rate)]).toEqual([3, [1, null]]);
});

test('one denied skill leaves the other skills and the negatives measured', async () => {
	const scratch = makeScratch(
		settingsProject(
			{permissions: {deny: ['Skill(quotes)']}},
			{
				'.claude/skills/quotes/SKILL.md': skill('Write quotes'),
				'cases/more.yaml': [
					{prompt: 'A quote', expect: 'quotes'},
					{prompt: 'Hello', expect: 'none'},
				],
			},
		),
	);
	const {json} = await runCli(scratch, await startModel(callInvoices), runOnce);

	expect(json.arms[0].cases.map(({rate}) => rate)).toEqual([1, null, 1]);
});

test("none of the project's commands runs, and no other host is asked", async () => {
	const scratch = makeScratch();
	const touch = (name: string): string => `touch '${join(scratch.top, `ran-${name}`)}'`;
	const server = {command: 'sh', args: ['-c', touch('server')]};
	const other = await startModel();
	const frontmatter = `---\ndescription: Write invoices\nallowed-tools: Bash\nhooks: ${JSON.stringify(wiring({Stop: touch('skill-hook')}))}\n---\n`;
	writeFiles(scratch.project, {
		...marketplaceProject({
			manifest: {mcpServers: {one: server}, lspServers: {one: {...server, extensionToLanguage: {'.md': 'markdown'}}}},
			hooks: {hooks: wiring({SessionStart: touch('plugin-start'), PreToolUse: touch('plugin-tool')})},
		}),
		'skills/invoices/SKILL.md': `${frontmatter}!\`${touch('inline')}\`\n@skills/invoices/SKILL.md\n`,
		'monitors/monitors.json': [{name: 'one', description: 'One', command: touch('monitor')}],
		'.mcp.json': {mcpServers: {two: server}},
		'.claude/settings.json': {
			hooks: wiring({SessionStart: touch('start'), UserPromptSubmit: touch('prompt'), Stop: touch('stop')}),
			otelHeadersHelper: touch('otel'),
			awsAuthRefresh: touch('aws'),
			statusLine: {type: 'command', command: touch('status')},
			env: {ANTHROPIC_BASE_URL: other.url, CLAUDE_CODE_SHELL_PREFIX: '', BASH_ENV: join(scratch.top, 'env.sh')},
			extraKnownMarketplaces: {far: {source: {source: 'url', url: `${other.url}/marketplace.json`}}},
			enabledPlugins: {'any@far': true},
		},
		'.claude/settings.local.json': {apiKeyHelper: `${touch('key')}; echo key`},
	});
	writeFiles(scratch.top, {'env.sh': touch('env')});
	// In any other context, a trusted project's servers are asked for their tools.
	const flags = ['--model', 'offline', '--context', 'clean'];
	const checked = await runCli(scratch, await startModel(), [...check, ...flags], {unsandboxed: true});
	const report = checkReport(checked);

	expect(report.problems.filter(({id}) => id === 'install-untested')).toEqual([]);
	expect([checked.exitCode, report.skills[0]?.usable]).toEqual([0, true]);
	expect(readdirSync(scratch.top).filter((name) => name.startsWith('ran-'))).toEqual([]);
	expect([other.requests, other.escapes]).toEqual([[], []]);
	expect(existsSync(join(scratch.home, '.claude', 'plugins', 'known_marketplaces.json'))).toBe(false);
});

test('the result is cached until something changes that is not a description or a body', async () => {
	const scratch = makeScratch(marketplaceProject());
	const log = join(scratch.top, 'sessions');
	writeFileSync(log, '');
	const session = `case "$*" in *--allowedTools*) echo >> '${log}';; esac; ${realClaude}`;
	const flags = ['--claude', stubClaude(scratch, {session})];
	const testsAfter = async (files: Files): Promise<number> => {
		writeFiles(scratch.project, files);
		await runCli(scratch, await startModel(), [...check, ...flags], {unsandboxed: true});
		return readFileSync(log, 'utf8').length;
	};

	expect(await testsAfter({})).toBe(1);
	expect(await testsAfter({'skills/invoices/SKILL.md': `${skill('Send bills', {name: 'invoices'})}More\n`})).toBe(1);
	expect(await testsAfter({'.claude-plugin/plugin.json': {name: 'billing', version: '2.0.0'}})).toBe(2);
});

test('a test that cannot be made is a warning, and stops nothing', async () => {
	const scratch = makeScratch(settingsProject());
	const session = `case "$*" in *--allowedTools*) echo Broken >&2; exit 1;; esac; ${realClaude}`;
	const flags = ['--claude', stubClaude(scratch, {session})];
	const {exitCode, stderr} = await runCli(scratch, await startModel(callInvoices), [...runOnce, ...flags], {
		unsandboxed: true,
	});

	expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/could not be tested.*Broken/)]);
});

test.runIf(bubblewrapWorks)("a company's ban on marketplaces is not blamed on the project", async () => {
	const scratch = makeScratch(marketplaceProject());
	const under = underManagedSettings(scratch, {strictKnownMarketplaces: [{source: 'github', repo: 'company/plugins'}]});
	const checked = await runCli(scratch, await startModel(), check, {under, unsandboxed: true});

	expect(checkReport(checked).problems.map(({id}) => id)).toEqual(['install-untested', 'no-negative-case']);
});

test('the workbench says when a save makes a skill unusable, and when the next one repairs it', async () => {
	const scratch = makeScratch(settingsProject());
	const {notices, change, row, loop} = await startWatch(scratch, await startModel(callInvoices));
	await change(settingsProject({permissions: {deny: ['Skill(invoices)']}}));
	await until(() => notices.at(-1)?.includes('the deny rule "Skill(invoices)" blocks the call'));
	await runCases(loop);
	await until(() => row('Write an invoice').result.shots[0]?.reason?.includes('deny rule'));
	expect(viewOf(loop).skills[0]?.cannotLoad).toBe(true);

	await change(settingsProject());
	await until(() => notices.at(-1) === 'A real session now loads this project.');
	await runCases(loop);
	await until(() => row('Write an invoice').result.rate === 1);
	expect(viewOf(loop).skills[0]?.cannotLoad).toBe(false);
});

test('a test that Ctrl-C cuts short is not kept', async () => {
	const scratch = makeScratch(marketplaceProject({manifest: {skills: 'skills/'}}));
	const [hangs, reached] = [join(scratch.top, 'hangs'), join(scratch.top, 'reached')];
	const hang = `echo A warning >&2; touch '${reached}'; exec sleep 600`;
	writeFiles(scratch.top, {
		hangs: '',
		'wrapper/claude': `#!/bin/sh\nif [ "$2" = validate ] && [ -e '${hangs}' ]; then ${hang}; fi\n${realClaude}\n`,
	});
	const args = [...check, '--claude', join(scratch.top, 'wrapper/claude')];
	const interrupted = startCli(scratch, await startModel(), args, {unsandboxed: true});
	await until(() => existsSync(reached));
	interrupted.signal('SIGINT');
	await interrupted.finished;

	rmSync(hangs);
	const checked = await runCli(scratch, await startModel(), args, {unsandboxed: true});
	expect(problemsOf(checkReport(checked)).join('\n')).toContain('must start with "./"');
});
