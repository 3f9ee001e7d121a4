import {appendFileSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {expect, test} from 'vitest';
import type {Candidate} from '../../src/commands/usage/candidate.ts';
import {SessionReader} from '../../src/commands/usage/review/session-reader.ts';
import {messagesOf} from '../../src/project/sessions/records.ts';
import {makeScratch} from '../support/scratch.ts';
import {reply, skillTurn, toolCall, typed, writeSession, type Fields} from '../support/session-records.ts';

const token = 'gh' + 'p_' + 'aB3dE6gH9k'.repeat(4);

function candidateIn(records: readonly Fields[], place = records.length - 1): Candidate {
	const file = writeSession(makeScratch(), 's', records);
	return {
		id: `s-${place}`,
		prompt: '',
		at: '',
		file,
		cwd: '',
		reason: 'fired',
		skill: '',
		fired: [],
		earlierPrompts: 1,
	};
}

test('a history has only the fields of a replay, is linked anew, and has no thinking or rewound turn', async () => {
	const candidate = candidateIn([
		...skillTurn('Fill it in', 'pdf').slice(0, 3),
		typed('The body', {isMeta: true, sourceToolUseID: 'call-10', gitBranch: 'main'}),
		{type: 'attachment', attachment: {type: 'skill_listing', content: '- pdf: old'}},
		reply({type: 'thinking', thinking: 'Hmm', signature: 'x'}, 'last'),
		reply('Done.', 'last'),
		typed('A wrong turn'),
		typed('Go on', {parentUuid: 's-6'}),
	]);
	const {records} = await new SessionReader([]).historyOf(candidate);
	const call = {type: 'tool_use', id: 'call-10', name: 'Skill', input: {skill: 'pdf'}};
	const result = [{type: 'tool_result', tool_use_id: 'call-10', content: 'Launching'}];
	const said = (id: string, block: object): object => ({message: {id, role: 'assistant', content: [block]}});
	expect(records).toEqual([
		{uuid: 's-0', parentUuid: null, ...typed('Fill it in')},
		{uuid: 's-1', parentUuid: 's-0', type: 'assistant', ...said('reply-call-10', call)},
		{uuid: 's-2', parentUuid: 's-1', ...typed(result), toolUseResult: {commandName: 'pdf'}},
		{uuid: 's-3', parentUuid: 's-2', ...typed('The body'), isMeta: true, sourceToolUseID: 'call-10'},
		{uuid: 's-6', parentUuid: 's-3', type: 'assistant', ...said('last', {type: 'text', text: 'Done.'})},
	]);
});

test('every string is redacted and counted, and images are left out', async () => {
	const image = {type: 'image', source: {type: 'base64', data: 'AAAA'}};
	const candidate = candidateIn([
		typed([{type: 'text', text: `Use ${token}`}, image]),
		...toolCall('a', 'Fetch', {headers: {api_key: 'swordfish', [token]: 1}}, [
			{type: 'text', text: 'my own value'},
			image,
		]),
		reply('Done.'),
		typed('Go on'),
	]);
	const copy = await new SessionReader(['my own value']).historyOf(candidate);
	expect(copy).toMatchObject({credentials: 4, attachments: 2});
	expect(JSON.stringify(copy.records)).not.toMatch(/aB3d|swordfish|own value|AAAA/);
	expect(messagesOf(copy.records).map(({text}) => text)).toEqual([
		'Use [redacted]',
		'[image left out]',
		'Fetch([redacted])',
		'[redacted]\n[image left out]',
		'Done.',
	]);
});

test('a mentioned file is copied and redacted, and a mentioned image is left out', async () => {
	const mention = (content: Fields): Fields => ({type: 'attachment', attachment: {type: 'file', content}});
	const candidate = candidateIn([
		typed('See @notes.txt and @a.png'),
		mention({type: 'text', file: {content: token}}),
		mention({type: 'image', file: {base64: 'AAAA'}}),
		reply('Done.'),
		typed('Go on'),
	]);
	const {records, ...counts} = await new SessionReader([]).historyOf(candidate);
	expect(counts).toEqual({credentials: 1, attachments: 1});
	expect(records.slice(1)).toMatchObject([
		{parentUuid: 's-0', ...mention({type: 'text', file: {content: '[redacted]'}})},
		{parentUuid: 's-1', type: 'assistant'},
	]);
});

test('lines of many chunks, with characters of several bytes, and a torn last line are read', async () => {
	const long = 'é😀'.repeat(600_000);
	const candidate = candidateIn([typed(long), reply('Done.'), typed('Go on'), reply('Sure.'), typed('Thanks')], 2);
	appendFileSync(candidate.file, '{"uuid":"torn');
	const {earlier, ...after} = await new SessionReader([]).surroundingsOf(candidate);
	expect(earlier.map(({text}) => text === long || text)).toEqual([true, 'Done.']);
	expect(after).toEqual({replies: [{from: 'assistant', text: 'Sure.'}], next: [{from: 'user', text: 'Thanks'}]});
});

test('a session that grows while it is indexed answers both readers', async () => {
	const candidate = candidateIn([typed('Hello'), reply('Hi.'), typed('Go on')]);
	const reader = new SessionReader([]);
	const around = reader.surroundingsOf(candidate);
	appendFileSync(candidate.file, '{"type":"last-prompt"}\n');
	const [{earlier}, {records}] = await Promise.all([around, reader.historyOf(candidate)]);
	expect([earlier.length, records.length]).toEqual([2, 2]);
});

test.for([
	['is gone', (file: string) => rmSync(file), /session file is gone.*without a history/],
	['has lost the prompt', (file: string) => writeFileSync(file, ''), /no longer in its session file/],
	['has lost its start', (file: string) => writeFileSync(file, readFileSync(file).subarray(9)), /missing or damaged/],
] as const)('a file that %s says so', async ([, damage, message]) => {
	const candidate = candidateIn([typed('Hello'), reply('Hi.'), typed('Go on')]);
	const reader = new SessionReader([]);
	await reader.surroundingsOf(candidate);
	damage(candidate.file);
	await expect(reader.historyOf(candidate)).rejects.toThrow(message);
});
