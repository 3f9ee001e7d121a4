import {ablate, observeWhole} from '../../authoring/ablate.ts';
import type {AuthoringContext} from '../../authoring/context.ts';
import {ablationWarning, notShownIn} from '../../diagnose/not-shown.ts';
import {outlines} from '../../authoring/outline.ts';
import {ablationJson} from '../../app/json/authoring.ts';
import {ablationText} from '../../report/terminal/authoring.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {requireYes, tell, type Flags, type Host} from '../../app/host.ts';
import {withSkill} from '../../app/with-skill.ts';
import {withTerminal} from '../terminal-host.ts';

// A script has nobody to ask, and goes on after the warning.
async function warnIfNotShown(context: AuthoringContext, host: Host): Promise<void> {
	const {arm, probe} = await observeWhole(context);
	const found = notShownIn(arm.snapshot, probe?.listing, context.skill.name);
	if (!found) return;
	tell(host, ablationWarning(found), 'warning');
	if (host.confirm && !context.measurer.settings.dryRun && found.status !== 'cut')
		await requireYes(host, context.measurer.settings.yes, 'Ablate it anyway?', 'Nothing was sent.');
}

export function ablateCommand(flags: Flags, name = ''): Promise<ExitCode> {
	return withTerminal(
		(host) =>
			withSkill(flags, host, {name, needsCases: true}, async (context, endDryRun) => {
				say(outlines.ablate(context), 'dim');
				await warnIfNotShown(context, host);
				const ablation = await ablate(context);
				endDryRun();
				if (context.measurer.settings.json) printJson(ablationJson(ablation, context.measurer.spentUsd()));
				else print(process.stdout, ablationText(ablation, context.measurer.settings, widthFor(process.stdout)));
				return exitCodes.passed;
			}),
		{resultHasCost: flags.json === true},
	);
}
