import {applyChange} from '../../app/apply-change.ts';
import type {Flags} from '../../app/host.ts';
import {readSkillsInstall} from '../../app/install-skills.ts';
import {skillsInstallJson} from '../../app/json/skills-install.ts';
import {skillCopiesText} from '../../report/terminal/install.ts';
import {print, printJson, say} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export function installSkillsCommand(flags: Flags): Promise<ExitCode> {
	const request = readSkillsInstall(flags);
	const {change, settings} = request;
	print(settings.json ? process.stderr : process.stdout, skillCopiesText(change.copies));
	return withTerminal(async (host) => {
		const changed = await applyChange(request, host);
		say(changed ? 'Installed. In a new Claude Code session, type /skill-tune or /skill-eval.' : 'Nothing was changed.');
		if (settings.json) printJson(skillsInstallJson(change, changed));
		return exitCodes.passed;
	});
}
