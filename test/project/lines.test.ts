import {expect, test} from 'vitest';
import {descriptionLine} from '../../src/project/skills/frontmatter.ts';
import {readFrom, twoSkills} from '../support/cases.ts';

test.for<[string, number]>([
	['---\nname: a\ndescription: >\n  Text\n---\n', 3],
	['\uFEFF---\r\nmetadata:\r\n  description: inner\r\n"description": Text\r\n---\r\n', 4],
	['---\nname: a\n---\ndescription: in the body\n', 1],
	['No frontmatter', 1],
])('the description of %j is on line %i', ([content, line]) => {
	expect(descriptionLine(content)).toBe(line);
});

test.for<[string, string, number[]]>([
	[
		'evals.json',
		'{"evals": [\n{\n"prompt": "A", "expected_output": "x"},\n\n{"prompt": "B", "expected_output": "x"}]}',
		[2, 5],
	],
	['a.jsonl', '{"query": "A", "should_trigger": true}\n\n{"query": "B", "should_trigger": true}\n', [1, 3]],
	['a.yaml', '# Top\n- prompt: |\n    A\n    a\n  expect: pdf\n- prompt: B: b\n  expect: pdf\n', [2, 6]],
	['a.csv', 'Title\nprompt,expect\n"A\na",pdf\n\nB,pdf\n', [3, 6]],
	['triggers.md', '# Tests\n\n## Should trigger\n\n- A\n\n## Should NOT trigger\n- B\n', [5, 8]],
	['promptfooconfig.yaml', 'tests:\n\n  - vars: {prompt: A}\n    assert: [{type: skill-used, value: pdf}]\n', [3]],
])('a case in %s has the line on which it starts', ([name, text, lines]) => {
	for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`])
		expect(readFrom({...twoSkills, [`skills/pdf/evals/${name}`]: saved}).cases.map(({line}) => line)).toEqual(lines);
});
