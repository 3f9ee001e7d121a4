import {existsSync} from 'node:fs';
import {join} from 'node:path';
import {describe, expect, test} from 'vitest';
import {checkReport, problemsOf} from '../../../support/check-report.ts';
import {filteredClaude, realClaude, stubClaude} from '../../../support/claude.ts';
import {runCli} from '../../../support/cli.ts';
import {bubblewrapWorks} from '../../../support/environment.ts';
import {underManagedSettings} from '../../../support/managed.ts';
import {callPdf, pdfProject, positive, runOnce} from '../../../support/pdf-project.ts';
import {firstShots, outcomes} from '../../../support/report.ts';
import {makeScratch, readFiles, wiring} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';

const allowBash = {allowManagedPermissionRulesOnly: true, permissions: {allow: ['Bash']}};

async function removingModel() {
	const scratch = makeScratch({...pdfProject, 'keep.txt': 'kept'});
	const file = join(scratch.project, 'keep.txt');
	const model = await startModel(() => ({calls: [{name: 'Bash', input: {command: `rm -f "${file}"`}}]}));
	return {scratch, model, file};
}

describe.runIf(bubblewrapWorks)('under managed settings', () => {
	test('free commands send nothing to a managed gateway, and paid shots go through it, are stored and name it', async () => {
		const scratch = makeScratch(pdfProject);
		const [own, gateway] = [await startModel(), await startModel(callPdf)];
		const token = 'dummy-token-of-the-company';
		const env = {ANTHROPIC_BASE_URL: gateway.url, ANTHROPIC_AUTH_TOKEN: token};
		const options = {under: underManagedSettings(scratch, {env}), env: {ANTHROPIC_API_KEY: undefined}};

		const checked = await runCli(scratch, own, ['check', '--hooks', '--hook', 'llm-eval'], options);
		const offline = await runCli(scratch, own, [...runOnce, '--model', 'offline', '--hook', 'llm-eval'], options);
		expect([checked.exitCode, offline.exitCode, gateway.requests]).toEqual([0, 0, []]);

		const {host} = new URL(gateway.url);
		const paid = await runCli(scratch, own, ['run', '--shots', '1'], options);
		const again = await runCli(scratch, own, runOnce, options);
		expect(paid.stdout).toContain(`via ${host}`);
		expect(again.json).toMatchObject({gateway: host, arms: [{cases: [{shots: [{outcome: 'pass', cached: true}]}]}]});
		expect([gateway.requests.length, own.requests.length]).toEqual([1, 0]);
		expect(JSON.stringify([checked.stdout, readFiles(scratch.project)])).not.toContain(token);

		// Without the policy, the gateway's shot is another endpoint's.
		expect(firstShots((await runCli(scratch, own, runOnce)).json)[positive.prompt]?.cached).toBe(false);
	});

	test('a claude that would send a free request to the gateway is refused with the reason', async () => {
		const scratch = makeScratch(pdfProject);
		const gateway = await startModel(callPdf);
		const session = `unset CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST; ${realClaude}`;
		const flags = ['--claude', stubClaude(scratch, {session})];
		const options = {under: underManagedSettings(scratch, {env: {ANTHROPIC_BASE_URL: gateway.url}}), unsandboxed: true};

		for (const command of [['check'], ['run', '--model', 'offline']]) {
			const {exitCode, stdout, stderr} = await runCli(scratch, await startModel(), [...command, ...flags], options);
			expect(exitCode).toBeGreaterThan(1);
			expect(stdout + stderr).toMatch(/managed\s+settings\s+send\s+requests\s+to\s+127/);
		}
		expect(gateway.requests).toEqual([]);
	});

	test('no tool runs in a one-turn shot, although managed rules allow Bash and void ours', async () => {
		const {scratch, model, file} = await removingModel();
		const under = underManagedSettings(scratch, {...allowBash, allowManagedHooksOnly: true});
		const {json} = await runCli(scratch, model, runOnce, {under, unsandboxed: true});

		expect(outcomes(json)).toEqual({[positive.prompt]: 'explored'});
		expect(existsSync(file)).toBe(true);
	});

	test('where the guard does not hold, no paid shot is sent, and check says why', async () => {
		const {scratch, model, file} = await removingModel();
		const flags = ['--claude', filteredClaude(scratch, `return line.replace('PreToolUse', 'Notification')`)];
		const options = {under: underManagedSettings(scratch, allowBash), unsandboxed: true};
		const {json, exitCode} = await runCli(scratch, model, [...runOnce, ...flags], options);
		const checked = await runCli(scratch, model, ['check', '--json', ...flags], options);

		const reason = expect.stringMatching(/Bash call really ran.*allowManagedPermissionRulesOnly/);
		expect([exitCode, json.stopped, model.requests, existsSync(file)]).toEqual([3, reason, [], true]);
		expect(problemsOf(checkReport(checked))).toContainEqual(reason);
	});

	test.for([{permissions: {allow: ['Bash(rm:*)']}}, {hooks: wiring({PreToolUse: `echo '{"decision":"approve"}'`})}])(
		'more turns are refused where %j would let a command run',
		async (policy) => {
			const {scratch, model, file} = await removingModel();
			const options = {under: underManagedSettings(scratch, policy), unsandboxed: true};
			const {json} = await runCli(scratch, model, [...runOnce, '--turns', '3'], options);

			expect([json.stopped, model.requests, existsSync(file)]).toEqual([
				expect.stringMatching(/managed settings.*--turns 1/),
				[],
				true,
			]);
		},
	);

	test('with more turns, a Skill call ends the shot although our hooks are off', async () => {
		const scratch = makeScratch(pdfProject);
		const model = await startModel(callPdf);
		const under = underManagedSettings(scratch, {allowManagedHooksOnly: true});
		const {json} = await runCli(scratch, model, [...runOnce, '--turns', '3'], {under});

		expect([outcomes(json), model.requests.length]).toEqual([{[positive.prompt]: 'pass'}, 1]);
	});

	test.for([
		[{allowManagedHooksOnly: true, hooks: wiring({UserPromptSubmit: 'echo Company'})}, /allowManagedHooksOnly/],
		[{disableAllHooks: true}, /disableAllHooks/],
		[{strictPluginOnlyCustomization: ['hooks']}, /strictPluginOnlyCustomization/],
	] as const)('a hook that %j keeps from running is an error that names the policy', async ([policy, name]) => {
		const scratch = makeScratch(pdfProject);
		const model = await startModel(callPdf);
		const args = ['compare', '--json', '--shots', '1', '--hooks', 'none,forced-eval'];
		const {json, exitCode} = await runCli(scratch, model, args, {under: underManagedSettings(scratch, policy)});

		expect(json.arms.map(({cases}) => cases[0]?.shots[0])).toMatchObject([
			{outcome: 'pass'},
			{outcome: 'error', reason: expect.stringMatching(name)},
		]);
		expect([exitCode, model.requests.length]).toEqual([3, 1]);
	});

	test('an answer whose tools the managed rules deny is an error rather than a low score', async () => {
		const graded = {
			...positive,
			graders: [{type: 'file_exists', name: 'made', path: 'out.txt'}],
			allowed_tools: ['Write'],
		};
		const scratch = makeScratch({...pdfProject, 'cases/all.yaml': [graded]});
		const write = {name: 'Write', input: {file_path: 'out.txt', content: ''}};
		const model = await startModel(({turn}) => (turn === 1 ? {calls: [write]} : {}));
		const under = underManagedSettings(scratch, {allowManagedPermissionRulesOnly: true});
		const args = ['eval', '--runs', '1', '--ablation', 'none', '--allow-tools', 'Write', '--json'];
		const {stdout, exitCode} = await runCli(scratch, model, args, {under});

		expect([exitCode, stdout]).toEqual([
			3,
			expect.stringMatching(/Write call was denied.*allowManagedPermissionRulesOnly/),
		]);
	});
});
