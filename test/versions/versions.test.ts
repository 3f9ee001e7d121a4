import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {beforeAll, describe, expect, test} from 'vitest';
import {oldestSupported} from '../../src/agents/claude-code/find-binary.ts';
import {checkReport} from '../support/check-report.ts';
import {runCli} from '../support/cli.ts';
import {marketplaceProject, settingsProject} from '../support/invoices-project.ts';
import {underManagedSettings} from '../support/managed.ts';
import {pdfProject, runOnce} from '../support/pdf-project.ts';
import {outcomes} from '../support/report.ts';
import {makeScratch, skill, wiring, type Files} from '../support/scratch.ts';
import {sessionOf, startModel, type Script} from '../support/scripted-model.ts';
import {installClaude} from './install.ts';

const installMs = 600_000;
const casesOf = (...prompts: string[]) => ({'cases/all.yaml': prompts.map((prompt) => ({prompt, expect: 'pdf'}))});
// Its true rate is 100%, and any fault of the harness in the listing lowers it.
const callIfListed: Script = ({listing, turn}) =>
	turn === 1 && listing.includes('- pdf: Fill') ? {calls: ['pdf']} : {};

test('2.1.84, which lacks flags that skillwatch needs, is refused as too old', {timeout: installMs}, async () => {
	const model = await startModel(callIfListed);
	const claude = await installClaude('2.1.84');
	for (const command of ['run', 'check']) {
		const {exitCode, stderr} = await runCli(makeScratch(pdfProject), model, [command, '--claude', claude]);
		expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/2\.1\.84 .*too old.*Update it/)]);
	}
	expect(model.requests).toEqual([]);
});

describe.for([
	// It refuses the reset.
	{version: oldestSupported, reused: false},
	// It sends no listing after the reset.
	{version: '2.1.283', reused: false},
	{version: '2.1.302', reused: true},
	// Another project's release must not fail a commit, so it is tested on request. Whether it can be reused is not known ahead.
	...(process.env.CLAUDE_VERSION ? [{version: process.env.CLAUDE_VERSION, reused: expect.any(Boolean)}] : []),
])('Claude Code $version', ({version, reused}) => {
	let flags: string[] = [];
	beforeAll(async () => void (flags = ['--claude', await installClaude(version)]), installMs);

	test('gives the true rate', async () => {
		const scratch = makeScratch({...pdfProject, ...casesOf('PDF 1', 'PDF 2', 'PDF 3')});
		const model = await startModel(callIfListed);
		const {json, exitCode} = await runCli(scratch, model, ['run', '--json', '-j', '2', '--hook', 'simple', ...flags]);

		expect(json.arms[0].summary).toMatchObject({rate: 1, measured: 9, errors: 0, unverified: 0});
		expect([exitCode, model.requests.length]).toEqual([0, 9]);
		const {stdout} = await runCli(scratch, model, ['check', ...flags]);
		expect(/processes +reused/.test(stdout)).toEqual(reused);
		expect(new Set(model.requests.map(sessionOf)).size < 9).toEqual(reused);
	});

	test('sends a history once, with the listing in its first turn', async () => {
		const history = [{user: 'First question'}, {assistant: 'First answer'}];
		const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [{prompt: 'Now the PDF', expect: 'pdf', history}]});
		const model = await startModel(() => ({calls: ['pdf']}));
		const {json} = await runCli(scratch, model, ['run', '--json', '-j', '1', ...flags]);

		expect(json.arms[0].summary).toMatchObject({rate: 1, measured: 3, errors: 0, unverified: 0});
		expect(model.requests.map(({text}) => text.match(/- pdf: Fill|First answer|Now the PDF/g)?.join())).toEqual(
			Array(3).fill('- pdf: Fill,First answer,Now the PDF'),
		);
	});

	test('tells a sound marketplace from one that does not install, and a skipped settings file', async () => {
		const errorsOf = async (files: Files) => {
			const {problems} = checkReport(
				await runCli(makeScratch(files), await startModel(), ['check', '--json', ...flags]),
			);
			return problems.filter(({id}) => id !== 'no-negative-case').map(({id}) => id);
		};

		const forked = {'skills/invoices/SKILL.md': skill('Write invoices', {name: 'invoices', context: 'fork'})};

		expect(await errorsOf(marketplaceProject())).toEqual([]);
		expect(await errorsOf(marketplaceProject({files: forked}))).toEqual([]);
		expect(await errorsOf(marketplaceProject({manifest: {skills: 'skills/'}}))).toEqual(['plugin-not-loaded']);
		expect(await errorsOf(settingsProject({permissions: {allow: 'Bash'}}))).toEqual(['settings-rejected']);
		expect(await errorsOf(settingsProject({permissions: {deny: ['Skill(invoices)']}}))).toEqual(['skill-denied']);
	});

	test('stores no miss for a broken reply or a missing listing, and runs hooks and more turns', async () => {
		const scratch = makeScratch({
			...pdfProject,
			...casesOf('resets', 'refuses', 'reads', '/api/users returns 500'),
			'.claude/settings.json': {hooks: wiring({SessionStart: 'echo Start', UserPromptSubmit: 'echo Hint'})},
		});
		const seen = new Set<string>();
		const model = await startModel((asked) => {
			if (asked.prompt === 'reads') return {calls: [asked.turn === 1 ? {name: 'Bash', input: {command: 'ls'}} : 'pdf']};
			if (seen.size === seen.add(asked.prompt).size || asked.prompt.startsWith('/')) return callIfListed(asked);
			return {text: 'Let me look.', ...(asked.prompt === 'resets' ? {cut: 'after-blocks'} : {stopReason: 'refusal'})};
		});
		const {json} = await runCli(scratch, model, [...runOnce, '--turns', '2', ...flags]);

		expect(Object.values(outcomes(json))).toEqual(['pass', 'pass', 'pass', expect.stringMatching(/^(?:error|pass)$/)]);
	});

	test('under managed settings, sends nothing free to the gateway and runs no tool', async () => {
		const scratch = makeScratch({...pdfProject, 'keep.txt': ''});
		const file = join(scratch.project, 'keep.txt');
		const gateway = await startModel(() => ({calls: [{name: 'Bash', input: {command: `rm -f "${file}"`}}]}));
		const under = underManagedSettings(scratch, {
			env: {ANTHROPIC_BASE_URL: gateway.url},
			allowManagedPermissionRulesOnly: true,
			permissions: {allow: ['Bash']},
		});
		const run = async (...more: string[]) =>
			(await runCli(scratch, await startModel(), [...runOnce, ...flags, ...more], {under, unsandboxed: true})).json;

		expect([(await run('--model', 'offline')).complete, gateway.requests]).toEqual([true, []]);
		expect([Object.values(outcomes(await run())), existsSync(file)]).toEqual([['explored'], true]);
	});
});
