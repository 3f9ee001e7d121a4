import {rmSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {mostCandidates} from '../../src/commands/usage/candidate.ts';
import {showCandidate} from '../../src/watch/review/read.ts';
import {makeScratch, readFiles, skill} from '../support/scratch.ts';
import {showWorkbench} from '../support/screen.ts';
import {startModel} from '../support/scripted-model.ts';
import {reply, skillTurn, typed, writeSession} from '../support/session-records.ts';
import {startFakeWatch} from '../support/watch.ts';
import {callByLastWord, wordProject} from '../support/word-project.ts';

const token = 'gh' + 'p_' + 'aB3dE6gH9k'.repeat(4);
const first = `Take these \u001B]0;title\u0007 two files with ${token} and merge`;
const session = [
	...skillTurn(first, 'pdf'),
	typed('now a chart'),
	reply('Here is a table.'),
	typed('use the sheet skill'),
	reply('Sorry.'),
	...skillTurn('please  merge', 'pdf'),
];

async function open(records = session, columns = 80, rows = 24) {
	const scratch = makeScratch({...wordProject, '.claude/skills/sheet/SKILL.md': skill('Can chart')});
	const file = writeSession(scratch, 'one', records);
	const model = await startModel(callByLastWord);
	const watching = await startFakeWatch(scratch, model);
	const screen = await showWorkbench(watching.loop, columns, rows);
	const kept = (): Record<string, string> => {
		const {'all.yaml': _, ...others} = readFiles(join(scratch.project, 'cases'));
		return others;
	};
	return {...watching, scratch, file, model, screen, kept};
}

test.for([
	[80, 24],
	[200, 50],
	[56, 16],
])(
	'at %i by %i, a key reads the sessions and shows a candidate with its reason and context',
	async ([columns, rows]) => {
		const {screen, loop} = await open(session, columns, rows);
		expect(loop.state.review).toBeUndefined();
		screen.type('I');
		await screen.shows(
			/hints, not labels[^]*Should it load sheet\?[^]*prompt +now a chart[^]*next +use the sheet skill/,
		);
		expect(screen.text()).toMatch(/1 of 2/);
		expect(screen.text()).toMatch(/You then asked for sheet/);
		screen.type('j', '\r');
		await screen.shows(/Candidate 2 of 2[^]*␛\]0;title␇[^]*\[redacted\][^]*Skill\(pdf\)/);
		expect(screen.text().split('\n')).toHaveLength(rows ?? 0);
	},
);

test('a short prompt is shown with its history, saved after a yes, and sent only on r', async () => {
	const {screen, kept, model, loop, notices, save} = await open();
	screen.type('I');
	await screen.shows(/its history is offered/);
	screen.type('Y');
	await screen.shows(/expects sheet.*4 messages, 1 kB.*1 credential redacted.*mined\/history.*Skill\(pdf\).*y yes/s);
	screen.type('n');
	await screen.shows(/Nothing was done/);
	expect(kept()).toEqual({});

	screen.type('Y');
	await screen.shows(/Add this case and its history to cases\/mined\/cases\.yaml/);
	screen.type('y');
	await screen.shows(/3 cases.*kept +sheet.*Should it load pdf.*Nothing was sent/s);
	const [, name = ''] = /history: (.*)/.exec(kept()['mined/cases.yaml'] ?? '') ?? [];
	expect(kept()[`mined/${name}`]).toContain('two files with [redacted] and merge');
	// The watcher has caught up once it has seen a later save.
	await save({'cases/all.yaml': [{prompt: 'Please merge', expect: 'none'}]});
	expect(notices.join()).not.toContain('Saved with no change');
	expect(model.requests).toEqual([]);

	screen.type('r');
	await screen.shows(/Why.*now a chart.*Every shot passed/s);
	expect(loop.state.cases.find(({prompt}) => prompt === 'now a chart')?.expect).toEqual(['sheet']);
	screen.type('I');
	await screen.shows(/1 kept, 0 dropped · 2 of 2/);
});

test.for([
	[['N', 'H'], 'mined/cases.yaml', 'none'],
	[['s', 'pdf\r', 'H', 'L'], 'from-sessions.yaml', 'pdf'],
] as const)('%j keeps it without a history in %s', async ([keys, file, label]) => {
	const {screen, kept} = await open();
	screen.type('I');
	await screen.shows(/Should it load sheet/);
	screen.type(...keys);
	await screen.shows(new RegExp(`None, though it is short.*Add this case to cases/${file}`, 's'));
	screen.type('y');
	await screen.shows(/Kept in/);
	expect(kept()[file]).toBe(`- prompt: now a chart\n  expect: ${label}\n  tags: [mined]\n`);
});

test('decisions are undone, last first, and otherwise hold in the next review without their text', async () => {
	const {screen, kept, scratch} = await open();
	screen.type('I');
	await screen.shows(/Should it load sheet/);
	screen.type('Y');
	await screen.shows(/Add this case/);
	screen.type('y', '-');
	await screen.shows(/1 kept, 1 dropped/);
	screen.type('Z', 'Z');
	await screen.shows(/Remove the case that was kept last, and its history, from/);
	screen.type('y');
	await screen.shows(/2 cases.*Should it load sheet.*Removed the case/s);
	expect(Object.keys(kept())).toEqual(['mined/.gitignore']);

	screen.type('-', 'I');
	await screen.shows(/1 of 1.*Should it load pdf/s);
	screen.type('-', 'I');
	await screen.shows(/Nothing is left to review: 3 candidates/);
	expect(Object.values(readFiles(join(scratch.project, '.skillwatch'))).join()).not.toMatch(/now a chart|two files/);
});

test('moving away and back before a session is read keeps the context of the candidate', async () => {
	const {screen, loop} = await open();
	screen.type('I');
	await screen.shows(/next +use the sheet skill/);
	await Promise.all([showCandidate(loop, 1), showCandidate(loop, 0)]);
	expect(loop.state.review?.context?.item.prompt).toBe('now a chart');
});

test('older prompts come up once the newest have been decided', async () => {
	const turns = Array.from({length: mostCandidates + 1}, (_, place) => skillTurn(`Form ${'x'.repeat(place)}!`, 'pdf'));
	const {screen} = await open(turns.flat());
	screen.type('I');
	await screen.shows(new RegExp(`1 of ${mostCandidates} `));
	screen.type('-'.repeat(mostCandidates), 'I');
	await screen.shows(/ 1 of 1 /);
	expect(screen.text()).toContain('▸Form ! ');
});

test('a prompt whose session file has gone says so, and can be kept without its history', async () => {
	const {screen, kept, file} = await open();
	screen.type('I');
	await screen.shows(/next +use the sheet skill/);
	rmSync(file);
	screen.type('Y');
	await screen.shows(/history None\. Its session file is gone.*Add this case to/s);
	screen.type('y');
	await screen.shows(/Should it load pdf.*Its session file is gone.*Kept in/s);
	expect(kept()['mined/cases.yaml']).not.toContain('history');
});

test('the reading can be cancelled, and leaving a preview withdraws its question', async () => {
	const {screen, loop, kept} = await open();
	screen.type('IX');
	await screen.shows(/Cancelled.*Press I to read the sessions again/s);
	screen.type('I');
	await screen.shows(/Should it load sheet/);
	screen.type('Y');
	await screen.shows(/Add this case/);
	screen.type('?', 'y');
	await screen.shows(/Ten keys/);
	expect([loop.state.question, kept()]).toEqual([undefined, {}]);
});
