import * as z from 'zod';
import {outlines} from '../../authoring/outline.ts';
import {suggest} from '../../authoring/suggest.ts';
import {UserError} from '../../core/problem.ts';
import {findDestination} from '../../project/edit/destination.ts';
import {suggestionJson} from '../../app/json/authoring.ts';
import {suggestionText} from '../../report/terminal/authoring.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {isAgreed, type Flags} from '../../app/host.ts';
import {withSkill} from '../../app/with-skill.ts';
import {withTerminal} from '../terminal-host.ts';

const roundsSchema = z.number().int().min(1).max(5).default(1);

export function suggestCommand(flags: Flags, name = ''): Promise<ExitCode> {
	const rounds = roundsSchema.safeParse(flags.rounds).data;
	if (rounds === undefined) throw new UserError('--rounds must be a whole number from 1 to 5.');
	return withTerminal(
		(host) =>
			withSkill(flags, host, {name, needsCases: true}, async (context, endDryRun) => {
				const {json, yes} = context.measurer.settings;
				say(outlines.suggest(context, rounds), 'dim');
				const suggestion = await suggest(context, rounds);
				endDryRun();
				const out = json ? process.stderr : process.stdout;
				print(out, suggestionText(suggestion, widthFor(out)));
				const scratch = suggestion.recommended;
				const file = findDestination(context.project.options.root, context.skill.file);
				const applied = scratch !== undefined && (await isAgreed(host, yes, `Write it to ${file.label}?`, [file]));
				if (applied) {
					scratch.apply();
					say(`Wrote the description to ${file.label}.`);
				}
				if (json) printJson(suggestionJson(suggestion, applied, context.measurer.spentUsd()));
				return exitCodes.passed;
			}),
		{resultHasCost: flags.json === true},
	);
}
