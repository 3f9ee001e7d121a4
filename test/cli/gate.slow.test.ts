import {join} from 'node:path';
import {expect, test} from 'vitest';
import {marketplaceProject} from '../support/invoices-project.ts';
import {readFiles, skill, wiring, type Files} from '../support/scratch.ts';
import {callByTask, casesOf, describeAs, fileOf, openShop, reportOf, shopFiles, type Shop} from '../support/shop.ts';

const gate = '--against main --changed --retest';
const reports = '--markdown out/r.md --html out/r.html --junit out/r.xml';
const negatives: Files = {
	'cases/none.yaml': ['a walk', 'my pulse', 'a trip', 'the oven', 'dinner', 'the time'].map((thing, index) => ({
		prompt: `Please ${index % 2 ? 'check' : 'plan'} ${thing}`,
		expect: 'none',
	})),
};
const few = ['ads', 'carts', 'taxes'];
const noCredential = {env: {ANTHROPIC_API_KEY: undefined}};

function written({scratch}: Shop): {md: string; html: string; xml: string} {
	const {'r.md': md = '', 'r.html': html = '', 'r.xml': xml = ''} = readFiles(join(scratch.project, 'out'));
	return {md, html, xml};
}

const failures = (xml: string): string[] => xml.match(/(?<=name=")[^"]*(?=" classname.*\s+<failure)/g) ?? [];

test('of 40 skills, an edit that kills one case fails in at most 120 shots, and every report leads with that', async () => {
	const shop = await openShop({...shopFiles(), ...negatives});
	shop.commit(describeAs('refunds', 'plan refunds, approve refunds'));
	const {exitCode, stdout} = await shop.compare(`${gate} ${reports}`, {env: {GITHUB_ACTIONS: 'true'}});
	const shots = shop.model.requests.length;
	const {md, html, xml} = written(shop);

	expect(exitCode).toBe(1);
	expect(shots).toBeLessThanOrEqual(120);
	const title = `main at ${shop.git('rev-parse --short=7 main')} → edit at ${shop.git('rev-parse --short=7 HEAD')}`;
	const order =
		/Won 0, lost 1 \(confirmed\)\.[^]*approve[^]*cases\/refunds\.yaml:4[^]*Unchanged: \d+ skills[^]*Left out: \d+ cases/;
	for (const text of [stdout, md.replaceAll('`', ''), html]) {
		expect(text).toMatch(order);
		expect(text).toContain(title);
	}
	expect(stdout).toMatch(/^Won 0, lost 1[^]*^::error file=cases\/refunds\.yaml,line=4,/m);
	expect(md).toMatch(/^## Won 0, lost 1[^]*<!-- skillwatch compare -->\n$/);
	expect(failures(xml)).toContain('Please check refunds [check-refunds]');

	const again = await shop.compare(`${gate} --json`, {env: {GITHUB_ACTIONS: 'true'}});
	expect(reportOf(again).sentence).toBe('Won 0, lost 1 (confirmed).');
	expect(again.stderr).toMatch(/^::error file=/m);
	expect(shop.model.requests).toHaveLength(shots);
});

test("of 40 skills, an edit that takes a neighbour's case fails in at most 120 shots", async () => {
	const shop = await openShop({...shopFiles(), ...negatives});
	shop.commit(describeAs('refunds', 'plan refunds, check refunds, check tickets'));
	const finished = await shop.compare(`${gate} --json`);

	expect(finished.exitCode).toBe(1);
	expect(shop.model.requests.length).toBeLessThanOrEqual(120);
	expect(reportOf(finished).comparisons?.[0]).toMatchObject({
		confirmed: {won: [], lost: ['check-tickets']},
		takenBy: {'check-tickets': 'refunds'},
	});
});

test('of 40 skills, a harmless edit passes although a case moves by chance, and a new case is run', async () => {
	let misses = 2;
	const shop = await openShop(shopFiles(), (asked) =>
		asked.prompt.includes('plan refunds') && asked.listing.includes('quickly') && misses-- > 0 ? {} : callByTask(asked),
	);
	shop.commit({
		...describeAs('refunds', 'plan refunds, check refunds, quickly'),
		'cases/more.yaml': [{id: 'added', prompt: 'videos', expect: 'videos'}],
	});
	const finished = await shop.compare(`${gate} --json ${reports}`);
	const {sentence, selection, leftOut = []} = reportOf(finished);

	expect([finished.exitCode, sentence]).toEqual([0, 'No case changed.']);
	expect(shop.model.requests.length).toBeLessThanOrEqual(120);
	expect(selection?.skills).toEqual([{skill: 'refunds', change: 'edited'}]);
	expect(selection?.selected).toContainEqual({id: 'added', reason: 'written'});
	expect(leftOut.length + (selection?.selected.length ?? 0)).toBe(81);
	expect(written(shop).md).toMatch(/ruled out \(fell at first\).*Please plan refunds/);
	expect(failures(written(shop).xml)).toEqual([]);
});

test('edits to a README, a body and a case send nothing, need no credential, and still write the reports', async () => {
	const shop = await openShop(shopFiles(few));
	const body = `${skill('Use it to plan ads, check ads.')}More.\n`;
	shop.commit({'README.md': 'Hello', [fileOf('ads')]: body, 'cases/more.yaml': [{prompt: 'New', expect: 'ads'}]});
	const {exitCode, stdout} = await shop.compare(`${gate} ${reports}`, noCredential);

	expect({exitCode, requests: shop.model.requests}).toEqual({exitCode: 0, requests: []});
	for (const text of [stdout, ...Object.values(written(shop))])
		expect(text).toMatch(/The model would see no difference, so nothing was sent\.[^]*Left out: 7 cases of 3 skills/);
});

test("a plugin's hook can read its README and a skill's body, so an edit to either selects every case", async () => {
	const start = 'cat "${CLAUDE_PLUGIN_ROOT}/skills/invoices/SKILL.md"';
	const shop = await openShop(
		marketplaceProject({hooks: {hooks: wiring({SessionStart: start})}, files: {'README.md': 'Old'}}),
	);
	const select = async () => reportOf(await shop.compare('--against main --changed --max-shots 0 --json')).selection;

	shop.commit({'README.md': 'New'});
	expect(await select()).toMatchObject({differs: true, shared: 'hooks'});
	shop.commit({
		'README.md': 'Old',
		'skills/invoices/SKILL.md': `${skill('Write invoices', {name: 'invoices'})}Always use it.\n`,
	});
	expect(await select()).toMatchObject({differs: true, shared: 'hooks'});
});

test('a hook change selects every case, and an edit under an unchanged hook does not', async () => {
	const hook = (text: string): Files => ({
		'.claude/settings.json': {hooks: wiring({UserPromptSubmit: `echo ${text}`})},
	});
	const shop = await openShop({...shopFiles(), ...hook('Think')});
	const select = async () => reportOf(await shop.compare('--against main --changed --max-shots 0 --json'));

	shop.commit(describeAs('ads', 'plan ads'));
	expect((await select()).leftOut?.length).toBeGreaterThan(30);
	shop.commit(hook('Choose'));
	expect(await select()).toMatchObject({selection: {shared: 'hooks', selected: {length: 80}}, leftOut: []});
});

test('a skill whose description was pushed out of the listing is selected', async () => {
	const shop = await openShop({...shopFiles(few), ...describeAs('taxes', 'leaf '.repeat(160))});
	shop.commit(describeAs('ads', 'word '.repeat(200)));
	const finished = await shop.compare('--against main --changed --model claude-haiku-4-5 --max-shots 0 --json');

	expect(reportOf(finished).selection?.skills).toContainEqual({skill: 'taxes', change: 'listing'});
});

const beside = {'.claude/skills/ads/evals/evals.json': [{query: 'Please plan ads', should_trigger: true}]};

test.for([
	['deleted, with its cases in cases/', casesOf('ads'), undefined],
	['deleted, with its cases beside it', beside, undefined],
	['hidden', casesOf('ads'), describeAs('ads', undefined, {'disable-model-invocation': true})],
] as const)('a skill that is %s fails the gate without a shot', async ([, cases, edit]) => {
	const shop = await openShop({...shopFiles(['carts', 'taxes']), ...describeAs('ads'), ...cases});
	if (!edit) shop.git(`rm ${fileOf('ads')}`);
	shop.commit(edit);
	const finished = await shop.compare(`--against main --retest --json ${reports}`, noCredential);

	expect([finished.exitCode, reportOf(finished).sentence]).toEqual([1, 'ads is no longer listed.']);
	expect(shop.model.requests).toEqual([]);
	expect(failures(written(shop).xml)[0]).toContain('Please plan ads');
});

test('without the flags, a case of a deleted skill is still an error in its file', async () => {
	const shop = await openShop(shopFiles(few));
	shop.git(`rm ${fileOf('ads')}`);
	expect(await shop.compare('--against main')).toMatchObject({
		exitCode: 2,
		stderr: expect.stringContaining('no such skill'),
	});
});

test('a skill that is deleted with its cases is no failure, and its rivals are run', async () => {
	const shop = await openShop(shopFiles(few));
	shop.git(`rm ${fileOf('ads')} cases/ads.yaml`);
	const finished = await shop.compare(`${gate} --shots 1 --json`);

	expect(finished.exitCode).toBe(0);
	expect(reportOf(finished).selection).toMatchObject({
		skills: [{skill: 'ads', change: 'removed'}],
		rivals: {length: 2},
	});
	// A neighbour that passes needs no shot of the baseline.
	expect(shop.model.requests).toHaveLength(4);
});

test('a manifest that breaks the plugin fails the gate, and its repair passes', async () => {
	const manifest = (more: object): Files => ({'.claude-plugin/plugin.json': {name: 'shop', ...more}});
	const shop = await openShop({
		...manifest({}),
		'skills/ads/SKILL.md': skill('Use it to plan ads, check ads.'),
		...casesOf('ads'),
	});
	shop.commit(manifest({mcpServers: 5}));
	const broken = await shop.compare(`${gate} --json`);
	expect([broken.exitCode, reportOf(broken).sentence]).toEqual([1, 'shop:ads is no longer listed.']);

	shop.git('checkout -b repair');
	shop.commit(manifest({}));
	const repaired = await shop.compare('--against edit --changed --retest --shots 1 --json');
	expect(reportOf(repaired).comparisons?.[0]?.new).toEqual(['plan-ads', 'check-ads']);
	expect([repaired.exitCode, shop.model.requests.length]).toEqual([0, 2]);
	expect((await shop.compare('--against edit --shots 1')).exitCode).toBe(3);
});

test("main's later edits are pointed out, and the merge base leaves them out", async () => {
	const shop = await openShop(shopFiles(few));
	const base = shop.git('rev-parse HEAD');
	shop.commit({'README.md': 'Hello'});
	shop.git('checkout main');
	shop.commit(describeAs('ads', 'plan ads'));
	shop.git('checkout --detach edit');

	const plain = await shop.compare('--against main --changed --shots 1');
	expect(plain.stderr).toMatch(/main has changed \.claude\/skills\/ads\/SKILL\.md .* --against main\.\.\.HEAD/);
	expect(plain.stdout).toMatch(/^Won 1, lost 0 \(not confirmed\)\. Add --retest/);
	const {stdout, stderr} = await shop.compare('--against main...HEAD --changed', {env: {GITHUB_HEAD_REF: 'fix/ads'}});
	expect(stdout).toContain(`nothing was sent.\nmain at merge base ${base.slice(0, 7)} → fix/ads at `);
	expect(stderr).not.toContain('main has changed');
});
