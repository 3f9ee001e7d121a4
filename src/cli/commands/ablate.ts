import {ablate} from '../../authoring/ablate.ts';
import {outlines} from '../../authoring/outline.ts';
import {ablationJson, ablationText} from '../../report/terminal/authoring.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../options.ts';
import {withWork} from '../with-work.ts';

export function ablateCommand(flags: Flags, name = ''): Promise<ExitCode> {
	return withWork(flags, name, true, async (work) => {
		say(outlines.ablate(work), 'dim');
		const ablation = await ablate(work);
		if (work.rig.settings.json) printJson(ablationJson(ablation));
		else print(process.stdout, ablationText(ablation, widthFor(process.stdout)));
		return exitCodes.passed;
	});
}
