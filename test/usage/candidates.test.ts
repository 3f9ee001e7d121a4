import {expect, test} from 'vitest';
import {askedSkill, mostCandidates} from '../../src/commands/usage/candidate.ts';
import {contentWords, indexTexts, rememberWords} from '../../src/core/relevance.ts';
import {makeScratch} from '../support/scratch.ts';
import {sessionSkills} from '../support/sessions.ts';
import {Recording, save, usageIn} from './recording.ts';

const alike = 'Merge these PDF documents';

async function candidatesAfter(record: (session: Recording) => unknown): Promise<unknown[][]> {
	const scratch = makeScratch(sessionSkills);
	const session = new Recording(scratch.project);
	record(session);
	save(scratch, session);
	return (await usageIn(scratch)).candidates.map(({reason, skill, prompt, earlierPrompts, next}) =>
		[reason, skill, prompt, earlierPrompts, next].filter((part) => part !== undefined),
	);
}

test('gives each reason, the strongest first', async () => {
	const found = await candidatesAfter((session) => {
		session.builtIn('clear').turn(alike).turn('Sales, please').builtIn('model');
		session.turn('<task-notification>done</task-notification>').slash('charts', 'by month');
		session.turn('Catullus 85').turn('No, use the idle skill!', 'idle');
	});
	expect(found).toEqual([
		['asked-in-words', 'idle', 'Catullus 85', 3, 'No, use the idle skill!'],
		['loaded-by-hand', 'charts', 'Sales, please', 1, '/charts by month'],
		['fired', 'idle', 'No, use the idle skill!', 4],
		['resembles', 'pdf', alike, 0],
	]);
});

test.for<[string, (session: Recording) => unknown]>([
	['was loaded by hand before', (session) => session.slash('pdf').turn(alike).slash('pdf')],
	[
		'came back after a compaction',
		(one) =>
			one
				.compact()
				.attach({type: 'invoked_skills', skills: [{name: 'pdf'}]})
				.turn(alike),
	],
	['was not listed', (session) => session.user(alike).listing('idle').reply()],
	['was called and denied', (session) => session.user(alike).call('pdf', {is_error: true}).reply()],
	['is hidden from the model', (session) => session.turn('Deploy the site').slash('deploy')],
	['had no chance, as the API failed', (session) => session.user(alike).reply(undefined, '<synthetic>')],
	['had no chance, as the user stopped it', (session) => session.turn(alike).user('[Request interrupted by user]')],
	['shares one word', (session) => session.turn('Merge the branch')],
	[
		'shares little of a long prompt',
		(one) => one.turn(`${alike} ${Array.from({length: 40}, (_, n) => `w${n}`).join(' ')}`),
	],
	['fired on a plan', (session) => session.turn('Implement the following plan: forms', 'pdf')],
	['fired on pasted text', (session) => session.turn('log '.repeat(2000), 'pdf')],
	['fired on a queued prompt', (session) => session.turn('Hi').attach({type: 'queued_command'}).call('pdf')],
])('there is no candidate when the skill %s', async ([, record]) => {
	expect(await candidatesAfter(record)).toEqual([]);
});

test('a skill can miss again after a rewind to before it was loaded, or a compaction', async () => {
	const found = await candidatesAfter((session) => {
		const {tip} = session.turn('Hello');
		session.slash('pdf').turn(`${alike} one`).tip = tip;
		session.turn(`${alike} rewound`).turn('Form', 'pdf').turn(`${alike} two`).compact().turn(`${alike} compacted`);
	});
	expect(found.filter(([reason]) => reason === 'resembles')).toEqual([
		['resembles', 'pdf', `${alike} compacted`, 1],
		['resembles', 'pdf', `${alike} rewound`, 1],
	]);
});

test('after a skill fired, a command is the next step, unless the prompt resembles its skill', async () => {
	const found = await candidatesAfter((one) =>
		one.turn('Plot', 'charts').slash('idle').turn(alike, 'charts').slash('pdf'),
	);
	expect(found.map((row) => row.slice(0, 3))).toEqual([
		['loaded-by-hand', 'pdf', alike],
		['fired', 'charts', 'Plot'],
	]);
});

test('a first reply that was written before its prompt belongs to it', async () => {
	const found = await candidatesAfter((session) => {
		const {records} = session.turn(alike, 'pdf').turn(`${alike} again`);
		records.unshift(...records.splice(1, 2));
	});
	expect(found).toEqual([['fired', 'pdf', alike, 0]]);
});

test("a fork's first reply that was written before all the copied turns belongs to its own prompt", async () => {
	const found = await candidatesAfter((session) => {
		const {records} = session.turn('First').turn('Second').turn('Plot', 'charts').turn('Last');
		records.unshift(...records.splice(5, 2));
	});
	expect(found).toEqual([['fired', 'charts', 'Plot', 2]]);
});

test('equal prompts appear once, and a flood of one kind keeps its newest and displaces no other', async () => {
	const found = await candidatesAfter((session) => {
		session.turn('Plot  it', 'charts').turn('plot it', 'charts');
		for (let index = 0; index < 2500; index++) session.turn(`Form ${index}`, 'pdf');
	});
	const newest = Array.from({length: mostCandidates}, (_, index) => `Form ${2499 - index}`);
	expect(found.map((row) => row[2])).toEqual([...newest, 'plot it']);
});

test.for([
	['Please use the PDF skill', 'pdf'],
	["Why didn't you use your pdf skill?", 'pdf'],
	['load skill "pdf" first', 'pdf'],
	['run /pdf on it', 'pdf'],
	['use the code review skill', 'code-review'],
	['try again using code-review', 'code-review'],
	["Don't use the pdf skill", undefined],
	['why did you use the pdf skill', undefined],
	['Edit the pdf skill', undefined],
	['use pdf, not docx', undefined],
	['use the excel skill', undefined],
])('%s asks for %s', ([prompt = '', wanted]) => {
	expect(askedSkill(prompt, (name) => ['pdf', 'code-review'].find((one) => one === name))).toBe(wanted);
});

test('the search that remembers words scores as the plain one does', () => {
	const search = indexTexts(['Merge PDF forms', 'Merged branches and forms', '表格を記入する', 'C++ and $state']);
	for (const query of ['merging PDF form forms', '表格 記入 c++ $state']) {
		const expected = search(query).map(({index, score}) => ({index, score: expect.closeTo(score)}));
		expect(expected).toHaveLength(2);
		expect(rememberWords(search)(contentWords(query))).toMatchObject(expected);
	}
});
