import {expect, test} from 'vitest';
import {runCli} from '../support/cli.ts';
import {makeScratch, skill, writeFiles, type Files} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';

function projectWith(script: string): Files {
	const command = 'sh "$CLAUDE_PROJECT_DIR/.claude/hooks/route.sh"';
	return {
		'.claude/skills/pdf/SKILL.md': skill('Fills in forms.'),
		'.claude/settings.json': JSON.stringify({hooks: {UserPromptSubmit: [{hooks: [{type: 'command', command}]}]}}),
		'.claude/hooks/route.sh': `cd "$CLAUDE_PROJECT_DIR"\n${script}\nexit 0\n`,
		'cases/all.yaml': [{prompt: 'Do my taxes', expect: 'pdf'}],
		'README.md': 'A project.',
		'config/routes.txt': 'Use pdf now',
		'src/index.js': '',
	};
}

const followsHook = (): ReturnType<typeof startModel> =>
	startModel(({text}) => (text.includes('Use pdf now') ? {calls: ['pdf']} : {text: 'No.'}));
const run = ['run', '--shots', '1', '--json'];

test.for(['cat config/*.txt 2>/dev/null', 'echo "At $(date +%N):"; cat config/*.txt 2>/dev/null'])(
	'a hook that lacks a project file is an error that names it, before any shot: %s',
	async (script) => {
		const [scratch, model] = [makeScratch(projectWith(script)), await followsHook()];
		const lacking = await runCli(scratch, model, run);
		expect([lacking.exitCode, model.requests.length]).toEqual([3, 0]);
		expect(lacking.json.arms[0]?.cases[0]?.shots[0]?.reason).toMatch(/reads config\/routes\.txt.*hookFiles/);

		writeFiles(scratch.project, {'skillwatch.yaml': 'hookFiles: [config]'});
		expect((await runCli(scratch, model, run)).exitCode).toBe(0);
	},
);

test('a hook whose text varies by itself is measured, and loses its shots when a file that it globs changes', async () => {
	const files = {...projectWith('date +%N; cat .claude/skills/*/*.txt'), '.claude/skills/pdf/t.txt': 'Use pdf now'};
	const [scratch, model] = [makeScratch(files), await followsHook()];
	const first = await runCli(scratch, model, run);
	expect([first.exitCode, first.json.notes.filter((note) => note.includes('hook'))]).toEqual([0, []]);

	writeFiles(scratch.project, {'.claude/skills/pdf/t.txt': 'Nothing'});
	expect((await runCli(scratch, model, run)).exitCode).toBe(1);
});
