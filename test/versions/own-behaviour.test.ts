import {expect, test} from 'vitest';
import {oldestSupported} from '../../src/agents/claude-code/find-binary.ts';
import {checkReport} from '../support/check-report.ts';
import {packagedClaude} from '../support/claude.ts';
import {runCli} from '../support/cli.ts';
import {replied, said, sessionText} from '../support/conversation.ts';
import {makeScratch, skill} from '../support/scratch.ts';
import {startModel} from '../support/scripted-model.ts';
import {installClaude} from './install.ts';

test.for([
	[oldestSupported, true],
	['2.1.283', true],
	['packaged', false],
] as const)(
	'check asks Claude Code %s for its built-ins, and what a compaction loses',
	{timeout: 600_000},
	async ([version, drops]) => {
		const claude = version === 'packaged' ? packagedClaude : await installClaude(version);
		const scratch = makeScratch({
			'.claude/skills/context/SKILL.md': skill('Gives background'),
			'cases/long.jsonl': sessionText(said('We have talked.', {isCompactSummary: true}), replied('Yes.')),
			'cases/a.yaml': '- {prompt: Go on, history: long.jsonl, expect: context}\n',
		});
		const {problems} = checkReport(await runCli(scratch, await startModel(), ['check', '--json', '--claude', claude]));
		const ids = problems.map(({id}) => id);
		expect(ids).toContain('replaces-built-in');
		expect(ids).not.toContain('setup');
		expect(ids.includes('no-listing-after-compaction')).toBe(drops);
	},
);
