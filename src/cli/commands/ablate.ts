import {ablate} from '../../authoring/ablate.ts';
import {outlines} from '../../authoring/outline.ts';
import {ablationJson} from '../../app/json/authoring.ts';
import {ablationText} from '../../report/terminal/authoring.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../../app/host.ts';
import {withSkill} from '../../app/with-skill.ts';
import {withTerminal} from '../terminal-host.ts';

export function ablateCommand(flags: Flags, name = ''): Promise<ExitCode> {
	return withTerminal((host) =>
		withSkill(flags, host, {name, needsCases: true}, async (context) => {
			say(outlines.ablate(context), 'dim');
			const ablation = await ablate(context);
			if (context.measurer.settings.json) printJson(ablationJson(ablation));
			else print(process.stdout, ablationText(ablation, widthFor(process.stdout)));
			return exitCodes.passed;
		}),
	);
}
