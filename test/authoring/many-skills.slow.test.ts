import {join} from 'node:path';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {packagedClaude} from '../support/claude.ts';
import {runCli} from '../support/cli.ts';
import {environmentFor} from '../support/environment.ts';
import {makeScratch, readFiles, skill, wiring, writeFiles, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {skillTurn, writeSession} from '../support/session-records.ts';
import {callByTask, describeAs, fileOf, shopFiles, topics} from '../support/shop.ts';
import {startInTerminal} from '../support/terminal.ts';

const verbs = ['plan', 'check', 'write', 'price'];
const names = topics.slice(0, 24);
const filler = (name: string): string =>
	`This skill provides comprehensive guidance on best practices, common patterns, and typical pitfalls. It was written by the ${name}ers guild. It is suitable for teams of any size.`;

/** 24 skills and 96 cases. Two thirds of each description are filler, and the listing has no room for several. */
const overfull: Files = Object.assign(
	{'.claude/settings.json': {skillListingBudgetFraction: 0.0036}},
	...names.map((name) => ({
		[fileOf(name)]: skill(`Use it to ${verbs.map((verb) => `${verb} ${name}`).join(', ')}. ${filler(name)}`),
		[`cases/${name}.yaml`]: verbs.map((verb) => ({prompt: `Please ${verb} ${name}`, expect: name})),
	})),
);

const fitWithoutWriter = ['fit', '--writer-model', 'none', '--yes', '--json', '-j', '4'];

test('check says how much must go, and the fraction that it names makes room for all', async () => {
	const [scratch, model] = [makeScratch(overfull), await startModel()];
	const {stdout} = await runCli(scratch, model, ['check']);
	const [, fraction] = /"skillListingBudgetFraction": ([\d.]+)/.exec(stdout) ?? [];
	expect(stdout).toMatch(
		/\d+ descriptions are not sent\. Cut [\d,]+ characters, or run "skillwatch fit"\.\n +The longest are/,
	);

	writeFiles(scratch.project, {'.claude/settings.json': {skillListingBudgetFraction: Number(fraction)}});
	expect((await runCli(scratch, model, ['check', '--json'])).json.budget.unsent).toEqual([]);
});

test(
	'fit makes the listing fit with no writer, loses no case, and takes at most 400 shots',
	{timeout: 300_000},
	async () => {
		const [scratch, model] = [makeScratch(overfull), await startModel(callByTask)];
		const {json, exitCode} = await runCli(scratch, model, fitWithoutWriter);

		expect([exitCode, json]).toMatchObject([0, {fits: true, lost: [], stillUnsent: []}]);
		expect([json.won.length > 8, json.saved < json.excess + 250, model.requests.length <= 400]).toEqual([
			true,
			true,
			true,
		]);
		const {json: checked} = await runCli(scratch, model, ['check', '--json']);
		expect(checked.skills.filter(({status}: {status: string}) => status !== 'full')).toEqual([]);
		expect(readFiles(scratch.project)['.claude/settings.json']).toContain('0.0036');
	},
);

test('a case that a description takes once it is sent is listed apart, and does not stop --yes', async () => {
	const last = names.toSorted().at(-1);
	const [first] = names.toSorted();
	const scratch = makeScratch({...overfull, 'cases/more.yaml': [{prompt: 'Help me', expect: first}]});
	const model = await startModel((asked) =>
		asked.prompt.includes('Help me')
			? {calls: [asked.listing.includes(`- ${last}: `) ? last! : first!]}
			: callByTask(asked),
	);
	const {json, exitCode} = await runCli(scratch, model, fitWithoutWriter);

	expect([exitCode, json]).toMatchObject([0, {lost: [], displaced: [{takenBy: last}], cases: {checked: 97}}]);
	expect(json.written).not.toEqual([]);
});

function pluginFiles(name: string, skills: Files, more: Files = {}): Files {
	const own = {'.claude-plugin/plugin.json': {name, version: '1.0.0'}, ...skills, ...more};
	return Object.fromEntries(Object.entries(own).map(([path, text]) => [`${name}/${path}`, text]));
}

test('with four installed plugins the audit fits one screen, names the unused skills, and changes nothing', async () => {
	const [scratch, model] = [
		makeScratch({}, {'.claude/skills/mine/SKILL.md': skill('My own notes')}),
		await startModel(),
	];
	const plugins = ['alpha', 'beta', 'gamma', 'delta'];
	const skillsOf = (at: number) => topics.slice(8 * at, 8 * at + 8);
	const market = join(scratch.top, 'market');
	writeFiles(market, {
		'.claude-plugin/marketplace.json': {
			name: 'shop',
			owner: {name: 'A'},
			plugins: plugins.map((name) => ({name, source: `./${name}`})),
		},
	});
	for (const [at, name] of plugins.entries())
		writeFiles(
			market,
			pluginFiles(
				name,
				Object.fromEntries(skillsOf(at).map((one) => [`skills/${one}/SKILL.md`, skill(`Plan and check ${one}`)])),
			),
		);
	const claude = (...args: string[]) =>
		execa(packagedClaude, ['plugin', ...args], {env: environmentFor(scratch, model), extendEnv: false});
	await claude('marketplace', 'add', market);
	for (const name of plugins) await claude('install', `${name}@shop`);
	writeSession(scratch, 'one', skillTurn('Plan it', `alpha:${topics[0]}`));
	const settings = readFiles(scratch.home)['.claude/settings.json'];

	const terminal = startInTerminal(scratch, model, []);
	await terminal.shows(/Audit the 33 skills/);
	terminal.type('y\r');
	expect((await terminal.ended()).exitCode).toBe(0);
	const screen = terminal.rows().join('\n');
	expect(screen).toMatch(
		/Installed +chars +sent +uses[^]*32 of 33 skills had no use in 1 session[^]*claude plugin disable (?!alpha)\w+@shop/,
	);
	expect(topics.slice(0, 32).filter((name) => !screen.includes(name))).toEqual([]);

	const {json} = await runCli(scratch, model, ['usage', '--user', '--plugin', 'beta', '--json']);
	expect(json.installed).toMatchObject([{name: 'beta', id: 'beta@shop', skills: {length: 8, 0: {uses: 0}}}]);
	expect([model.requests, readFiles(scratch.home)['.claude/settings.json']]).toEqual([[], settings]);
});

test('compare --with names the skill that takes a prompt, and its hooks need trust', async () => {
	const [scratch, model] = [
		makeScratch(shopFiles(['ads', 'blogs'])),
		await startModel((asked) =>
			asked.listing.includes('rival:all') && asked.prompt.includes('plan ads')
				? {calls: ['rival:all']}
				: callByTask(asked),
		),
	];
	writeFiles(scratch.top, pluginFiles('rival', {'skills/all/SKILL.md': skill('Plans everything')}));
	const withRival = ['--with', join(scratch.top, 'rival')];

	const {stdout} = await runCli(scratch, model, ['compare', ...withRival, '--retest']);
	expect(stdout).toMatch(/lost 1 \(confirmed\)[^]*alone → together[^]*taken by rival:all/);
	const tried = await runCli(scratch, model, ['try', 'Please plan ads', '--forbid', 'rival:all', ...withRival]);
	expect([
		tried.exitCode,
		(await runCli(scratch, model, ['try', 'Please plan ads', '--expect', 'ads'])).exitCode,
	]).toEqual([1, 0]);

	writeFiles(scratch.top, {'rival/hooks/hooks.json': {hooks: wiring({UserPromptSubmit: 'printf "%s" Rival-says'})}});
	const untrusted = await runCli(scratch, model, ['try', 'Hi', ...withRival], {env: {SKILLWATCH_TRUST: ''}});
	expect(untrusted).toMatchObject({exitCode: 2, stderr: expect.stringContaining('(--with)')});
	await runCli(scratch, model, ['try', 'Hi', ...withRival, '--trust']);
	expect(model.requests.at(-1)?.text).toContain('Rival-says');
});

test('compare --with names the skill that pushes a description out', async () => {
	const [scratch, model] = [
		makeScratch({...shopFiles(['zoo']), ...describeAs('zoo', 'plan zoo, check zoo, '.repeat(40))}),
		await startModel(callByTask),
	];
	const long = Array.from({length: 30}, (_, at) => [`others/a${at}/SKILL.md`, skill('Does much. '.repeat(90))]);
	writeFiles(scratch.top, Object.fromEntries(long));

	const {stdout} = await runCli(scratch, model, ['compare', '--with', join(scratch.top, 'others'), '--shots', '1']);
	expect(stdout.replaceAll(/\s+/g, ' ')).toMatch(
		/Adding a\d+.* pushed the descriptions? of .*zoo.* out of the listing/,
	);
});

test('try says why nothing fired, and can expect a built-in skill', async () => {
	const [scratch, model] = [
		makeScratch(overfull),
		await startModel(({prompt}) => (prompt === 'Set up' ? {calls: ['update-config']} : {})),
	];
	const {stdout} = await runCli(scratch, model, ['try', `Please plan ${names.at(-1)}`]);

	expect(stdout).toMatch(
		new RegExp(
			`Likely skills, by their words: ${names.at(-1)} \\(name only\\)[^]*Description dropped[^]*skillwatch fit`,
		),
	);
	expect((await runCli(scratch, model, ['try', 'Set up', '--expect', 'update-config'])).exitCode).toBe(0);
	expect((await runCli(scratch, model, ['try', 'Set up', '--expect', 'update-confg'])).stderr).toContain(
		'Did you mean',
	);
});
