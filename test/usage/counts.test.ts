import {expect, test} from 'vitest';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {sessionSkills} from '../support/sessions.ts';
import {projectsIn, Recording, save, usageIn, usesOf} from './recording.ts';

function start(files: Record<string, string | object> = sessionSkills) {
	const scratch = makeScratch(files);
	return {scratch, session: new Recording(scratch.project)};
}

test('tells never used from never offered, and neither is claimed once a session does not record its listing', async () => {
	const {scratch, session} = start();
	save(scratch, session.user('Hello').listing('pdf', 'idle').call('pdf').listing('pdf', 'charts'));
	const figures = async () =>
		Object.fromEntries((await usageIn(scratch)).skills.map((one) => [one.name, [one.status, one.offeredIn]]));
	const listed = {pdf: ['used', 1], idle: ['never-used', 1], charts: ['never-used', 1]};
	expect(await figures()).toMatchObject({...listed, deploy: ['never-offered', 0]});
	save(scratch, new Recording(scratch.project).turn('From an old version'));
	expect(await figures()).toMatchObject({...listed, deploy: ['unknown', null]});
});

test('reads the names from a listing that has only its text, and counts each of many sessions', async () => {
	const {scratch} = start();
	const listing = {type: 'skill_listing', content: '- pdf: Fill in: forms\n- idle'};
	save(scratch, ...Array.from({length: 70}, () => new Recording(scratch.project).user('Hi').attach(listing).reply()));
	const {skills} = await usageIn(scratch);
	expect(skills.flatMap(({name, offeredIn}) => (offeredIn ? [[name, offeredIn]] : []))).toEqual([
		['idle', 70],
		['pdf', 70],
	]);
});

test('counts a use once, in forks, repeated records and a copied file', async () => {
	const {scratch, session} = start();
	const fork = session.turn('One', 'pdf').slash('charts').fork().turn('Two', 'pdf');
	save(scratch, fork);
	writeFiles(projectsIn(scratch), {'a/one.jsonl': session.text.repeat(2), 'b/one.jsonl': session.text});
	const usage = await usageIn(scratch);
	expect([usage.sessions, usesOf(usage)]).toEqual([2, {pdf: [2, 0], charts: [0, 1]}]);
	expect(usage.skills[0]?.lastUsed).toBe(fork.records.at(-3)?.timestamp);
});

test('a rejected call is no use, and a call whose result was never written is one', async () => {
	const {scratch, session} = start();
	session.user('Go').call('pdf', {is_error: true}).call('nope', {is_error: true});
	save(scratch, session.reply({type: 'tool_use', id: 'last', name: 'Skill', input: {skill: 'charts'}}));
	const usage = await usageIn(scratch);
	expect(usesOf(usage)).toEqual({charts: [1, 0]});
	expect(usage.skills.find(({name}) => name === 'pdf')).toMatchObject({rejected: 1, lastUsed: null});
	expect(usage.skills.map(({name}) => name)).not.toContain('nope');
});

test('keeps subagents apart, in their own files or inline, wherever they worked', async () => {
	const {scratch, session} = start();
	session.user('Go').shared = {isSidechain: true};
	save(scratch, session.turn('Inline', 'pdf'));
	const agent = new Recording('/some/worktree', {isSidechain: true}).turn('Own file', 'pdf');
	writeFiles(projectsIn(scratch), {[`folder/${session.id}/subagents/agent-1.jsonl`]: agent.text});
	const {sessions, skills, candidates} = await usageIn(scratch);
	expect([sessions, candidates]).toEqual([1, []]);
	expect(skills[0]).toMatchObject({name: 'pdf', byModel: 0, bySubagent: 2, status: 'used'});
});

test('built-in commands and unknown names are no skills, and forked skills are', async () => {
	const {scratch, session} = start();
	session.builtIn('clear').builtIn('compact').turn('/nope').turn('/idle').turn('/usr/bin/pdf is broken');
	session.user('/research tides').user('<local-command-stdout>Done</local-command-stdout>');
	session.user('/theirs').add({type: 'system', content: '<forked-skill-launch>{}</forked-skill-launch>'});
	save(scratch, session, new Recording(scratch.project).builtIn('model'));
	const usage = await usageIn(scratch);
	expect([usage.sessions, usesOf(usage)]).toEqual([1, {research: [0, 1], theirs: [0, 1]}]);
	expect(usage.skills.at(-1)).toMatchObject({name: 'theirs', inProject: false});
});

test("a plugin's skill is found by its bare name, its alias and with a slash, but is no built-in command", async () => {
	const {scratch, session} = start({
		'.claude-plugin/plugin.json': {name: 'office'},
		'skills/pdf/SKILL.md': skill('Fill in forms', {name: 'forms'}),
		'skills/help/SKILL.md': skill('Explain the office'),
	});
	save(scratch, session.turn('Go', 'office:pdf', 'pdf', '/office:forms', 'other:pdf').slash('pdf').builtIn('help'));
	expect(usesOf(await usageIn(scratch))).toEqual({'office:pdf': [3, 1], 'other:pdf': [1, 0]});
});

test("a prefixed name is the project's skill, unless the session listed both", async () => {
	const {scratch, session} = start({'skills/pdf/SKILL.md': skill('Fill in forms')});
	const both = new Recording(scratch.project).user('Go').listing('pdf', 'office:pdf').call('office:pdf');
	save(scratch, session.turn('Go', 'office:pdf'), both);
	expect(usesOf(await usageIn(scratch))).toEqual({pdf: [1, 0], 'office:pdf': [1, 0]});
});

test('counts the calls of early versions', async () => {
	const {scratch, session} = start();
	session.user('Go').reply({type: 'tool_use', id: 'a', name: 'Skill', input: {command: 'pdf'}});
	save(scratch, session.reply({type: 'tool_use', id: 'b', name: 'SlashCommand', input: {command: '/charts by day'}}));
	expect(usesOf(await usageIn(scratch))).toEqual({pdf: [1, 0], charts: [1, 0]});
});

test("leaves out headless turns on request, and keeps an editor's", async () => {
	const {scratch, session} = start();
	session.turn('Typed', 'pdf').shared = {entrypoint: 'sdk-cli'};
	const editor = new Recording(scratch.project, {entrypoint: 'claude-vscode', promptSource: 'sdk'});
	const script = new Recording(scratch.project, {entrypoint: 'sdk-py'});
	save(scratch, session.turn('Resumed', 'pdf'), editor.turn('Editor', 'charts'), script.turn('Script', 'idle'));
	expect(usesOf(await usageIn(scratch))).toEqual({pdf: [2, 0], charts: [1, 0], idle: [1, 0]});
	const typed = await usageIn(scratch, {headless: false});
	expect([typed.sessions, usesOf(typed)]).toEqual([2, {pdf: [1, 0], charts: [1, 0]}]);
});

test('calls that a gateway numbered alike in two sessions are two uses', async () => {
	const {scratch, session} = start();
	const call = {type: 'tool_use', id: 'call_0', name: 'Skill', input: {skill: 'pdf'}};
	save(scratch, session.user('Go').reply(call), session.fork(), new Recording(scratch.project).user('Go').reply(call));
	expect(usesOf(await usageIn(scratch))).toEqual({pdf: [2, 0]});
});

test("a skill in .claude is never a plugin's skill of the same name", async () => {
	const {scratch, session} = start();
	save(scratch, session.user('Go').listing('vercel:deploy').call('vercel:deploy'));
	const usage = await usageIn(scratch);
	expect(usesOf(usage)).toEqual({'vercel:deploy': [1, 0]});
	expect(usage.skills.find(({name}) => name === 'deploy')).toMatchObject({offeredIn: 0, status: 'never-offered'});
});

test('a version that records listings offered no skill in a session without one', async () => {
	const statusAfter = async (version: string) => {
		const {scratch} = start();
		save(scratch, new Recording(scratch.project, {version}).turn('No tools'));
		return (await usageIn(scratch)).skills[0]?.status;
	};
	expect([await statusAfter('2.1.358'), await statusAfter('2.1.84')]).toEqual(['never-offered', 'unknown']);
});
