import {readFileSync} from 'node:fs';
import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {commitAll} from '../support/git.ts';
import {makeScratch, skill, writeFiles} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

const values: Record<string, string> = {
	'<name>': 'notes',
	'<folder>': 'others',
	'<session file>': 'history.yaml',
	'<their prompt>': 'Write the notes',
	'<skill>': 'release-notes',
};

// The tutorial's test opens the workbench, the contract tests run the other agents, and a review needs a terminal.
function commandsOf(page: string): string[] {
	const text = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8');
	const found =
		text.match(/(?<=^skillwatch )(?:check|try|suggest|compare) .*|(?<=`skillwatch )[a-z][^`]*(?=`)/gm) ?? [];
	return [...new Set(found)].filter((line) => !/--agents|--review/.test(line));
}

test.for(['README.md', 'docs/troubleshooting.md'])(
	'the commands of %s run to their end',
	{timeout: 600_000},
	async (page) => {
		const scratch = makeScratch(
			{
				'.claude/skills/release-notes/SKILL.md': skill('Writes release notes. Use for a changelog.'),
				'.claude/skills/svelte-runes/SKILL.md': skill('Explains runes.'),
				'plugins/notes/.claude-plugin/plugin.json': {name: 'notes'},
				'plugins/notes/skills/minutes/SKILL.md': skill('Takes minutes.'),
				'cases/all.yaml': [
					{prompt: 'Write notes', expect: 'release-notes'},
					{prompt: 'Take minutes', expect: 'minutes'},
				],
				'history.yaml': [{user: 'Hello'}, {assistant: 'Hello'}],
			},
			{'.claude/skills/mine/SKILL.md': skill('Mine.')},
		);
		writeFiles(scratch.top, {'others/rival/SKILL.md': skill('Writes anything.')});
		commitAll(scratch.project);
		const drafted = JSON.stringify({
			cases: ['One rune', 'Two runes', 'Three runes'].map((prompt) => ({prompt, kind: 'generic'})),
		});
		const model = await startModel(({listing, prompt}) =>
			listing ? {calls: [/rune/.test(prompt) ? 'svelte-runes' : 'release-notes']} : {text: drafted},
		);
		const commands = commandsOf(page);
		expect(commands.length).toBeGreaterThan(4);

		for (const line of commands) {
			const filled = line.replaceAll(/<[a-z ]+>/g, (name) => (name === '<folder>' ? '../' : '') + values[name]);
			const words = (filled.match(/"[^"]*"|\S+/g) ?? []).map((word) => word.replaceAll('"', ''));
			const {exitCode, stderr} = await runCli(scratch, model, words.includes('--live') ? [...words, '--yes'] : words);
			expect.soft([0, 1], `${line}\n${stderr}`).toContain(exitCode);
		}
	},
);
