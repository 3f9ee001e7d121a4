import {describe, expect, test} from 'vitest';
import {editedIn, pathsIn} from '../../src/rules/paths.ts';
import {readRules} from '../../src/rules/read-rules.ts';
import {evaluate, evaluationBlock, type Evaluation} from '../../src/rules/score.ts';

const root = '/my project';
const callable = (name: string): string | undefined => (name === 'gone' ? undefined : name);

function run(rules: object, prompt: string, edited: readonly string[] = []): Evaluation {
	const set = readRules(Buffer.from(JSON.stringify(rules)));
	if ('message' in set) throw new Error(set.message);
	return evaluate(set, {prompt, root, edited, callable});
}

const scores = (...given: Parameters<typeof run>): string[] =>
	run(...given).matches.map(({skill, score}) => `${skill} ${score}`);
const scoreOf = (triggers: object, prompt: string): number =>
	run({skills: {a: {triggers}}}, prompt).matches[0]?.score ?? 0;

describe('shapes', () => {
	const triggers = {keywords: ['endpoint'], intentPatterns: ['add an? .* request']};
	test.for([
		['complete', {version: '2', config: {minConfidenceScore: 3}, scoring: {keyword: 2}, skills: {api: {triggers}}}],
		['top-level', {version: '1', api: {description: 'Calls', triggers}}],
		[
			'promptTriggers',
			{
				skills: {
					_comment: 'x',
					api: {enforcement: 'block', priority: 'high', promptTriggers: triggers},
					bare: {type: 'domain'},
				},
				agents: {other: {promptTriggers: triggers}},
			},
		],
		['cut-down', {skills: {api: {autoInject: false, promptTriggers: triggers}}}],
		['list', {skills: [{name: 'api', keywords: ['endpoint'], intent_patterns: triggers.intentPatterns}]}],
	] as const)('the %s shape is scored', ([, rules]) => {
		expect(scores(rules, 'Add a POST request to the endpoint')).toEqual(['api 6']);
	});

	test('missing weights have defaults, and a skill may hold its own folders', () => {
		const api = {triggers, directoryMappings: {'src/api': 'api'}};
		const rules = {skills: {api}, scoring: {keyword: 10, directoryMatch: 25}};
		expect(scores(rules, 'Add a GET request for the endpoint in @src/api/user.graphql.')).toEqual(['api 39']);
	});

	test('fileTriggers match paths, less their exclusions', () => {
		const rules = {skills: {ui: {fileTriggers: {pathPatterns: ['src/**'], pathExclusions: ['**/*.test.ts']}}}};
		expect(scores(rules, 'See src/a.ts and src/a.test.ts')).toEqual(['ui 4']);
	});

	test.for([
		['{"fileContext": {"triggers": [{"pattern": "py$"}]}}', 1, /holds no skill rules.*fileContext/],
		['{\n"skills": {"a": {"keywordPatterns": ["\\d"]}}}', 2, /not valid JSON.*backslash/],
		['', 1, /is empty/],
	] as const)('%j is refused with its cause', ([text, line, message]) => {
		expect(readRules(Buffer.from(text))).toMatchObject({line, message: expect.stringMatching(message)});
	});

	test.for([
		[{a: {triggers: ['pdf']}}],
		[{a: {trigers: {}}}],
		[{a: {triggers: {keyword: ['pdf']}}}],
		[{a: ['pdf']}],
		['a'],
	])('skills written as %j are not silently ignored', ([skills]) => {
		expect(readRules(Buffer.from(JSON.stringify({skills})))).toMatchObject({warnings: [{}]});
	});

	test('UTF-16, comments and trailing commas are read', () => {
		const content = Buffer.from('\uFEFF// Mine\r\n{"skills": {"a": {"keywords": ["café"],}}}', 'utf16le');
		expect(readRules(content)).toMatchObject({rules: [{skill: 'a', keywords: ['café']}], warnings: []});
	});
});

test.for([
	['keywords', ['red', 'blue', 'green'], 4],
	['keywordPatterns', ['r.d', '(?i)BLUE', 'green'], 6],
	['intentPatterns', ['red.*blue', 'paint'], 4],
	['contextPatterns', ['red', 'blue', 'pain'], 4],
	['contentPatterns', ['red', 'blue'], 3],
	['pathPatterns', ['**/*.css', 'ui/**'], 8],
	['directoryMappings', ['UI/'], 5],
] as const)('%s are weighted and counted as documented', ([list, values, score]) => {
	expect(scoreOf({[list]: values}, 'Paint ui/a.css red and ui/b.css blue')).toBe(score);
});

test.for([
	['spec', 'Inspect the latest release', false],
	['test', 'Inspect the latest release', false],
	['hack', 'Read Hacker News', false],
	['test', 'Testing, please', true],
	['query', 'Slow queries', true],
	['unit test', 'Add unit\ntests', true],
	['$state', 'Is $state(0) right?', true],
	['$state', 'A $statement of state', false],
	['C++', 'Port it to c++.', true],
	['C', 'Port it to C++ or C#', false],
	['テスト', '単体テストを書いて', true],
	['API', 'このAPIを直して', true],
	['caf', 'At the café', false],
] as const)('the keyword %j in %j is a hit: %s', ([keyword, prompt, hit]) => {
	expect(scoreOf({keywords: [keyword]}, prompt) > 0).toBe(hit);
});

test.for([
	['**/*.test.ts', 'a.test.ts', true],
	['**/graphql/**', 'src/graphql/a.ts', true],
	['**/+{page,layout}{,.server}.{js,ts}', 'src/routes/(app)/[id]/+page.server.ts', true],
	['./src/*.TS', './src/a.ts', true],
	['**/*.yml', '.github/workflows/ci.yml', true],
	['src/*.ts', 'src/deep/a.ts', false],
] as const)('the glob %s matches %s: %s', ([glob, path, hit]) => {
	expect(scoreOf({pathPatterns: [glob]}, `Look at ${path}.`) > 0).toBe(hit);
});

test('a negated glob excludes paths, and matches none itself', () => {
	expect(scoreOf({pathPatterns: ['src/**', '!**/*.md']}, 'src/a.ts src/a.md lib/b.ts')).toBe(4);
});

test('no-break spaces and split accents do not keep a pattern from matching', () => {
	expect(scoreOf({keywordPatterns: ['a\u00A0café', 'for me']}, 'a cafe\u0301 for\u00A0me')).toBe(6);
});

test('paths are found in running text, and names and addresses are not', () => {
	const prompt = 'In Node.js, e.g. (src/a.ts:12), "/my project/b.ts" and @lib/c.py. See https://example.com/d.js';
	expect(pathsIn(prompt, root)).toEqual(['src/a.ts', 'b.ts', 'lib/c.py']);
});

test('files that the transcript shows as edited count, and the deepest folder owns them', () => {
	const use = (name: string, path: string): string =>
		JSON.stringify({message: {content: [{type: 'tool_use', name, input: {file_path: `${root}/${path}`}}]}});
	const edited = editedIn(['cut off"}', use('Edit', 'src/api/a.ts'), use('Read', 'src/b.ts')].join('\n'), root);
	const {matches} = run({directoryMappings: {src: 'app', 'src/api': 'api', 'src/ap': 'near'}}, 'Go on', edited);
	expect(matches).toMatchObject([{skill: 'api', parts: [{reason: 'edited file src/api/a.ts is in src/api/'}]}]);
});

test('score, then priority, then file order rank the skills, and each dropped one says why', () => {
	const both = {keywords: ['red', 'blue']};
	const skills = {
		low: {...both, priority: 'low'},
		first: both,
		second: both,
		urgent: {...both, priority: 9},
		best: {...both, intentPatterns: ['red'], priority: 1, relatedSkills: ['first', 'low', 'shy', 'gone']},
		shy: {...both, excludePatterns: ['and']},
		gone: both,
		weak: {keywords: ['red']},
	};
	const evaluation = run({config: {minConfidenceScore: 4, maxSkillsToShow: 3}, skills}, 'red and blue');

	expect(Object.fromEntries(evaluation.dropped.map(({skill, dropped}) => [skill, dropped]))).toEqual({
		second: 'past the cap of 3',
		low: 'past the cap of 3',
		shy: 'excluded by "and"',
		gone: 'there is no such skill',
		weak: 'below the threshold of 4',
	});
	expect(evaluationBlock(evaluation, false)).toMatch(
		/^\[SKILL EVALUATION\]\n.*\n- best\n- urgent\n- first\nRelated.*: low$/,
	);
	expect(evaluationBlock(evaluation, true)).toContain('- best: keyword "red", keyword "blue", intent "red"');
	expect(evaluationBlock(run({skills}, 'green'), true)).toBe('');
});

test('a pattern that is broken or never ends is named, and the others still work', () => {
	const rules = {skills: {a: {keywordPatterns: ['(open', '^(a+)+$', 'a!']}}};
	expect(run(rules, `${'a'.repeat(60)}!`)).toMatchObject({
		matches: [{score: 3}],
		skipped: [expect.stringContaining('"(open" does not compile'), expect.stringContaining('"^(a+)+$" took too long')],
	});
});
