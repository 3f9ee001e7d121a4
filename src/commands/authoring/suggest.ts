import {outlines} from '../../authoring/outline.ts';
import {suggest} from '../../authoring/suggest.ts';
import {findDestination} from '../../project/edit/destination.ts';
import {suggestionJson} from './json.ts';
import {suggestionText} from '../../report/terminal/authoring.ts';
import {isAgreed, type Flags, tell, type Host} from '../../app/host.ts';
import {withSkill} from './with-skill.ts';
import type {Outcome} from '../definition.ts';
import {show} from '../show.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {suggestOptions} from './command.ts';

export function suggestAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	const {rounds} = parseFlags(suggestOptions, flags);
	return withSkill(flags, host, {name, needsCases: true}, async (context, endDryRun) => {
		const {settings} = context.measurer;
		tell(host, outlines.suggest(context, rounds), 'status');
		const suggestion = await suggest(context, rounds);
		endDryRun();
		show(settings, (width) => suggestionText(suggestion, width));
		const scratch = suggestion.recommended;
		const file = findDestination(context.project.options.root, context.skill.file);
		const applied = scratch !== undefined && (await isAgreed(host, settings.yes, `Write it to ${file.label}?`, [file]));
		if (applied) {
			scratch.apply();
			tell(host, `Wrote the description to ${file.label}.`);
		}
		return {settings, toJson: () => suggestionJson(suggestion, applied, context.measurer.spentUsd()), omitsCost: true};
	});
}
