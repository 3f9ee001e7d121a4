import {expect, test} from 'vitest';
import {bareCase, type Expectation} from '../../src/core/case.ts';
import {failedTrace, type Shot} from '../../src/core/shot.ts';
import {confusionPairs} from '../../src/diagnose/confusion.ts';
import {plainText} from '../../src/report/text/line.ts';
import {classify} from '../../src/stats/classify.ts';
import {negatives, toResult, type CaseResult} from '../../src/stats/rates.ts';
import {confusionTable} from '../../src/ui/pages/confusion.ts';

/** One shot for each text, which names the skills that it called. */
function resultOf(id: string, label: Partial<Expectation>, calls: readonly string[], prompt = id): CaseResult {
	const item = {...bareCase(id, prompt), ...label};
	const shots = calls.map((names, draw) => {
		const steps = names.split(' ').map((name) => ({kind: 'skill' as const, atMs: 0, name}));
		const shot: Shot = {...failedTrace(''), end: 'stopped', steps, id: `${prompt} ${draw}`, draw, at: 0};
		return {...classify(shot, item, (name) => [name]), shot, cached: false, seen: false, verified: true};
	});
	return toResult(item, shots);
}

const pairs = confusionPairs([
	resultOf('a', {expect: ['seo']}, ['simplify', 'seo ads']),
	resultOf('b', {expect: ['ads']}, ['copy', 'ads']),
	resultOf('c', {expect: ['copy']}, ['ads', 'ads']),
	resultOf('same as c', {expect: ['copy']}, ['ads', 'ads'], 'c'),
	resultOf('d', {forbid: ['seo']}, ['seo', 'seo', 'seo', 'seo ads', 'ads']),
]);

test('pairs are ranked by shots, a shared prompt counts once, and negatives come last', () => {
	expect(pairs.map((pair) => ({...pair, cases: pair.cases.map(({id}) => id)}))).toEqual([
		{skills: ['ads', 'copy'], shots: 3, took: [2, 1], cases: ['c', 'same as c', 'b']},
		{skills: ['simplify', 'seo'], shots: 1, took: [1, 0], cases: ['a']},
		{skills: ['seo', negatives], shots: 4, took: [4, 0], cases: ['d']},
	]);
});

test('the direction is in words where there is room, and otherwise in numbers', () => {
	const rowsAt = (width: number): string[] =>
		confusionTable(pairs, (name) => name.toUpperCase(), width).rows.map(plainText);

	expect(rowsAt(120)[0]).toMatch(/^ADS ↔ COPY +3 shots +3 cases +ADS took 2, COPY took 1/);
	expect(rowsAt(60)[0]).toMatch(/^ADS ↔ COPY +3 shots +2 +1$/);
	expect(rowsAt(60)[2]).toMatch(/^SEO where it must not fire +4 shots/);
});
