import * as z from 'zod';
import {UserError} from '../../core/problem.ts';
import {isFailing} from '../../stats/rates.ts';
import {findDestination} from '../../project/edit/destination.ts';
import {saveCase, triedFile} from '../../project/edit/save-case.ts';
import {typedCase} from '../../project/cases/typed-case.ts';
import {armHeading} from '../../report/terminal/heading.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import {sections, wrap} from '../../report/text/line.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {closingLine, triedLines} from '../../report/terminal/run.ts';
import {mayWrite} from '../questions.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../options.ts';
import {chosenVariant, measure, withRig} from '../measure.ts';
import {openProject, requireSkills} from '../open-project.ts';

const ownFlags = z.object({expect: z.array(z.string()).default([]), save: z.boolean().default(false)});

export async function tryPrompt(flags: Flags, prompt = ''): Promise<ExitCode> {
	const {expect, save} = ownFlags.parse(flags);
	const judged = expect.length > 0;
	if (save && !judged) throw new UserError('--save needs --expect <skill>, or --expect none.');
	const opened = openProject(flags);
	const {project, settings} = opened;
	requireSkills(opened);
	const item = typedCase(prompt, expect, project.snapshot.skills);

	return withRig(opened, async (rig) => {
		rig.requireAccount(settings.model);
		const arm = rig.arm({lane: 'live', ...chosenVariant(rig, project, flags), view: 'added'});
		if (save && (await mayWrite(settings.yes, [findDestination(rig.root, triedFile)])))
			say(`Saved as a case in ${saveCase(project, prompt, item.expect)}.`);
		const measurement = await measure(rig, [arm], [item]);
		const result = arm.result(item);
		const width = widthFor(process.stdout);
		if (settings.json) printJson(measurementJson(measurement, judged));
		else
			print(
				process.stdout,
				sections(wrap(armHeading(arm, rig), width), triedLines(result, judged, width), [
					closingLine(measurement, 'Took'),
				]),
			);
		if (!measurement.complete) return exitCodes.incomplete;
		return judged && isFailing(result, settings.threshold) ? exitCodes.failed : exitCodes.passed;
	});
}
