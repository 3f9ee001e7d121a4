import {expect, test} from 'vitest';
import {makeScratch, skill, type Files} from '../support/scratch.ts';
import {showWorkbench} from '../support/screen.ts';
import {startModel} from '../support/scripted-model.ts';
import {startWatch} from '../support/watch.ts';

const ads = (words: number): Files => ({'.claude/skills/ads/SKILL.md': skill(`Advertise ${'word '.repeat(words)}`)});

test('a save that pushes another description out names the cause, and finds the case that this loses', async () => {
	const scratch = makeScratch({
		...ads(1),
		'.claude/skills/tea/SKILL.md': skill(`Brew ${'leaf '.repeat(160)}`),
		'cases/all.yaml': [
			{prompt: 'Advertise', expect: 'ads'},
			{prompt: 'Brew', expect: 'tea'},
		],
	});
	const model = await startModel(({prompt, listing}) => ({
		calls: new RegExp(`- (\\w+): ${prompt}`).exec(listing)?.slice(1),
	}));
	const {loop, change, row} = await startWatch(scratch, model, {
		model: 'claude-haiku-4-5',
		retest: true,
		concurrency: 2,
	});
	const screen = await showWorkbench(loop, 120, 30);
	await screen.shows(/listing \d+% full/);

	await change(ads(200));

	await screen.shows(
		/Won 0, lost 1 \(confirmed\).*Lengthening ads pushed the description of tea out.*lost Brew.*name only/s,
		'right',
	);
	expect(screen.side('left')).toMatch(/⚠ tea .*⚠ 1 name only/s);
	expect(row('Brew').result.rate).toBe(0);
});
