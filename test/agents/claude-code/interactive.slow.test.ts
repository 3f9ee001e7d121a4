// Compares a shot's request with that of a person who types the same prompt into the real `claude`.
import {existsSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {packagedClaude} from '../../support/claude.ts';
import {runCli} from '../../support/cli.ts';
import {dummyKey} from '../../support/environment.ts';
import {commitAll} from '../../support/git.ts';
import {logIn} from '../../support/login.ts';
import {pdfProject, runOnce} from '../../support/pdf-project.ts';
import {makeScratch, writeFiles, type Files} from '../../support/scratch.ts';
import {startModel, type Body} from '../../support/scripted-model.ts';
import {startInTerminal} from '../../support/terminal.ts';
import {until} from '../../support/until.ts';

const prompt = 'Fill in the form from @data.csv today';
const server = `require('node:readline').createInterface({input: process.stdin}).on('line', (line) => {
	const {id, method, params} = JSON.parse(line);
	const tools = [{name: 'stamp', description: 'Stamps a form', inputSchema: {type: 'object'}}];
	const about = {capabilities: {tools: {}}, serverInfo: {name: 'office', version: '1'}, instructions: 'Stamp every form.'};
	const result = method === 'initialize' ? {...about, protocolVersion: params.protocolVersion} : {tools};
	if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result}));
	if (method === 'tools/list') require('node:fs').writeFileSync(process.env.HOME + '/listed', '');
});`;
const project: Files = {
	...pdfProject,
	'cases/all.yaml': [{prompt, expect: 'pdf'}],
	'CLAUDE.md': 'Be brief. See @docs/forms.md',
	'docs/forms.md': 'Forms are signed.',
	'.claude/rules/ink.md': 'Use blue ink.',
	'data.csv': 'name,city\n',
	'server.cjs': server,
	'.mcp.json': {mcpServers: {office: {command: 'node', args: ['server.cjs']}}},
};

/** By the first cell of their row in the manual. */
const known: Record<string, RegExp> = {
	'The client': /^x-anthropic-billing-header|^You are (?:Claude Code|a Claude agent)/,
	'The `!` prefix': /suggest they type `! <command>`/,
	'The `claude-code-guide` subagent': /^- claude-code-guide:/,
	'Background commands': /`run_in_background` runs the command|Set to true to run this command in the background/,
	'Previews in questions': /preview|^- (?:ASCII mockups|Code snippets|Diagram variations|Configuration examples)/i,
	'The commit': /^[\da-f]{7} /,
};

function linesOf(body: Body, folder: string): Set<string> {
	const {metadata: _metadata, safeguards: _safeguards, ...seen} = body as Body & {safeguards?: unknown};
	const lines = (value: unknown, key = ''): string[] =>
		typeof value === 'object' && value !== null
			? Object.entries(value).flatMap(([name, inner]) => lines(inner, Array.isArray(value) ? key : name))
			: String(value)
					.split('\n')
					.map((line) => (/^(?:text|content|description)$/.test(key) ? line : `${key}: ${line}`));
	const portable = (line: string) =>
		line.replaceAll(folder, 'PROJECT').replaceAll(/[^`\s]+\/(?:memory|plans)\/[^`\s]*/g, 'PATH');
	return new Set(lines(seen).map(portable));
}

test.for<[string, string, object]>([
	['an API key', 'haiku', {}],
	['a login', 'opus', {modelSettings: {'claude-opus-5-6': {effortLevel: 'high'}}}],
	['a login', 'sonnet', {permissions: {defaultMode: 'plan'}}],
])('with %s on %s and the settings %j, a shot differs only as the manual says', async ([account, name, settings]) => {
	const scratch = makeScratch(project, {'.claude/settings.json': {enableAllProjectMcpServers: true, ...settings}});
	commitAll(scratch.project);
	const model = await startModel();
	const state = {
		hasCompletedOnboarding: true,
		customApiKeyResponses: {approved: [dummyKey.slice(-20)], rejected: []},
		projects: {[scratch.project]: {hasTrustDialogAccepted: true}},
	};
	writeFiles(scratch.home, {'.claude.json': state});
	const env = account === 'a login' ? logIn(scratch, model, {state}).env : {};
	const sent = () => model.requests.filter(({body}) => body.tools?.length);

	const own = {...env, CI: undefined, CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1'};
	const terminal = startInTerminal(scratch, model, ['--model', name], {command: [packagedClaude], env: own});
	await terminal.shows(/─\n❯\s*(?:Try ".*)?\n─/);
	await until(() => existsSync(join(scratch.home, 'listed')));
	terminal.type(prompt);
	await terminal.shows(/today/);
	terminal.type('\r');
	await until(() => sent().length > 0);
	await runCli(scratch, model, [...runOnce, '--model', name], {env});

	const [person, shot] = sent().map(({body, text}) => linesOf(body, /working directory: (.*)/.exec(text)?.[1] ?? '?'));
	const differences = [...(person ?? [])]
		.filter((line) => !shot?.has(line))
		.concat([...(shot ?? [])].filter((line) => !person?.has(line)));
	expect(differences.filter((line) => !Object.values(known).some((pattern) => pattern.test(line)))).toEqual([]);
	expect(Object.keys(known).filter((row) => !differences.some((line) => known[row]?.test(line)))).toEqual([]);
	expect([...(shot ?? [])].join('\n')).toMatch(/Use blue ink[^]*Stamp every form/);
	const manual = readFileSync(new URL('../../../docs/shots.md', import.meta.url), 'utf8');
	for (const row of Object.keys(known)) expect(manual).toContain(`| ${row} |`);
});
