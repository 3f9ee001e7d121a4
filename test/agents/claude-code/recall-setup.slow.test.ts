import {appendFileSync, rmSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {connect, type Connection} from '../../../src/agents/claude-code/connect.ts';
import {openProject} from '../../../src/app/open-project.ts';
import {withEnvironment} from '../../../src/platform/environment.ts';
import {packagedClaude, realClaude, stubClaude} from '../../support/claude.ts';
import {bubblewrapWorks, dummyKey, environmentFor, type EnvironmentOptions} from '../../support/environment.ts';
import {logIn} from '../../support/login.ts';
import {makeScratch, readFiles, writeFiles, type Scratch} from '../../support/scratch.ts';
import {makeGate, startModel} from '../../support/scripted-model.ts';
import {startInTerminal} from '../../support/terminal.ts';
import {callByLastWord, wordProject} from '../../support/word-project.ts';

type Machine = {
	readonly scratch: Scratch;
	readonly claude: string;
	readonly start: (options?: EnvironmentOptions, startAfter?: Promise<void>) => Promise<Connection>;
};

const withoutKey = {env: {ANTHROPIC_API_KEY: undefined}};

async function makeMachine(): Promise<Machine> {
	const scratch = makeScratch({...wordProject, 'skillwatch.yaml': {passEnv: ['REAL_CLAUDE']}});
	const model = await startModel();
	const claude = stubClaude(scratch, {session: realClaude});
	logIn(scratch, model);
	const start: Machine['start'] = (options, startAfter = Promise.resolve()) => {
		const paths = {XDG_CACHE_HOME: join(scratch.top, 'cache'), REAL_CLAUDE: packagedClaude};
		const env = {...environmentFor(scratch, model, options), ...paths};
		return withEnvironment({env, cwd: scratch.project}, () => {
			const {project, settings} = openProject({claude});
			return connect(scratch.project, settings, project.access, {keepWarm: false, tell() {}, startAfter});
		});
	};
	return {scratch, claude, start};
}

test('the second start remembers the setup, and opens no workspace until it has checked it', async () => {
	const {scratch, start} = await makeMachine();
	const first = await start();
	const {hold, release} = makeGate();
	const second = await start({}, hold);
	const opening = second.sandbox.open();
	const early = await Promise.race([opening, new Promise((resolve) => setImmediate(resolve, 'waiting'))]);
	release();
	await (await opening).dispose();

	expect([first.confirmed, early, await second.confirmed]).toEqual([undefined, 'waiting', true]);
	expect([second.billing, second.sandbox.label]).toEqual([first.billing, first.sandbox.label]);
	expect(JSON.stringify(readFiles(join(scratch.top, 'cache')))).not.toContain(dummyKey);
});

test('after a change of login no workspace opens, and the next start has the new one', async () => {
	const {scratch, start} = await makeMachine();
	await start(withoutKey);
	writeFiles(scratch.home, {'.claude/.credentials.json': {}, '.claude.json': {primaryApiKey: 'dummy-console-key'}});
	const stale = await start(withoutKey);

	await expect(stale.sandbox.open()).rejects.toThrow('nothing was sent');
	await expect(stale.local.open()).rejects.toThrow('nothing was sent');
	const next = await start(withoutKey);
	expect([stale.billing.kind, next.billing.kind, await next.confirmed]).toEqual(['login', 'key', true]);
});

test('a logout is found, and the lack of a credential is not remembered', async () => {
	const {scratch, start} = await makeMachine();
	await start(withoutKey);
	rmSync(join(scratch.home, '.claude/.credentials.json'));

	expect(await (await start(withoutKey)).confirmed).toBe(false);
	expect(await start(withoutKey)).toMatchObject({billing: {kind: 'none'}, confirmed: undefined});
	expect(await start(withoutKey)).toMatchObject({billing: {kind: 'none'}, confirmed: undefined});
});

test.for<[string, EnvironmentOptions, ((machine: Machine) => void)?]>([
	['another kind of credential', {env: {ANTHROPIC_AUTH_TOKEN: 'dummy-token'}}],
	['another gateway', {env: {ANTHROPIC_BASE_URL: 'http://127.0.0.1:9'}}],
	['another bubblewrap', {unconfined: true}],
	['another claude', {}, ({claude}) => appendFileSync(claude, '# updated\n')],
])('with %s, nothing is taken from the last start', async ([, options, change]) => {
	const machine = await makeMachine();
	await machine.start();
	change?.(machine);

	expect((await machine.start(options)).confirmed).toBeUndefined();
});

test('where there may be managed settings, nothing is taken from the last start', async () => {
	const {scratch, start} = await makeMachine();
	await start();
	writeFiles(scratch.home, {'.claude/remote-settings.json': {}});

	expect((await start()).confirmed).toBeUndefined();
});

test.skipIf(!bubblewrapWorks)(
	'the workbench opens again when bubblewrap has stopped working, and takes shots',
	async () => {
		const [scratch, model] = [makeScratch(wordProject), await startModel(callByLastWord)];
		const [broken, bin] = [join(scratch.top, 'broken'), join(scratch.top, 'bin')];
		writeFiles(scratch.top, {'first/bwrap': `#!/bin/sh\n[ -e '${broken}' ] && exit 1\nexec '${bin}/bwrap' "$@"\n`});
		const options = {env: {PATH: `${join(scratch.top, 'first')}:${bin}`}};
		const first = startInTerminal(scratch, model, ['--shots', '1'], options);
		await first.shows(/Cases/);
		first.type('q');
		await first.ended();

		writeFiles(scratch.top, {broken: ''});
		const second = startInTerminal(scratch, model, ['--shots', '1'], options);
		second.resize(160, 30);
		await second.shows(/not sandboxed/i);
		second.type('r');
		await second.shows(/50% +1\/2/);
		expect(model.requests).toHaveLength(2);
	},
);

test('q leaves the title while claude is still starting', async () => {
	const scratch = makeScratch(wordProject);
	const gate = join(scratch.home, 'go');
	writeFiles(scratch.top, {
		'wrapper/claude': `#!/bin/sh\nwhile [ ! -e '${gate}' ]; do sleep 0.05; done\n${realClaude}\n`,
	});
	const terminal = startInTerminal(scratch, await startModel(), ['--claude', join(scratch.top, 'wrapper', 'claude')]);
	await terminal.shows(/skillwatch/);
	terminal.type('q');
	await terminal.shows(/^\s*$/);
	writeFiles(scratch.home, {go: ''});

	expect(await terminal.ended()).toEqual({exitCode: 0, screen: 'normal', cursorShown: true});
});
