import {expect, test} from 'vitest';
import {findSources} from '../../src/commands/quiz/subject.ts';
import {describeProblem, UserError} from '../../src/core/problem.ts';
import {readSettings} from '../../src/project/config.ts';
import {complaints, outline, readFrom, twoSkills} from '../support/cases.ts';
import {runCli} from '../support/cli.ts';
import {withHangGuard} from '../support/hang-guard.ts';
import {makeScratch, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

function settingsOf(text: string) {
	return withHangGuard(() => readSettings(makeScratch({'skillwatch.yaml': text}).project, {}));
}

function problemsOf(files: Files): string[] {
	return withHangGuard(() => readFrom({...twoSkills, ...files})).problems.map(describeProblem);
}

const bomb = (seed: string, levels: number) =>
	Array.from({length: levels}, (_, level) => `&a${level + 1} [${`*a${level},`.repeat(9)}]`).reduce(
		(all, next) => `${all}, ${next}`,
		`&a0 ${seed}`,
	);
const chain = Array.from({length: 40}, (_, level) => `&a${level + 1} [*a${level}]`).join(', ');

const badValues: [string, string, string][] = [
	['a glob', '[*.json]', String.raw`"\*\.json" is an alias with no anchor.*put it in quotes`],
	['a glob of folders', '**/*.json', 'is an alias with no anchor.*put it in quotes'],
	['a glob with braces', '[*.{js,ts}]', 'not valid YAML.*put it in quotes'],
	['a lone star', '*', 'not valid YAML.*put it in quotes'],
	['a reserved character', '@scope', 'not valid YAML.*put it in quotes'],
	['a cycle', '&a [*a]', 'inside its own anchor.*put it in quotes'],
	['an alias bomb', `[${bomb('x', 12)}]`, 'values once its aliases are expanded.*fewer aliases'],
	['a bomb of empty lists', `[${bomb('[]', 12)}]`, 'values once its aliases are expanded.*fewer aliases'],
	['a bomb of long text', `[${bomb('x'.repeat(10_000), 5)}]`, 'characters once its aliases.*fewer aliases'],
	['deep nesting', '['.repeat(50_000), 'nested more than 32.*fewer levels'],
	['deep nesting through aliases', `[&a0 x, ${chain}]`, 'nested more than 32.*fewer levels'],
];

test.for(badValues)('%s gives the file, the line and the fix, in every YAML file', ([, value, message]) => {
	const at = (place: string) => new RegExp(`^${place}: .*${message}`);
	const entry = `tag:\n  - ${value}`;
	const read = () => settingsOf(`shots: 2\n${entry}`);
	expect(read).toThrow(UserError);
	expect(read).toThrow(at('skillwatch.yaml:3'));
	const problems = problemsOf({
		'cases/a.yaml': `prompt: A\nexpect: pdf\n${entry}`,
		'evals/one/case.yaml': `prompt: A\n${entry}`,
		'evals/two/prompt.md': `---\n${entry}\n---\nA`,
		'evals/two/graders/g.md': `---\ntype: llm\n${entry}\n---\nA`,
		'skills/pdf/SKILL.md': `---\ndescription: A\n${entry}\n---\n`,
	});
	const places = [
		'cases/a.yaml:4',
		'evals/one/case.yaml:3',
		'evals/two/prompt.md:3',
		'evals/two/graders/g.md:4',
		'skills/pdf/SKILL.md:4',
	];
	expect(problems).toEqual(places.map((place) => expect.stringMatching(at(place))));
});

test.for<[string, RegExp]>([
	['hookFiles: [!*.test.js ]', /:1: YAML reads "!\*\.test\.js" as a tag.*put it in quotes/],
	['model: {{name}}', /:1: "model" must be a model name.*put it in quotes/],
	['shots: 2\nshots: 3', /:2: "shots" is set twice/],
	['shots: 2\n---\nturns: 3', /:2: .*second document.*Remove/],
	['shots: 2\n[a, b]: 3', /:2: unknown setting "\[ a, b \]"/],
	['shots: 2\n*a : 3', /:2: .*"\*a" is an alias/],
	['shots: 2\n<<: {turns: 3}', /:2: unknown setting "<<"/],
	['%YAML 1.1\n---\ntag: {<<: 3}', /:3: .*Merge sources.*plain "key: value"/],
	['tag: !!binary aGk=', /:1: "tag" must be a name/],
	['- a', /:1: must contain settings/],
])('the settings %j are rejected with their line', ([text, message]) => {
	expect(() => settingsOf(text)).toThrow(UserError);
	expect(() => settingsOf(text)).toThrow(message);
});

test('valid aliases, tags and quoted globs are read', () => {
	expect(settingsOf('tag: &t [a, b]\ncase: *t\nmodel: !!str 4\nhookFiles: ["*.json"]')).toMatchObject({
		tag: ['a', 'b'],
		case: ['a', 'b'],
		model: '4',
		hookFiles: ['*.json'],
	});
	expect(settingsOf('# Nothing yet\n').shots).toBe(3);
	const project = readFrom({
		...twoSkills,
		'skills/pdf/SKILL.md': '---\ntitle: &t Edit PDFs\nwhen_to_use: *t\ndescription: A\n---\n',
		'cases/a.yaml': '- &base {prompt: A, expect: pdf}\n- {<<: *base, prompt: B, [x]: y}\n',
	});
	expect(project.snapshot.skills.find(({name}) => name === 'pdf')?.whenToUse).toBe('Edit PDFs');
	expect(outline(project)).toEqual(['A +pdf', 'B +pdf']);
	expect(complaints(project)).toMatch(/^warning cases\/a.yaml:2: .*"\[x\]"/);
});

test('an unquoted glob in skillwatch.yaml exits 2 without a stack trace', async () => {
	const scratch = makeScratch({...twoSkills, 'skillwatch.yaml': 'shots: 2\nhookFiles: [*.json]\n'});
	expect(await runCli(scratch, await startModel(), ['check'])).toMatchObject({
		exitCode: 2,
		stderr:
			'skillwatch.yaml:2: is not valid YAML ("*.json" is an alias with no anchor before it). If it is text, put it in quotes.\n',
	});
});

test.for([
	['closed', `{"a":\n${'['.repeat(50_000)}${']'.repeat(50_000)}}`],
	['unclosed', `{"a":\n${'['.repeat(50_000)}`],
])('%s deep JSON gives the file, the line and the fix', ([, text = '']) => {
	const message = ':2: is nested more than 100 levels deep';
	for (const file of ['.claude/settings.json', '.claude/skill-rules.json', '.claude-plugin/marketplace.json'])
		expect(problemsOf({[file]: text})).toEqual([expect.stringMatching(`^${file}${message}.*fewer levels`)]);
	expect(() => findSources(makeScratch({'source.json': text}).project, [])).toThrow(`source.json${message}`);
});
