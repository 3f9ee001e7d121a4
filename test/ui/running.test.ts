import {expect, test} from 'vitest';
import {editBlogs, marketFiles} from '../support/market.ts';
import {makeScratch, type Files} from '../support/scratch.ts';
import {showWorkbench} from '../support/screen.ts';
import {startModel, type Script} from '../support/scripted-model.ts';
import {callByTask} from '../support/shop.ts';
import {until} from '../support/until.ts';
import {startFakeWatch} from '../support/watch.ts';

async function open(script: Script = callByTask, files: Files = {}) {
	const model = await startModel(script);
	const watching = await startFakeWatch(makeScratch({...marketFiles, ...files}), model, {shots: 3, concurrency: 4});
	return {...watching, model, screen: await showWorkbench(watching.loop)};
}

const never = new Promise(() => {});

test.for([
	['2', 216],
	['y', 36],
] as const)('of the choices for a large plan, %s takes %i shots, and Enter takes none', async ([key, shots]) => {
	const {screen, model, idle} = await open();
	screen.type('r');
	await screen.shows(/1 Survey.* 42 shots +~\$[\d.]+ +\d+ (?:s|min)/);
	screen.type('\r');
	await screen.shows(/╭ Why.*1 Survey/s);
	expect(model.requests).toEqual([]);

	screen.type(key);
	await screen.shows(/% (?:of|on 36 of) 72 cases.*watching/);
	await idle();
	expect(model.requests).toHaveLength(shots);
});

test('a survey takes two cases of each skill, and then goes on with those that may be the worst', async () => {
	const {screen, model, idle} = await open();
	screen.type('r');
	await screen.shows(/1 Survey/);
	screen.type('1');
	await screen.shows(/on 36 of 72 cases.*watching/);
	await idle();

	const skills = model.requests.map(({prompt}) => prompt.split(' ').at(-1));
	expect(new Set(skills.slice(0, 12)).size).toBe(12);
	expect(new Set(skills.slice(24))).toEqual(new Set(['ads', 'banners', 'coupons']));
	expect(new Set(model.requests.map(({prompt}) => prompt)).size).toBe(skills.length);
});

test('after a survey and an edit, the result, the diff page and a search name the same lost case', async () => {
	const {screen, loop, idle, save} = await open();
	screen.type('r');
	await screen.shows(/1 Survey/);
	screen.type('1');
	await screen.shows(/on 36 of 72 cases.*watching/);
	await idle();
	await save(editBlogs());

	await screen.shows(/Unclear: 3 cases.*Checked 6 own cases and \d+ of 66 others\. r.*checks the rest/s);
	screen.type('d');
	await screen.shows(/Lost, not confirmed \(1\).*plan brands.*Won, not confirmed \(2\)/s);
	screen.type('d\t/lost\r');
	await screen.shows(/Cases \/lost.*lost\? +Please plan brands/s);
	expect(loop.state.narrowings.at(-1)?.ids.size).toBe(1);
});

test('a large comparison of models offers to stop at its verdict', async () => {
	const {screen, model, idle} = await open((asked) => (asked.body.model === 'haiku' ? {} : callByTask(asked)));
	screen.type('cmodel sonnet\r', '\u001B[B\r');
	await screen.shows(/1 Until there is a verdict.*2 Everything +432 shots/s);
	screen.type('1');
	await screen.shows(/Comparison of 40 cases.*better/s);
	await idle();

	expect(model.requests).toHaveLength(80);
});

test('a run shows its progress and time, and X ends it and keeps what had finished', async () => {
	const answered = new Set(['Please share ads']);
	const {screen, model} = await open((asked) =>
		answered.size < answered.add(asked.prompt).size ? callByTask(asked) : {hold: never},
	);
	screen.type('jr');
	await screen.shows(/▸1 The 6 cases on screen/);
	screen.type('y');
	await screen.shows(/◌ 5\/18, \d+ s left.*\$0\.00 of \$2\.00.*5 of 18, about \d+ s left.*Skill\(ads\).*X cancel/s);

	screen.type('X');
	await screen.shows(/on 5 of 72 cases.*watching.*Cancelled/s);
	await until(() => model.open === 0);
	expect(model.requests.length).toBeLessThanOrEqual(9);
});

const holdouts = ['one', 'two', 'three'].map((prompt) => ({prompt, expect: 'ads', tags: ['holdout']}));

test.for(['D', 'B', 'S'])('X cancels the job of %s, and another can start', async (key) => {
	const {screen, model, loop} = await open(() => ({hold: never}), {'cases/held.yaml': holdouts});
	screen.type('j', key);
	await screen.shows(/y yes/);
	screen.type('y');
	await until(() => model.open > 0);

	screen.type('X');
	await screen.shows(/│ Cancelled\./);
	await until(() => model.open === 0 && loop.session.scheduler.isIdle);
	screen.type(key);
	await screen.shows(/y yes/);
	expect(loop.state.authoring).toMatchObject({failure: 'Cancelled.'});
});

test('a key that was typed before a question was drawn does not answer it', async () => {
	const {screen, model, loop} = await open();
	screen.type('ry');
	await screen.shows(/1 Survey/);
	expect([loop.state.running, model.requests]).toEqual([undefined, []]);
});
