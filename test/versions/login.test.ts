import {setTimeout as sleep} from 'node:timers/promises';
import fc from 'fast-check';
import {beforeAll, describe, expect, test} from 'vitest';
import {oldestSupported} from '../../src/agents/claude-code/find-binary.ts';
import {packagedClaude} from '../support/claude.ts';
import {runCli, startCli} from '../support/cli.ts';
import {bubblewrapWorks} from '../support/environment.ts';
import {logIn} from '../support/login.ts';
import {pdfProject} from '../support/pdf-project.ts';
import {processesWithVariable} from '../support/processes.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';
import {askUsersClaude} from '../support/users-claude.ts';
import {installClaude} from './install.ts';

const runs = Number(process.env.LOGIN_RUNS ?? 6);
const ending = fc.record({
	by: fc.constantFrom('SIGINT', 'SIGINT twice', 'SIGTERM', 'SIGHUP', 'SIGKILL', 'SIGKILL', 'a save'),
	// The token is due from the start, or becomes due among the shots.
	dueFrom: fc.constantFrom('the start', 'the start', 'a reply'),
	countedFrom: fc.constantFrom('the start', 'the refresh'),
	afterMs: fc.integer({min: 0, max: 20}).map((step) => step * 75),
	// Claude Code itself waits 2 s for a refresh after SIGTERM, and the oldest version not at all.
	refreshMs: fc.constantFrom(300, 2600),
	unsandboxed: bubblewrapWorks ? fc.boolean() : fc.constant(true),
});

describe.for([oldestSupported, '2.1.283', 'packaged'])('a login on Claude Code %s', (version) => {
	let claude = packagedClaude;
	beforeAll(async () => void (claude = version === 'packaged' ? claude : await installClaude(version)), 600_000);

	test('is not refreshed by check or a dry run, and leaves no lock', async () => {
		const [scratch, model] = [makeScratch(pdfProject), await startModel()];
		const login = logIn(scratch, model, {due: true});
		const run = (...flags: string[]) =>
			runCli(scratch, model, [...flags, '--claude', claude], {env: login.env, unsandboxed: true});

		expect((await run('check')).stdout).toContain('login');
		expect((await run('run', '--dry-run', '--model', 'default')).exitCode).toBe(0);
		expect([login.refreshes, login.isKept(), login.locks()]).toEqual([[], true, []]);
	});

	test.for(fc.sample(ending, {seed: Number.parseInt(version.slice(4)) || 1, numRuns: runs}))(
		'survives $by $afterMs ms after $countedFrom (due from $dueFrom, refresh $refreshMs ms, unsandboxed $unsandboxed)',
		async ({by, dueFrom, countedFrom, afterMs, refreshMs, unsandboxed}) => {
			const scratch = makeScratch(pdfProject);
			const model = await startModel(({index, prompt}) => {
				if (index === 0 && dueFrom === 'a reply') login.expireIn(60_000);
				return prompt === 'The user asks' ? {text: 'Still logged in'} : {calls: ['pdf'], delayMs: 100};
			});
			const login = Object.assign(logIn(scratch, model, {due: dueFrom === 'the start'}), {refreshMs});
			const options = {env: login.env, unsandboxed};
			const save = (text: string) => writeFiles(scratch.project, {'.claude/skills/pdf/SKILL.md': skill(text)});
			const command = by === 'a save' ? [] : ['run'];
			const running = startCli(scratch, model, [...command, '--shots', '30', '-j', '3', '--claude', claude], options);
			if (by === 'a save') {
				await until(() => /Watching/.test(running.output.stdout + running.output.stderr));
				save('Fill in forms, first');
			}
			if (countedFrom === 'the refresh') await until(() => login.refreshes.length > 0);
			await sleep(afterMs);
			if (by === 'a save') {
				save('Fill in forms, second');
				await until(() => model.requests.some(({listing}) => listing.includes('second')));
			}
			running.signal(by === 'a save' || by === 'SIGINT twice' ? 'SIGINT' : by);
			if (by === 'SIGINT twice') await sleep(1100).then(() => running.signal('SIGINT'));
			await running.finished;
			await until(() => processesWithVariable(`HOME=${scratch.home}`).length === 0);

			expect([login.isKept(), login.rejected]).toEqual([true, []]);
			login.refreshMs = 0;
			expect(await askUsersClaude(claude, scratch, model, options)).toBe('Still logged in');
		},
	);
});
