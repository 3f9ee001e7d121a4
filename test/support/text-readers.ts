import {splitClauses} from '../../src/commands/authoring/clauses.ts';
import {validateSkill} from '../../src/commands/check/validate-skill.ts';
import {occursIn, readVote} from '../../src/commands/eval/judge.ts';
import {toolsOf} from '../../src/commands/eval/task-of.ts';
import {citedFiles, citedTimes, expectedSpan} from '../../src/commands/quiz/locate-facts.ts';
import {bareCase} from '../../src/core/case.ts';
import {didYouMean} from '../../src/core/problem.ts';
import {indexTexts} from '../../src/core/relevance.ts';
import {emptySnapshot, type Skill} from '../../src/core/snapshot.ts';
import {caseParsers} from '../../src/project/cases/case-file.ts';
import {resolveCases} from '../../src/project/cases/resolve-cases.ts';
import {Collection} from '../../src/project/files/collection.ts';
import {Disk} from '../../src/project/files/disk.ts';
import {parseClaudeJson} from '../../src/project/files/json-file.ts';
import {stageHookConfig} from '../../src/project/hooks/hook-scripts.ts';
import {rulesOf} from '../../src/project/hooks/rules-file.ts';
import {parseSkillFile} from '../../src/project/skills/skill-file.ts';
import {inline} from '../../src/report/markdown.ts';
import {changeLines} from '../../src/report/terminal/variant-diff.ts';
import {paragraph} from '../../src/report/text/line.ts';
import {escapeLogCommands} from '../../src/report/text/print.ts';
import {table} from '../../src/report/text/table.ts';

const root = '/no/such/project';
const pdf: Skill = {
	name: 'pdf',
	aliases: [],
	kind: 'skill',
	file: 'pdf/SKILL.md',
	staged: 'pdf/SKILL.md',
	description: '',
	surface: '',
};

function snapshotFile(path: string, text: string) {
	return {path, origin: path, hash: '', role: 'hook', executable: false, content: Buffer.from(text)} as const;
}

function readSkill(text: string) {
	return parseSkillFile(Buffer.from(text), 'SKILL.md');
}

function readCases(text: string, file: string) {
	return resolveCases([{file, cases: caseParsers.placed(Buffer.from(text), file).value}], [pdf]);
}

function scoreRules(text: string, prompt: string) {
	const files = [snapshotFile('config/skill-rules.json', text)];
	return rulesOf({...emptySnapshot, id: '', files, skills: [pdf]}, root)?.score(prompt);
}

function rulesWith(text: string): string {
	const triggers = {keywords: [text], intentPatterns: [text], pathPatterns: [text], directoryMappings: [text]};
	return JSON.stringify({skills: {pdf: {triggers}}});
}

function stageCommand(command: string) {
	const hooks = [{event: 'UserPromptSubmit', handler: {type: 'command', command}} as const];
	return stageHookConfig(new Collection(new Disk(root)), {file: 'settings.json', hooks, miswired: [], written: {}}, []);
}

/** Each place where text from a user or a model comes in, as a function of that text. */
export const textReaders = {
	'a skill file': readSkill,
	frontmatter: (text) => readSkill(`---\n${text}\n---\n`),
	'a description': (text) => readSkill(`---\ndescription: ${text}\n---\n`),
	'a skill body': (text) => validateSkill(pdf, [snapshotFile(pdf.staged, text)], root),
	'a case file': (text) => readCases(text, 'a.yaml'),
	'a YAML prompt': (text) => readCases(`- expect: pdf\n  prompt: ${text}\n`, 'a.yaml'),
	'a JSON case file': (text) => readCases(`[{"expect": "pdf", "prompt": ${text}}]`, 'a.json'),
	'a CSV case file': (text) => readCases(`prompt,expect\n${text},pdf\n`, 'a.csv'),
	'a list of tools': (text) =>
		toolsOf({
			...bareCase('a', 'A'),
			grading: {graders: [], expectations: [], files: [], settings: {allowed_tools: text, disallowed_tools: text}},
		}),
	settings: (text) => parseClaudeJson(Buffer.from(text), 'settings.json'),
	'a hook command': stageCommand,
	'a rules file': (text) => scoreRules(text, 'Fix a.ts'),
	'a rule': (text) => scoreRules(rulesWith(text), 'Fix a.ts'),
	'a prompt for the rules': (text) => scoreRules(rulesWith('a'), text),
	'a name': (text) => didYouMean(text, [`${text}x`, 'pdf']),
	'a search': (text) => indexTexts([text])(text),
	'a description to ablate': splitClauses,
	'a reply': (text) => [readVote(`"pass": true, ${text}`), citedFiles(text), citedTimes(text), occursIn(text, text)],
	'an expectation': (text) => expectedSpan(`(~${text}`),
	'terminal output': (text) => [paragraph(text, 80, '  '), table([{title: 'A'}, {title: 'B'}], [[[text], [text]]], 80)],
	'a word diff': (text) =>
		changeLines(
			{
				kind: 'words',
				title: '',
				parts: [
					{text, mark: '+'},
					{text, mark: ''},
				],
			},
			80,
			30,
		),
	Markdown: inline,
	'a log line': escapeLogCommands,
} satisfies Record<string, (text: string) => unknown>;
