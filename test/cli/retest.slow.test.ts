import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel, type Script} from '../support/scripted-model.ts';
import {callByLastWord, describePdf, merge, pdfFile} from '../support/word-project.ts';

const sign = {id: 'sign', prompt: 'Please sign', expect: 'pdf'};
const compare = ['compare', '--against', '../old', '--json', '--yes'];

function edited(text: string) {
	const scratch = makeScratch({[pdfFile]: text, 'cases/all.yaml': [{id: 'merge', ...merge}, sign]});
	writeFiles(`${scratch.top}/old`, describePdf('Can merge sign'));
	return scratch;
}

test('a confirmed loss exits 1 only with --retest, and a second run sends nothing', async () => {
	const [scratch, model] = [edited(skill('Can sign')), await startModel(callByLastWord)];
	const plain = await runCli(scratch, model, compare);
	expect([plain.exitCode, model.requests.length, plain.stdout]).toEqual([
		0,
		12,
		expect.not.stringContaining('"confirmed"'),
	]);

	for (const _run of ['first', 'second']) {
		const {exitCode, json} = await runCli(scratch, model, [...compare, '--retest']);
		expect([exitCode, json.comparisons?.[0], model.requests.length]).toMatchObject([
			1,
			{confirmed: {won: [], lost: ['merge']}},
			22,
		]);
	}
});

test('a case that failed its first shot by chance is ruled out', async () => {
	let unlucky = 1;
	const script: Script = (asked) =>
		asked.prompt === merge.prompt && asked.listing.includes('sign too') && unlucky-- > 0 ? {} : callByLastWord(asked);
	const model = await startModel(script);
	const {exitCode, json} = await runCli(edited(skill('Can merge sign too')), model, [...compare, '--retest']);

	expect([exitCode, json.comparisons?.[0]]).toMatchObject([0, {confirmed: {lost: []}, unclear: []}]);
	// Three looks at each case, and a retest that ends well before its 36 pairs.
	expect(model.requests.length).toBeLessThanOrEqual(12 + 2 * 11);
});

test('a retest that the cap stops is incomplete, and says what it still needs', async () => {
	const model = await startModel(callByLastWord);
	const {exitCode, json} = await runCli(edited(skill('Can sign')), model, [...compare, '--retest', '--max-shots', '8']);

	expect([exitCode, json.comparisons?.[0], model.requests.length]).toMatchObject([
		3,
		{confirmed: {lost: []}, unclear: ['merge']},
		8,
	]);
});
