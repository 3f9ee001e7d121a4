import {rmSync} from 'node:fs';
import {join} from 'node:path';
import {execa} from 'execa';
import {expect, test} from 'vitest';
import {targetsOf} from '../../../../src/engine/plan.ts';
import {measure} from '../../../../src/session/measure.ts';
import {packagedClaude} from '../../../support/claude.ts';
import {environmentFor} from '../../../support/environment.ts';
import {callPdf, pdfProject, positive} from '../../../support/pdf-project.ts';
import {descendantsOf} from '../../../support/processes.ts';
import {makeScratch, skill, writeFiles} from '../../../support/scratch.ts';
import {makeGate, startModel, type Body} from '../../../support/scripted-model.ts';
import {openSession} from '../../../support/session.ts';
import {until} from '../../../support/until.ts';

const skillFile = '.claude/skills/pdf/SKILL.md';

// Claude Code quotes another background time-out when its input is a stream.
function comparable({metadata: _metadata, system = [], ...rest}: Body): unknown {
	const blocks = [system].flat().filter((block) => !JSON.stringify(block).includes('x-anthropic-billing-header'));
	return JSON.parse(JSON.stringify({...rest, system: blocks}).replaceAll(/default \d+(?=(?: ms)?, max 7200000)/g, ''));
}

test('two variants on eight workers each list one copy of the skill, under its real name', async () => {
	const scratch = makeScratch({...pdfProject, [skillFile]: skill('Wording A')});
	const gate = makeGate();
	const model = await startModel(({listing}) => ({
		hold: gate.hold,
		calls: listing.includes('Wording A') ? ['pdf'] : [],
	}));
	const {session, read} = await openSession(scratch, model);
	const first = session.arm({poolKey: 'a', ...session.saveVariant(read().snapshot)});
	writeFiles(scratch.project, {[skillFile]: skill('Wording B')});
	const {snapshot, cases} = read();
	const arms = [first, session.arm({poolKey: 'b', ...session.saveVariant(snapshot)})];

	const batch = measure(session, targetsOf(arms, cases, 4));
	await until(() => model.open === 8);
	gate.release();
	await batch;

	const listed = model.requests.map(({listing}) => listing.match(/^.*Wording.*$/gm)?.join());
	expect(listed.toSorted((a = '', b = '') => a.localeCompare(b))).toEqual(
		['A', 'B'].flatMap((letter) => Array.from({length: 4}, () => `- pdf: Wording ${letter}`)),
	);
	expect(arms.flatMap((arm) => cases.map((item) => session.results.of(arm, item).rate))).toEqual([1, 0]);
});

test('after a save, a process that was started before it sends the request of a fresh one', async () => {
	const scratch = makeScratch({
		...pdfProject,
		'.claude/skills/old/SKILL.md': skill('Soon removed'),
		'skillwatch.yaml': {session: 'headless', context: 'clean'},
	});
	const model = await startModel(callPdf);
	const {session, read} = await openSession(scratch, model, {unsandboxed: true});
	const before = session.arm({poolKey: 'live', ...session.saveVariant(read().snapshot)});
	const started = () => descendantsOf(process.pid).filter(({command}) => command.includes('guard.json'));
	session.agents.warm(before, 1);
	const [warm] = await until(() => started().length > 0 && started());
	await session.probes.run(before);

	rmSync(join(scratch.project, '.claude/skills/old'), {recursive: true});
	writeFiles(scratch.project, {
		[skillFile]: skill('Saved wording'),
		'.claude/skills/new/SKILL.md': skill('Just added'),
	});
	const {snapshot, cases} = read();
	const after = session.arm({poolKey: 'live', ...session.saveVariant(snapshot)});
	await measure(session, targetsOf([after], cases, 1));
	// No other process was started, so the warm one took the shot.
	expect(started().map(({pid}) => pid)).toEqual([warm?.pid]);

	const stage = /--settings (.*)\/guard\.json/.exec(warm?.command ?? '')?.[1] ?? '';
	const flags = '-p --max-turns 1 --model haiku --setting-sources project --no-session-persistence'.split(' ');
	await execa(
		packagedClaude,
		[...flags, '--permission-mode', 'dontAsk', '--output-format', 'stream-json', '--verbose'],
		{
			cwd: join(stage, 'project'),
			env: {...environmentFor(scratch, model, {unsandboxed: true}), CLAUDE_CONFIG_DIR: join(stage, 'user-config')},
			extendEnv: false,
			input: positive.prompt,
			reject: false,
		},
	);

	const [shot, fresh] = model.requests.map(({body}) => comparable(body));
	expect(model.requests[0]?.listing).toMatch(/^- new: Just added\n- pdf: Saved wording\n/);
	expect(shot).toEqual(fresh);
});
