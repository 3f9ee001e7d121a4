import {expect, test} from 'vitest';
import type {Settings} from '../../src/core/settings.ts';
import {bindings} from '../../src/ui/input/keys.ts';
import {runCases} from '../../src/watch/run-menu.ts';
import {editBlogs, fileOf, marketFiles, plugin} from '../support/market.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {arrows, showWorkbench} from '../support/screen.ts';
import {startModel} from '../support/scripted-model.ts';
import {callByTask} from '../support/shop.ts';
import {until} from '../support/until.ts';
import {startFakeWatch} from '../support/watch.ts';

async function measured(flags: Partial<Settings> = {}, columns = 80, rows = 24) {
	const model = await startModel(callByTask);
	const watching = await startFakeWatch(makeScratch(marketFiles), model, {concurrency: 8, yes: true, ...flags});
	await runCases(watching.loop);
	await watching.idle();
	model.requests.length = 0;
	return {...watching, model, screen: await showWorkbench(watching.loop, columns, rows)};
}

test('the right side follows the cursor, and r runs only what it shows', async () => {
	const {screen, model, idle} = await measured();
	await screen.shows(/86% of 72 cases.*▸ +All skills.*\n│ +coupons .*\n│ +banners /s);
	expect(screen.text()).not.toContain(plugin);

	screen.type('jj');
	await screen.shows(/╭ banners .*Use it to check banners.*Confused with ads.*plan banners +✗.*taken by ads/s, 'right');
	expect(screen.side('right')).not.toContain('coupons');
	screen.type('r');
	await screen.shows(/▸1 The 6 cases on screen +6 shots/);
	screen.type('y');
	await screen.shows(/67% of 12 shots/);
	await idle();
	expect(model.requests.map(({prompt}) => prompt.split(' ').at(-1))).toEqual(Array.from({length: 6}, () => 'banners'));
});

test('the cursor stays on its skill when a save or the sort key changes the order', async () => {
	const {screen, loop, save} = await measured();
	await save({
		[fileOf('coupons')]: skill('Use it to plan coupons, check coupons, write coupons, price coupons, count coupons.'),
	});
	await screen.shows(/banners.*blogs.*▸ +coupons .* 83%/s, 'left');

	screen.type('O');
	await screen.shows(/by name.*ads.*audits.*contracts.*▸ +coupons/s, 'left');
	screen.type('D');
	await until(() => loop.state.question);
	expect(loop.state.question?.text).toContain('coupons');
});

test('a save moves to its skill and leads with the result, however long the description', async () => {
	const {screen, save} = await measured({shots: 3, retest: true});
	screen.type('/coup\r\t/plan\r');
	await screen.shows(/Cases \/plan/);

	await save(editBlogs('ponder, '.repeat(100)));

	await screen.shows(
		/^╭ blogs .*v1 → v2 ╮\n│ Won 2, lost 1 \(confirmed\)\..*\{\+.*lost Please plan brands +(\d+)\/\1 +0\/\d+.*expects brands, taken by blogs.*won +Please count.*won +Please share/s,
		'right',
	);
	await screen.shows(/● watching/);
	expect(screen.side('left')).toMatch(/▹ +blogs.*▲/);
	expect(screen.side('right')).not.toContain('Skill calls');

	screen.type('/lost\r');
	await screen.shows(/Cases \/lost.*plan brands/s);
	expect(screen.side('right')).not.toContain('won  Please');
	await screen.escape(/won +Please count/);
	screen.type('\u001B[Z', '/lost\r');
	await screen.shows(/^╭ Skills \/lost.*\n│▸ +brands .*\n│ +│/, 'left');
	// The result stays on screen on another skill.
	expect(screen.text()).toContain('v1 → v2: Won 2, lost 1 (confirmed).');
});

test("a case that was not run again has no marks under the new variant's column", async () => {
	const {screen, save} = await measured({}, 140, 30);
	await save(editBlogs());
	await screen.shows(/v1 → v2/);

	screen.type('@demos\r');
	await screen.shows(/expects +v1 +v2 .* demos +demos /s, 'right');
	expect(screen.text()).toMatch(/ demos +demos +✓ +· /);
});

test('triage steps through the cases in the order of the list, and r there runs one', async () => {
	const {screen, model, idle} = await measured();
	screen.type('jj\r');
	await screen.shows(/case 1 of 6.*\n│ Please plan banners/);
	screen.type(arrows.right);
	await screen.shows(/case 2 of 6.*\n│ Please write banners/);
	screen.type('JK', 'r');
	await screen.shows(/case 2 of 6.*0\/2/s);
	await idle();
	expect(model.requests.map(({prompt}) => prompt)).toEqual(['Please write banners']);
});

test('the command list finds and runs an action, and no key has two meanings on one page', async () => {
	const {screen} = await measured();
	screen.type(':', 'other prompts');
	await screen.shows(/▸ Skills that take each other's prompts.* u /);
	screen.type('\r');
	await screen.shows(/╭ Confusion/);

	const keys = bindings.flatMap((binding) => binding.keys.map((key) => `${binding.page} ${key}`));
	expect(new Set(keys).size).toBe(keys.length);
});

test('the Setup menu changes the hook, the model and the turns, the timeline the baseline, and neither spends', async () => {
	const {screen, loop, model, save} = await measured();
	await save(editBlogs());
	model.requests.length = 0;

	screen.type('chook none\r\r');
	await screen.shows(/no hooks/);
	screen.type('cmodel sonnet\r\r');
	await until(() => loop.state.shown.model === 'sonnet');
	screen.type('cturns 3\r\r');
	await screen.shows(/3 turns/);
	expect([loop.state.shown, loop.state.baseline]).toMatchObject([
		{variant: 'v2', hook: 'none', model: 'sonnet', turns: 3},
		{variant: 'v1', hook: 'none', model: 'sonnet', turns: 3},
	]);
	screen.type('cturns 1\r\r');
	await until(() => loop.state.shown.turns === 1);
	screen.type('vPv2\r');
	await screen.shows(/v2 is pinned/);
	screen.type('Pnowhere\r');
	await screen.shows(/"nowhere" is no/);
	expect(model.requests).toEqual([]);
});

test('t recalls earlier prompts, and i counts the characters', async () => {
	const {screen, idle, model} = await measured();
	for (const prompt of ['First one', 'Second one']) {
		screen.type(`t${prompt}\r`);
		await screen.shows(new RegExp(`╭ Try.*${prompt}`, 's'));
		await idle();
	}
	screen.type('tdraft', arrows.up, arrows.up);
	await screen.shows(/Prompt to try: First one▏/);
	screen.type(arrows.down, arrows.down);
	await screen.shows(/Prompt to try: draft▏/);
	await screen.escape(/\? help/);
	await screen.escape(/╭ Skills/);

	screen.type('ji', '!!');
	await screen.shows(/check coupons\.!!▏.*26 of 1024 characters/s);
	expect(model.requests.map(({prompt}) => prompt)).toEqual(['First one', 'Second one']);
});

test('at 60×20 the names keep their room, without the start that they share', async () => {
	const names = ['error-handling', 'error-wrapping', 'concurrency', 'testing'].map((name) => `golang-${name}`);
	const scratch = makeScratch({
		...Object.fromEntries(names.map((name) => [`.claude/skills/${name}/SKILL.md`, skill(`About ${name}`)])),
		'cases/all.yaml': names.map((name) => ({prompt: `Help with ${name}`, expect: name})),
	});
	const {loop, idle} = await startFakeWatch(scratch, await startModel(() => ({calls: ['golang-testing']})));
	await runCases(loop);
	await idle();
	const screen = await showWorkbench(loop, 60, 20);

	await screen.shows(/…error-handling +0%.*…error-wrapping +0%/s, 'left');
	expect(screen.side('right')).toMatch(/expects …error-handling.*taken by …testing/s);
});

test('Esc and a key that arrive together are two keys', async () => {
	const {screen} = await measured();
	screen.type('u');
	await screen.shows(/╭ Confusion/);
	screen.type('\u001Bj');
	await screen.shows(/▸ +coupons/);
	expect(screen.text()).not.toContain('╭ Confusion');
});
