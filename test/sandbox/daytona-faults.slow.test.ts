import {expect, test} from 'vitest';
import {startWatch} from '../support/watch.ts';
import {runCli, startCli} from '../support/cli.ts';
import {daytonaProject, inDaytona} from '../support/daytona/project.ts';
import {callPdf, pdfProject, positive, runOnce} from '../support/pdf-project.ts';
import {skill} from '../support/scratch.ts';
import {makeGate, startModel} from '../support/scripted-model.ts';
import {until} from '../support/until.ts';

const casesOf = (length: number) => Array.from({length}, (_, index) => ({prompt: `PDF ${index}`, expect: 'pdf'}));

test('429s and 5xx on every kind of request are survived, and no prompt is sent twice', async () => {
	const {scratch, daytona, options} = await daytonaProject({...pdfProject, 'cases/all.yaml': casesOf(3)});
	const model = await startModel(callPdf);
	daytona.fail({method: 'POST', path: /\/sandbox$/, status: 429, times: 1, retryAfter: 1});
	daytona.fail({method: 'POST', path: /\/sandbox$/, status: 502, times: 1, afterProcessing: true});
	daytona.fail({path: /bulk-upload/, status: 503, times: 2});
	daytona.fail({path: /process\/execute/, status: 500, times: 1, afterProcessing: true});
	daytona.fail({method: 'POST', path: /\/session$/, status: 502, times: 1, afterProcessing: true});
	daytona.fail({path: /\/exec$/, status: 502, times: 1, afterProcessing: true});
	daytona.fail({path: /\/input$/, status: 500, times: 3, afterProcessing: true});
	daytona.fail({path: /\/logs/, status: 503, times: 2});
	daytona.fail({method: 'DELETE', path: /\/sandbox\//, status: 429, times: 1, retryAfter: 1});
	const {json, exitCode} = await runCli(scratch, model, [...runOnce, ...inDaytona, '-j', '1'], options);

	expect([exitCode, json.arms[0].summary]).toMatchObject([0, {passed: 3, measured: 3, errors: 0}]);
	expect(model.requests.map(({prompt, turn}) => [prompt, turn])).toEqual(casesOf(3).map(({prompt}) => [prompt, 1]));
	expect([daytona.created, daytona.liveBoxes]).toEqual([1, []]);
});

test('a log socket that drops and replays, in whole or in part, changes no shot', async () => {
	const {scratch, daytona, options} = await daytonaProject({...pdfProject, 'cases/all.yaml': casesOf(4)});
	const model = await startModel(({index}) => {
		daytona.dropSockets({partialReplay: index % 2 === 1});
		return index < 2 ? {calls: ['pdf']} : {text: 'An answer'};
	});
	const {json} = await runCli(scratch, model, [...runOnce, ...inDaytona, '-j', '1'], options);

	expect(json.arms[0].cases.map(({shots}) => shots.map(({calls}) => calls))).toEqual([
		[['Skill(pdf)']],
		[['Skill(pdf)']],
		[[]],
		[[]],
	]);
	expect(json.arms[0].summary).toMatchObject({passed: 2, measured: 4, errors: 0});
	expect(model.requests).toHaveLength(4);
});

test('when one of three sandboxes is killed in a grid, its shots move, and none is lost or counted twice', async () => {
	const {scratch, daytona, options} = await daytonaProject({...pdfProject, 'cases/all.yaml': casesOf(4)});
	const {hold, release} = makeGate();
	const model = await startModel(({text}) => ({hold, calls: text.includes('UserPromptSubmit hook') ? ['pdf'] : []}));
	const flags = [
		'compare',
		'--json',
		'--shots',
		'1',
		'--hooks',
		'none,simple',
		...inDaytona,
		'--sandboxes',
		'3',
		'-j',
		'3',
	];
	const running = startCli(scratch, model, flags, options);
	await until(() => model.requests.length === 3);
	const victim = daytona.boxes.find(({home}) => model.requests[0]?.text.includes(home));
	expect(daytona.boxes.filter(({home}) => model.requests.some(({text}) => text.includes(home))).length).toBeGreaterThan(
		1,
	);
	if (victim) daytona.destroy(victim);
	release();
	const {json, exitCode} = await running.finished;

	expect(json.arms.map(({cases}) => cases.map(({shots}) => shots.map(({outcome}) => outcome).join()))).toEqual([
		['missed', 'missed', 'missed', 'missed'],
		['pass', 'pass', 'pass', 'pass'],
	]);
	expect(model.requests.length).toBeGreaterThan(8);
	expect([exitCode, daytona.created, daytona.liveBoxes]).toEqual([0, 3, []]);
});

test('a save uploads only what changed and makes no sandbox, also after the sandbox has stopped or died', async () => {
	const {scratch, daytona, options} = await daytonaProject({
		...pdfProject,
		'.claude/skills/other/SKILL.md': skill('Untouched'),
	});
	const model = await startModel(({listing}) => (listing.includes('wins') ? {calls: ['pdf']} : {}));
	const {loop, change, idle, row, close} = await startWatch(scratch, model, {sandbox: 'daytona'}, options);
	await loop.session.agents.get('claude-code').prepare();
	const outcomeAfter = async (description: string) => {
		const {variant} = loop.state.live;
		await change({'.claude/skills/pdf/SKILL.md': skill(description)});
		await until(() => loop.state.live.variant !== variant);
		await idle();
		return row(positive.prompt).result.shots.map(({outcome}) => outcome);
	};
	expect(await outcomeAfter('This wins')).toEqual(['pass']);

	const uploads = () => daytona.requests.filter(({path}) => path.includes('bulk-upload'));
	const before = uploads().length;
	expect(await outcomeAfter('This does not')).toEqual(['missed']);
	// The changed file, and the plan that says where it goes.
	expect(
		uploads()
			.slice(before)
			.map(({destinations}) => destinations.length),
	).toEqual([2]);

	for (const box of daytona.boxes) daytona.stop(box);
	expect(await outcomeAfter('This wins again')).toEqual(['pass']);
	expect(daytona.created).toBe(1);
	for (const box of daytona.boxes) daytona.destroy(box);
	expect(await outcomeAfter('Nor does this')).toEqual(['missed']);

	await close();
	expect([daytona.created, daytona.liveBoxes.map(({sessions}) => sessions.size)]).toEqual([2, [0]]);
});
