import {expect, test} from 'vitest';
import {shortMessagesOf} from '../../../src/project/sessions/records.ts';
import {complaints, readFrom, twoSkills} from '../../support/cases.ts';
import {chat, loadingSession, replied, said, sessionText, toolResult, toolUse} from '../../support/conversation.ts';

const caseWith = (history: unknown) => ({...twoSkills, 'cases/all.yaml': [{prompt: 'Go on', expect: 'pdf', history}]});
const inFile = (content: string | object, name = 'earlier.jsonl') =>
	readFrom({...caseWith(name), [`cases/${name}`]: content});
const outline = ({cases: [item]}: ReturnType<typeof readFrom>) =>
	item?.history && shortMessagesOf(item.history).map(({from, text}) => `${from}: ${text}`);
const lines = (...records: object[]) => records.map((record) => JSON.stringify(record)).join('\n');

test('every form of one conversation is read alike, and a history in cases/ is no case file', () => {
	const session = sessionText('Fix #12', replied('Done'));
	const roles = [
		{role: 'user', content: 'Fix #12'},
		{role: 'assistant', content: 'Done'},
	];
	const projects = [
		readFrom(caseWith(chat('Fix #12', 'Done'))),
		readFrom(caseWith(roles)),
		readFrom({
			...twoSkills,
			'cases/all.yaml': '- prompt: Go on\n  expect: pdf\n  history:\n  - user: Fix #12\n    assistant: Done\n',
		}),
		readFrom({
			...twoSkills,
			'cases/all.csv': 'prompt,expect,history\nGo on,pdf,logs/a.jsonl\n',
			'logs/a.jsonl': session,
		}),
		inFile(chat('Fix #12', 'Done'), 'earlier.yaml'),
		inFile({history: chat('Fix #12', 'Done')}, 'earlier.json'),
		inFile(lines(...roles)),
		inFile(session),
		inFile(`\uFEFF${session.replaceAll('\n', '\r\n')}`),
		inFile(lines(said('Fix #12'), replied('Done'))),
	];
	for (const project of projects) {
		expect([outline(project), project.cases.length, complaints(project)]).toEqual([
			['user: Fix #12', 'assistant: Done'],
			1,
			'',
		]);
		expect(project.cases[0]?.history?.key).toBe(projects[0]?.cases[0]?.history?.key);
	}
});

test('cases of one prompt with different histories have different ids, and an empty history is none', () => {
	const cases = [chat('A', 'B'), chat('C', 'D'), []].map((history) => ({prompt: 'Go on', expect: 'pdf', history}));
	const project = readFrom({...twoSkills, 'cases/all.yaml': cases});

	expect([new Set(project.cases.map(({id}) => id)).size, complaints(project)]).toEqual([3, '']);
	expect(project.cases[2]).toMatchObject({id: readFrom(caseWith(undefined)).cases[0]?.id});
	expect(project.cases[2]?.history).toBeUndefined();
});

test.for([
	['  history:\n  - user: A\n', /all.yaml:4: the history ends with a message that has no reply\. Add/],
	['  history:\n  - assistant: A\n', /all.yaml:4: the history starts with a reply/],
	['  history:\n  - user: A\n  - asistant: B\n', /all.yaml:5: this is not a message.*"- assistant: …"/],
	['  history:\n  - user:\n  - assistant: B\n', /all.yaml:4: the user message has no text/],
	['  history: gone.jsonl\n', /all.yaml:3: the history "gone.jsonl" does not exist/],
	['  histroy: gone.jsonl\n', /all.yaml:3: .*Did you mean "history"/],
] as const)('%j is an error that names the line', ([text, said]) => {
	const project = readFrom({...twoSkills, 'cases/all.yaml': `- prompt: Go on\n  expect: pdf\n${text}`});
	expect(complaints(project)).toMatch(new RegExp(`^error cases/${said.source}`));
	expect(project.cases.filter(({skip}) => !skip)).toEqual([]);
});

test("a history in a form of another tool's own skips that case alone", () => {
	const rows = [
		{query: 'One', should_trigger: true, history: [{turn: 1}]},
		{query: 'Two', should_trigger: true},
	];
	const project = readFrom({...twoSkills, 'skills/pdf/evals/triggers.json': rows});
	expect(project.cases.map(({skip}) => skip)).toEqual([expect.stringMatching(/history cannot be read/), undefined]);
	expect(complaints(project)).toBe('');
});

test('a torn line is an error where it cuts the conversation, and a warning at the end', () => {
	const whole = sessionText('A', replied('B'), 'C', replied('D')).split('\n');
	const cut = inFile(whole.with(1, '{"type":"assi').join('\n'));
	expect([complaints(cut), cut.cases[0]?.skip]).toEqual([
		expect.stringMatching(/^error cases\/earlier.jsonl:2: /),
		expect.any(String),
	]);

	const unfinished = inFile(`${whole.join('\n')}{"type":"us`);
	expect([complaints(unfinished), outline(unfinished)?.length]).toEqual([
		expect.stringMatching(/^warning cases\/earlier.jsonl:5: /),
		4,
	]);
});

test.for([
	['', /has no messages/],
	[sessionText(said('A', {isSidechain: true})), /has no messages/],
	[sessionText(replied('B')), /does not start with a message of the user/],
] as const)('the session %j is no history', ([text, said]) => {
	expect(complaints(inFile(text))).toMatch(said);
});

test('only the branch that the model would get is read, without old listings, thinking or API errors', () => {
	const listing = 'The following skills are available for use with the Skill tool:\n\n- pdf: Old text';
	const project = inFile(
		sessionText(
			'Before the compaction',
			{type: 'system', subtype: 'compact_boundary', parentUuid: null},
			said('Summary', {isCompactSummary: true}),
			said([
				{type: 'text', text: `<system-reminder>\n${listing}`},
				{type: 'text', text: 'Kept'},
			]),
			{type: 'attachment', attachment: {type: 'skill_listing', content: listing}},
			replied({type: 'thinking', thinking: 'Old text', signature: 's'}, 'Yes'),
			'Rewound',
			replied('Never'),
			said('Instead', {parentUuid: 'u5'}),
			{...replied('API Error'), isApiErrorMessage: true},
			replied('Good'),
			'Unfinished',
			replied(toolUse('toolu_1', 'Bash', {})),
		),
	);
	expect(outline(project)).toEqual([
		'summary: Summary',
		'user: Kept',
		'assistant: Yes',
		'user: Instead',
		'assistant: Good',
		'user: Unfinished',
	]);
	expect(JSON.stringify(project.cases[0]?.history)).not.toContain('Old text');
});

test('a skill is loaded by a call that worked or by its command, and not by a refused or forked call', () => {
	const command = (name: string) =>
		said(`<command-message>${name}</command-message>\n<command-name>/${name}</command-name>`);
	const loaded = (text: string) => inFile(text).cases[0]?.history?.loaded;
	const call = (result: string, more = {}) =>
		sessionText('A', replied(toolUse('t', 'Skill', {skill: 'pdf'})), toolResult('t', result, more), replied('B'));

	expect(loaded(loadingSession('/tools:pdf'))).toEqual(['tools:pdf']);
	expect(
		loaded(sessionText(command('pdf'), said('Base directory for this skill: /a', {isMeta: true}), replied('B'))),
	).toEqual(['pdf']);
	expect(
		loaded(sessionText(command('model'), said('<local-command-caveat>', {isMeta: true}), 'A', replied('B'))),
	).toEqual([]);
	expect(loaded(call('Denied', {is_error: true}))).toEqual([]);
	expect(loaded(call('Skill "pdf" completed (forked execution).'))).toEqual([]);
	expect(readFrom(caseWith(chat('/pdf', 'Loaded'))).cases[0]?.history?.loaded).toEqual([]);
});

test('a file that is no history is not quoted', () => {
	const said = complaints(inFile('[default]\nkey = hidden words\n', '../.credentials'));
	expect(said).toMatch(/^error \.credentials:\d: is not a history\. Give it/);
});

test('a reply that was written before its prompt is read after it', () => {
	const swapped = sessionText('A', replied('B')).trim().split('\n').reverse().join('\n');
	expect(outline(inFile(swapped))).toEqual(['user: A', 'assistant: B']);
});
