import {expect, test} from 'vitest';
import {editBlogs, marketFiles} from '../support/market.ts';
import {readFiles, writeFiles} from '../support/scratch.ts';
import {openShop} from '../support/shop.ts';
import {startInTerminal} from '../support/terminal.ts';

const flags = ['-j', '4'];

test('one key after the first launch finds the worst skill, and three more open a case of the most confused pair', async () => {
	const {scratch, model} = await openShop(marketFiles);
	const terminal = startInTerminal(scratch, model, flags);
	await terminal.shows(/▸1 Survey.* 42 shots.*2 All 72 cases +216 shots/s);
	expect(model.requests).toEqual([]);

	terminal.type('y');
	await terminal.shows(/% on [34]\d of 72 cases.*watching.*All skills.*\n│ +coupons [^\n]* 17% +6 /s);
	expect(model.requests.length).toBeLessThanOrEqual(42);

	terminal.type('u');
	await terminal.shows(/▸ ads ↔ banners +3 shots/);
	terminal.type('\r');
	await terminal.shows(/Cases ads ↔ banners/);
	terminal.type('\r');
	await terminal.shows(/Why · case 1 of 3.*Taken by (?:ads|banners)/s);
});

test('a save shows what it won and lost with no key, a menu corrects a label, and reopening shows the same', async () => {
	const {scratch, model} = await openShop(marketFiles);
	const first = startInTerminal(scratch, model, flags);
	await first.shows(/1 Survey/);

	writeFiles(scratch.project, editBlogs());
	const result =
		/╭ blogs .*Won 2, lost 1 \(confirmed\).*lost Please plan brands.*expects brands, taken by blogs.*won +Please count blogs.*won +Please share blogs/s;
	await first.shows(result);
	await first.shows(/watching/);
	first.type('q');
	await first.ended();
	expect(first.rows().join('\n')).toMatch(/Won 2, lost 1 \(confirmed\).*lost to blogs: .*plan brands.*Spent/s);

	const sent = model.requests.length;
	const second = startInTerminal(scratch, model, flags);
	await second.shows(result);
	await second.shows(/watching.*HEAD → v2/s);

	second.type('\r');
	await second.shows(/Please plan brands.*This label is a guess.*Press L/s);
	second.type('LExpect blogs\r');
	await second.shows(/Write to cases\/labels\.yaml/);
	second.type('y');
	await second.shows(/expects blogs.*Every shot passed/s);
	expect(readFiles(scratch.project)['cases/labels.yaml']).toMatch(/brands.*blogs/s);
	expect(model.requests).toHaveLength(sent);
});

test('a click picks a row, the wheel moves in the pane under the pointer, and neither answers a question', async () => {
	const {scratch, model} = await openShop(marketFiles);
	const terminal = startInTerminal(scratch, model, flags);
	const report = (button: number, text: string): void => {
		const y = terminal.rows().findIndex((row) => row.includes(text));
		terminal.type(`\u001B[<${button};${(terminal.rows()[y]?.indexOf(text) ?? 0) + 1};${y + 1}M`);
	};
	await terminal.shows(/1 Survey/);

	report(0, 'banners  ');
	await terminal.shows(/▸ +banners/);
	report(65, 'banners  ');
	await terminal.shows(/▸ +billing/);
	report(0, 'Please check billing');
	await terminal.shows(/▹ +billing.*▸ Please check billing.*1 Survey/s);
	expect(model.requests).toEqual([]);
});
