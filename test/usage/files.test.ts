import {mkdirSync, symlinkSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import {longestLine} from '../../src/project/sessions/lines.ts';
import {makeScratch, writeFiles} from '../support/scratch.ts';
import {sessionSkills} from '../support/sessions.ts';
import {projectsIn, Recording, save, usageIn, usesOf} from './recording.ts';

test("a session is the project's if it began in it, whatever its folder's name and wherever it went", async () => {
	const scratch = makeScratch(sessionSkills);
	const {top, project} = scratch;
	symlinkSync(project, join(top, 'link'));
	const inside = [project, join(project, 'deep'.repeat(60)), join(top, 'link'), join(top, 'link', 'deleted')];
	const outside = [`${project}-2`, join(top, 'my', 'project'), top, 'C:\\my project'];
	const sessions = [...inside, ...outside].map((cwd) => new Recording(cwd).turn('Hello'));
	sessions.forEach((session, index) => (session.cwd = index < inside.length ? top : project));
	save(scratch, ...sessions.map((session, index) => session.turn('Go', index < inside.length ? 'pdf' : 'idle')));
	const usage = await usageIn(scratch);
	expect([usesOf(usage), usage.skipped.otherProjectFiles]).toEqual([{pdf: [4, 0]}, 4]);
	expect(usesOf(await usageIn(scratch, {user: true}))).toEqual({pdf: [4, 0], idle: [4, 0]});
});

test('skips and counts torn lines and unknown records, and names a file that it cannot read', async () => {
	const scratch = makeScratch(sessionSkills);
	const {text} = new Recording(scratch.project).turn('Go', 'pdf');
	const odd = ['{"type":"new-kind"}', '[1]', 'null', '{"type":"user","message":7}', '{"type":"summary"}', '', '\0\0'];
	writeFiles(projectsIn(scratch), {
		'p/a.jsonl': [...odd, text, text.slice(0, -30)].join('\n'),
		'p/empty.jsonl': '',
		'p/b.jsonl': '[]',
	});
	const loop = join(projectsIn(scratch), 'p', 'loop.jsonl');
	symlinkSync(loop, loop);
	mkdirSync(join(projectsIn(scratch), 'p', 'folder.jsonl'));
	const usage = await usageIn(scratch);
	expect(usesOf(usage)).toEqual({pdf: [1, 0]});
	expect(usage.skipped).toMatchObject({unknownRecords: 4, tornLines: 2, otherProjectFiles: 0, filesWithoutFolder: 1});
	expect(usage.skipped.unreadable).toEqual([{file: loop, reason: expect.stringContaining('ELOOP')}]);
});

test('reads long lines and text that spans chunks, and skips a line that is too long', async () => {
	const scratch = makeScratch(sessionSkills);
	const image = (size: number) => ({type: 'image', data: 'x'.repeat(size)});
	const session = new Recording(scratch.project).user([image(3_000_000), {type: 'text', text: '表格'}]).call('pdf');
	session.user([{type: 'tool_result', content: 'x'.repeat(longestLine + 1_000_000)}]);
	session.user([image(longestLine + 1_000_000)]).call('idle');
	save(scratch, session.turn('After', 'charts'));
	const usage = await usageIn(scratch);
	expect(usesOf(usage)).toEqual({pdf: [1, 0], idle: [1, 0], charts: [1, 0]});
	expect(usage.candidates.map(({prompt, fired}) => [prompt, ...fired])).toEqual([
		['After', 'charts'],
		['表格', 'pdf'],
	]);
	expect(usage.skipped).toMatchObject({longLines: 1, tornLines: 0});
});

test.for<[string, (text: string) => string]>([
	['spaces in the JSON', (text) => text.replaceAll(/(?<=\w)":/g, '": ')],
	['a byte order mark and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
	['no last line end', (text) => text.trimEnd()],
	['the type first', (text) => text.replaceAll(/^\{(.*?),("type":"(?:user|assistant|attachment)")/gm, '{$2,$1')],
])('gives the same result with %s', async ([, change]) => {
	const scratch = makeScratch(sessionSkills);
	const session = new Recording(scratch.project).user('Merge PDF documents').listing('pdf', 'charts').reply();
	const {text} = session.turn('Say "name":"Skill"').slash('charts').user('Go').call('pdf', {is_error: true});
	writeFiles(projectsIn(scratch), {'p/a.jsonl': text});
	const plain = await usageIn(scratch);
	writeFiles(projectsIn(scratch), {'p/a.jsonl': change(text)});
	expect([usesOf(plain), plain.candidates.length]).toEqual([{charts: [0, 1]}, 2]);
	expect(await usageIn(scratch)).toEqual({...plain, redact: expect.any(Function)});
});

test('lets the event loop run, reports its progress, and stops on a signal', async () => {
	const scratch = makeScratch(sessionSkills);
	save(scratch, new Recording(scratch.project).turn('Go', 'pdf'));
	const shares: number[] = [];
	await usageIn(scratch, {onProgress: (share) => shares.push(share)});
	expect(shares.at(-1)).toBe(1);
	const controller = new AbortController();
	setImmediate(() => controller.abort(new Error('Stopped')));
	await expect(usageIn(scratch, {signal: controller.signal})).rejects.toThrow('Stopped');
});
