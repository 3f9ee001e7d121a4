import * as z from 'zod';
import {commaList} from '../../core/lists.ts';
import {UserError} from '../../core/problem.ts';
import {compareBySkill} from '../../stats/compare.ts';
import {goalFor} from '../../engine/plan.ts';
import {diffsAgainstFirst} from '../../report/terminal/grid.ts';
import {compareText} from '../../report/terminal/compare.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {findVariant} from '../../app/find-variant.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../options.ts';
import {chosenVariant, measure, withRig} from '../measure.ts';
import {openProject, requireCases, requireSkills} from '../open-project.ts';
import {prepareReports} from '../report-files.ts';

const list = z
	.array(z.string())
	.default([])
	.transform((values) => commaList(...values));
const ownFlags = z.object({hooks: list, models: list, against: z.string().optional()});

export async function compare(flags: Flags): Promise<ExitCode> {
	const {against, ...named} = ownFlags.parse(flags);
	const opened = openProject(flags, named.hooks);
	const {project, settings} = opened;
	const hooks = named.hooks.length > 0 ? named.hooks : [settings.hook];
	const models = named.models.length > 0 ? named.models : [settings.model];
	if (against === undefined && hooks.length * models.length < 2) {
		throw new UserError(
			'A comparison needs two arms. Give --against <variant, git ref or folder>, --hooks a,b or --models a,b.',
		);
	}
	requireSkills(opened);
	const cases = requireCases(opened);
	const writeReports = prepareReports(flags, opened);

	return withRig(opened, async (rig) => {
		for (const model of models) rig.requireAccount(model);
		const current = chosenVariant(rig, project, flags);
		const variants = against === undefined ? [current] : [findVariant(against, rig.store, project.options), current];
		const choices = variants.flatMap((variant) =>
			models.flatMap((model) => hooks.map((hook) => ({...variant, model, hook}))),
		);
		const arms = choices.map((choice, index) => rig.arm({lane: `arm ${index}`, ...choice}));
		const measurement = await measure(rig, arms, cases, (arm, item) => goalFor(arm, item, settings.shots));

		if (settings.json) printJson(measurementJson(measurement));
		else print(process.stdout, compareText(measurement, widthFor(process.stdout)));
		writeReports(measurement);
		if (!measurement.complete) return exitCodes.incomplete;
		const worse = diffsAgainstFirst(measurement)
			.flatMap(compareBySkill)
			.some(({verdict}) => verdict === 'worse');
		return worse ? exitCodes.failed : exitCodes.passed;
	});
}
