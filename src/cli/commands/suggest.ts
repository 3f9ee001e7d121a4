import * as z from 'zod';
import {outlines} from '../../authoring/outline.ts';
import {suggest} from '../../authoring/suggest.ts';
import {UserError} from '../../core/problem.ts';
import {findDestination} from '../../project/edit/destination.ts';
import {suggestionJson, suggestionText} from '../../report/terminal/authoring.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {isAgreed} from '../questions.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../options.ts';
import {withWork} from '../with-work.ts';

const roundsSchema = z.number().int().min(1).max(5).default(1);

export function suggestCommand(flags: Flags, name = ''): Promise<ExitCode> {
	const rounds = roundsSchema.safeParse(flags.rounds).data;
	if (rounds === undefined) throw new UserError('--rounds must be a whole number from 1 to 5.');
	return withWork(flags, name, true, async (work) => {
		const {rig} = work;
		say(outlines.suggest(work, rounds), 'dim');
		const suggestion = await suggest(work, rounds);
		const out = rig.settings.json ? process.stderr : process.stdout;
		print(out, suggestionText(suggestion, widthFor(out)));
		const scratch = suggestion.recommended;
		const file = findDestination(rig.root, work.skill.file);
		const applied = scratch !== undefined && (await isAgreed(rig, `Write it to ${file.label}?`, [file]));
		if (applied) {
			scratch.apply();
			say(`Wrote the description to ${file.label}.`);
		}
		if (rig.settings.json) printJson(suggestionJson(suggestion, applied));
		return exitCodes.passed;
	});
}
