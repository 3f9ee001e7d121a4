import {isFailing} from '../../stats/rates.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import {print, printJson, widthFor} from '../../report/text/print.ts';
import {runText} from '../../report/terminal/run.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../options.ts';
import {chosenVariant, measure, withRig} from '../measure.ts';
import {openProject, requireCases, requireSkills} from '../open-project.ts';
import {prepareReports} from '../report-files.ts';

export async function run(flags: Flags): Promise<ExitCode> {
	const opened = openProject(flags);
	const {project, settings} = opened;
	requireSkills(opened);
	const cases = requireCases(opened);
	const writeReports = prepareReports(flags, opened);
	return withRig(opened, async (rig) => {
		rig.requireAccount(settings.model);
		const measurement = await measure(rig, [rig.arm({lane: 'live', ...chosenVariant(rig, project, flags)})], cases);
		if (settings.json) printJson(measurementJson(measurement));
		else print(process.stdout, runText(measurement, widthFor(process.stdout)));
		writeReports(measurement);
		if (!measurement.complete) return exitCodes.incomplete;
		const failed = measurement.arms.some(({results}) =>
			results.some((result) => isFailing(result, settings.threshold)),
		);
		return failed ? exitCodes.failed : exitCodes.passed;
	});
}
