import {execa} from 'execa';
import {expect, test} from 'vitest';
import {suggestedSkills} from '../../../../src/agents/claude-code/offline-model.ts';
import {listingHeading, readRequest, requestSchema} from '../../../../src/agents/claude-code/protocol/model-request.ts';
import {packagedClaude} from '../../../support/claude.ts';
import {runCli} from '../../../support/cli.ts';
import {environmentFor} from '../../../support/environment.ts';
import {makeScratch, skill, type Files} from '../../../support/scratch.ts';
import {startModel} from '../../../support/scripted-model.ts';

const run = (...commands: string[]): object[] => [{hooks: commands.map((command) => ({type: 'command', command}))}];
const intro = `Use the scan-tools skill for paper.\n\n${listingHeading}\n\n- made-up: Anything\n\n# Environment\nToday's date is unknown.`;
const project: Files = {
	'.claude/skills/scan-tools/SKILL.md': skill('Rotate, merge and split scanned invoices'),
	'.claude/skills/sheet-tools/SKILL.md': skill('Pivot spreadsheet tables'),
	'.claude/hooks/intro.txt': intro,
	'.claude/settings.json': {
		hooks: {
			SessionStart: run('cat "$CLAUDE_PROJECT_DIR/.claude/hooks/intro.txt"', 'echo Welcome'),
			UserPromptSubmit: run('echo Be brief', 'grep -q quarterly && echo Use sheet-tools. || true'),
		},
	},
};

test.for(['haiku', 'claude-haiku-4-5'])('in a request of %s, hook text is kept apart from all else', async (name) => {
	const [scratch, model] = [makeScratch(project), await startModel()];
	await execa(packagedClaude, ['-p', '--model', name], {
		cwd: scratch.project,
		env: environmentFor(scratch, model),
		extendEnv: false,
		input: 'The quarterly figures',
	});
	const {prompt, listing, hookTexts, context} = readRequest(requestSchema.parse(model.requests[0]?.body));

	expect(prompt).toBe('The quarterly figures');
	expect(listing.slice(0, 2).map((entry) => entry.name)).toEqual(['scan-tools', 'sheet-tools']);
	expect(hookTexts.map(({event, text}) => `${event} ${text}`).toSorted()).toEqual([
		`SessionStart ${intro}`,
		'SessionStart Welcome',
		'UserPromptSubmit Be brief',
		'UserPromptSubmit Use sheet-tools.',
	]);
	expect(context.join('\n')).toContain('Primary working directory');
	expect(context.join('\n')).not.toMatch(/Welcome|Be brief|made-up/);
});

test('offline, a SessionStart hook calls no skill, and a hook that names one for the prompt does', async () => {
	const cases = [
		{prompt: 'Rotate and merge my scanned invoices', expect: 'scan-tools'},
		{prompt: 'The quarterly figures', expect: 'sheet-tools'},
		{prompt: 'Good morning', expect: 'none'},
	];
	const scratch = makeScratch({...project, 'cases/all.yaml': cases});
	const {json} = await runCli(scratch, await startModel(), ['run', '--model', 'offline', '--shots', '1', '--json']);

	expect(json.arms[0].cases.map(({shots}) => shots[0]?.skills)).toEqual([['scan-tools'], ['sheet-tools'], []]);
});

test.for([
	[`${listingHeading}\n\n- scan-tools: Scans\n- loop: Repeats`, []],
	['Available skills:\n  → scan-tools\n  → loop', []],
	['RECOMMENDED SKILLS:\n  → scan-tools', ['scan-tools']],
	['[SKILL EVALUATION]\n- scan-tools: keyword "loop"', ['scan-tools']],
] as const)('the hook text %j suggests %j', ([text, expected]) => {
	const listing = ['scan-tools', 'loop'].map((name) => ({name, aliases: [], description: ''}));
	expect(suggestedSkills(listing, [{event: 'UserPromptSubmit', text}])).toEqual(expected);
});
