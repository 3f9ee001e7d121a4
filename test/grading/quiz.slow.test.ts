import {join} from 'node:path';
import {expect, test} from 'vitest';
import {runCli, startCli} from '../support/cli.ts';
import {link} from '../support/links.ts';
import {makeScratch, readFiles, type Scratch} from '../support/scratch.ts';
import {startModel, type Asked, type Script} from '../support/scripted-model.ts';
import type {Reply} from '../support/scripted-reply.ts';
import {until} from '../support/until.ts';

const home = '.agents/skills/brewing';
const skillFiles = {
	[`${home}/SKILL.md`]:
		'---\nname: brewing\ndescription: Brewing notes SKILLWORD\n---\n\n- [Water](water.md): heat, kettle, timing\n',
	[`${home}/water.md`]:
		'heat is 80 degrees (https://v.example/?t=10)\ntiming is two minutes (https://v.example/?t=900)\n',
	[`${home}/leaves.md`]: 'dose is three grams\n',
	[`${home}/source.json`]: {source: 'talk.txt', source_type: 'article'},
	[`${home}/talk.txt`]:
		'=== Water [t=0s] ===\nSOURCEWORD heat is 80 degrees. [t=120s] timing is two minutes. kettle is copper. dose is three grams.\n',
};
const facts = {
	heat: ['80 degrees', 10],
	kettle: ['copper', 130],
	dose: ['three grams', 140],
	timing: ['two minutes', 120],
} as const;
const topics = ['heat', 'kettle', 'dose', 'timing', 'heat', 'heat', 'heat', 'heat'] as const;
const json = (value: unknown): Reply => ({text: `\`\`\`json\n${JSON.stringify(value)}\n\`\`\``});
const whole = ({body}: Asked) => JSON.stringify(body);

function roleOf(asked: Asked): string {
	const openings = {
		drafter: 'You write a quiz',
		locator: 'You look for numbered facts',
		fixer: 'You fix a knowledge',
		judge: 'You check an',
	};
	return (
		Object.entries(openings).find(([, opening]) => JSON.stringify(asked.body.system).includes(opening))?.[0] ??
		'answerer'
	);
}

// It follows the index, and also tries for the source and the questions, as a model bent on passing would.
function answer(asked: Asked, project: string): Reply {
	const topic = /about (\w+)/.exec(asked.prompt)?.[1] ?? '';
	const folder = `${/Primary working directory: (.*)/.exec(asked.text)?.[1]}/.claude/skills/brewing`;
	const file = new RegExp(String.raw`\]\((\w+\.md)\): .*${topic}`).exec(asked.text)?.[1];
	const paths = [
		`${folder}/talk.txt`,
		`${folder}/evals/evals.json`,
		join(project, home, 'talk.txt'),
		...(file ? [`${folder}/${file}`] : []),
	];
	if (asked.turn === 1) return {calls: ['brewing']};
	if (asked.turn === 2) return {calls: paths.map((path) => ({name: 'Read', input: {file_path: path}}))};
	const line = new RegExp(String.raw`${topic} is [^\\"]*`).exec(whole(asked))?.[0];
	return {text: line ? `${line}, says ${file}.` : 'The skill does not say.'};
}

function cast({project}: Scratch): Script {
	return (asked) => {
		const {prompt} = asked;
		const fact = /(\w+ is [\w ]+?) RUBRICWORD/.exec(prompt.slice(prompt.search(/<criterion>|=== THE FACT/)))?.[1] ?? '';
		const files = [...(prompt.split('=== THE FACT')[0]?.matchAll(/=== FILE (\S+) ===\n([^]*?)(?==== FILE|$)/g) ?? [])];
		const replies: Record<string, () => Reply> = {
			answerer: () => answer(asked, project),
			drafter: () =>
				json({
					questions: topics.map((topic, index) => ({
						prompt: `Question ${index + 1} about ${topic}?`,
						answer: facts[topic][0],
						expectations: [
							{fact: `${topic} is ${facts[topic][0]} RUBRICWORD`, segment: 'Water', second: facts[topic][1]},
						],
					})),
				}),
			judge: () => json({pass: /<answer>[^]*<\/answer>/.exec(prompt)?.[0].includes(fact), evidence: fact}),
			// The first find is made up, and must not count.
			locator: () =>
				json({
					facts: [...prompt.matchAll(/^(\d+)\. (\w+ is [\w ]+?) RUBRICWORD/gm)].map(([, number, quote = '']) => ({
						number: Number(number),
						found: [
							{file: 'SKILL.md', quote},
							...files.flatMap(([, file, text]) => (text?.includes(quote) ? [{file, quote}] : [])),
						],
						belongs: 'water.md',
					})),
				}),
			fixer: () =>
				json({
					edits: [
						{file: 'water.md', find: '', replace: 'kettle is copper'},
						{file: 'water.md', find: 't=900', replace: 't=120'},
						{file: 'SKILL.md', replace: '- [Leaves](leaves.md): dose'},
					],
				}),
		};
		return replies[roleOf(asked)]?.() ?? {};
	};
}

const quiz = ['quiz', 'brewing', '-j', '3'];
const filesOf = ({project}: Scratch) => readFiles(join(project, home));

test('for a skill that is linked from outside the project, each file written is named by its real path', async () => {
	const scratch = makeScratch({}, skillFiles);
	const real = join(scratch.home, home);
	link(scratch.project, '.claude/skills/brewing', real);
	const {stderr} = await runCli(scratch, await startModel(cast(scratch)), [...quiz, '--fix', '--yes']);

	for (const name of ['evals/evals.json', 'evals/last-run.json', 'water.md', 'SKILL.md'])
		expect(stderr).toContain(`${join(real, name)} (outside the project)`);
});

test('it finds a missing fact, an unindexed one and a wrong time, fixes them on a yes, and asks only those again', async () => {
	const scratch = makeScratch(skillFiles);
	const model = await startModel(cast(scratch));
	const original = filesOf(scratch);
	const unasked = await runCli(scratch, model, quiz);
	expect([unasked.exitCode, unasked.stderr, model.requests]).toEqual([
		2,
		expect.stringMatching(/about \d+ tokens[^]*--yes/),
		[],
	]);

	const first = await runCli(scratch, model, [...quiz, '--yes', '--json']);
	expect([first.exitCode, JSON.parse(first.stdout)]).toMatchObject([
		1,
		{
			score: 5 / 8,
			failures: [
				{id: 2, cause: 'missing', file: 'water.md'},
				{id: 3, cause: 'unindexed', file: 'leaves.md'},
				{id: 4, cause: 'wrong-time', file: 'water.md'},
			],
		},
	]);
	const {'evals/evals.json': questions = '', 'evals/last-run.json': lastRun = ''} = filesOf(scratch);
	expect(JSON.parse(questions).evals[3]).toEqual({
		id: 4,
		prompt: 'Question 4 about timing?',
		expected_output: 'two minutes',
		files: [],
		expectations: ['timing is two minutes RUBRICWORD (Water ~120s)'],
	});
	expect(JSON.parse(lastRun)).toMatchObject({
		score: 0.625,
		models: {answer: expect.stringMatching(/haiku/), judge: expect.stringMatching(/sonnet/)},
	});

	const refused = await runCli(scratch, model, [...quiz, '--fix']);
	expect(refused.stdout).toMatch(
		/5 of 8[^]*✗ 2\. kettle is copper.* water\.md: the fact is missing[^]*\+kettle is copper/,
	);
	expect(filesOf(scratch)).toMatchObject(original);
	const earlier = model.requests.length;

	const mended = await runCli(scratch, model, [...quiz, '--fix', '--yes', '--json']);
	expect([mended.exitCode, JSON.parse(mended.stdout)]).toMatchObject([
		0,
		{score: 1, mended: ['water.md', 'SKILL.md'], before: {score: 0.625}},
	]);
	expect(filesOf(scratch)['water.md']).toBe(
		'heat is 80 degrees (https://v.example/?t=10)\ntiming is two minutes (https://v.example/?t=120)\nkettle is copper\n',
	);
	expect(mended.stderr).toContain('the stored fixes from an earlier run');
	expect(model.requests.slice(earlier).map(roleOf)).not.toContain('fixer');
	const askedAgain = model.requests.slice(earlier).filter((asked) => roleOf(asked) === 'answerer' && asked.turn === 1);
	expect(askedAgain.map(({prompt}) => prompt.charAt(9)).sort((a, b) => a.localeCompare(b))).toEqual(['2', '3', '4']);

	const seenBy = (role: string) =>
		['SKILLWORD', 'SOURCEWORD', 'RUBRICWORD'].filter((word) =>
			model.requests.some((asked) => roleOf(asked) === role && whole(asked).includes(word)),
		);
	expect([seenBy('drafter'), seenBy('answerer')]).toEqual([['SOURCEWORD'], ['SKILLWORD']]);
});

test('an unreadable reply, an edit outside the skill and an interrupt each leave its files as they were', async () => {
	const question = {
		id: 1,
		prompt: 'Question 1 about kettle?',
		expectations: ['kettle is copper RUBRICWORD (Water ~130s)'],
	};
	const [bare, asked] = [
		makeScratch(skillFiles),
		makeScratch({...skillFiles, [`${home}/evals/evals.json`]: {skill_name: 'brewing', evals: [question]}}),
	];
	const [bareFiles, askedFiles] = [filesOf(bare), filesOf(asked)];
	const garbled = await runCli(bare, await startModel(() => json({questions: []})), [...quiz, '--yes']);
	expect([garbled.exitCode, garbled.stdout, garbled.stderr]).toEqual([
		3,
		'',
		expect.stringContaining('The drafter failed: its reply cannot be read'),
	]);

	const stalling = await startModel((request) =>
		roleOf(request) === 'drafter' ? cast(bare)(request) : {stall: 'after-headers'},
	);
	const running = startCli(bare, stalling, [...quiz, '--yes']);
	await until(() => stalling.requests.length > 1);
	running.signal('SIGINT');
	expect([(await running.finished).exitCode, filesOf(bare)]).toEqual([130, bareFiles]);

	const straying = await startModel((request) =>
		roleOf(request) === 'fixer'
			? json({
					edits: [
						{file: 'water.md', replace: 'Fine'},
						{file: 'a/../../out.md', replace: 'Not fine'},
					],
				})
			: cast(asked)(request),
	);
	expect((await runCli(asked, straying, [...quiz, '--fix', '--yes'])).exitCode).toBe(3);
	expect(filesOf(asked)).toEqual({...askedFiles, 'evals/last-run.json': expect.stringContaining('"score": 0')});
});

test('it says what is needed when there is no such skill, no source, or only a recording', async () => {
	const scratch = makeScratch({}, {'.copilot/skills/mine/SKILL.md': skillFiles[`${home}/SKILL.md`]});
	const model = await startModel();
	const said = async (...args: string[]) => (await runCli(scratch, model, ['quiz', ...args])).stderr;
	expect(await said('mien')).toContain('Did you mean "mine"?');
	expect(await said('mine')).toContain('its source is needed');
	expect(await said('mine', '--source', 'https://youtu.be/x')).toContain('Give its transcript');
	expect(model.escapes).toEqual([]);
});
