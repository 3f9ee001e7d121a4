import {expect, test} from 'vitest';
import {dollars} from '../../../src/core/figures.ts';
import {plainText, widthOf, wrap} from '../../../src/report/text/line.ts';
import {table} from '../../../src/report/text/table.ts';

test('Japanese wraps between characters, never before a full stop or inside a Latin word', () => {
	expect(wrap(['お茶を入れる。湯はSteeping'], 12).map(plainText)).toEqual(['お茶を入れ', 'る。湯は', 'Steeping']);
});

test('a cost never rounds to nothing', () => {
	expect([0, 0.00001, 0.0012, 1.5].map(dollars)).toEqual(['$0.00', '<$0.0001', '$0.0012', '$1.50']);
});

test('a long cell in the last column of a table pads no other row', () => {
	const rows = [
		[['tea'], ['a long note']],
		[['milk'], ['ok']],
	];
	expect(table([{title: ''}, {title: ''}], rows, 80).map(widthOf)).toEqual([17, 8]);
});
