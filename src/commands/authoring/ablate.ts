import {ablate, observeWhole} from '../../authoring/ablate.ts';
import type {AuthoringContext} from '../../authoring/context.ts';
import {ablationWarning, notShownIn} from '../../diagnose/not-shown.ts';
import {outlines} from '../../authoring/outline.ts';
import {ablationJson} from './json.ts';
import {ablationText} from '../../report/terminal/authoring.ts';
import {requireYes, tell, type Flags, type Host} from '../../app/host.ts';
import {withSkill} from './with-skill.ts';
import type {Outcome} from '../definition.ts';

// A script has nobody to ask, and goes on after the warning.
async function warnIfNotShown(context: AuthoringContext, host: Host): Promise<void> {
	const {arm, probe} = await observeWhole(context);
	const found = notShownIn(arm.snapshot, probe?.listing, context.skill.name);
	if (!found) return;
	tell(host, ablationWarning(found), 'warning');
	if (host.confirm && !context.measurer.settings.dryRun && found.status !== 'cut')
		await requireYes(host, context.measurer.settings.yes, 'Ablate it anyway?', 'Nothing was sent.');
}

export function ablateAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	return withSkill(flags, host, {name, needsCases: true}, async (context) => {
		const {settings} = context.measurer;
		tell(host, outlines.ablate(context), 'status');
		await warnIfNotShown(context, host);
		const ablation = await ablate(context);
		return {
			settings,
			toJson: () => ablationJson(ablation, context.measurer.spentUsd()),
			toText: (width) => ablationText(ablation, settings, width),
			omitsCost: true,
		};
	});
}
