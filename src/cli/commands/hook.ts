import {applyChange} from '../../app/apply-change.ts';
import {explainPrompt, initRules, offerRules, readInitRules} from '../../app/hook-rules.ts';
import {listHooks, readInstall, readRemoval, type ChangeRequest} from '../../app/hooks.ts';
import type {Flags} from '../../app/host.ts';
import type {ReportOf} from '../../app/json/command-schemas.ts';
import type {HookReport} from '../../app/json/hook-schemas.ts';
import {explainJson} from '../../app/json/rules.ts';
import {schemaVersion} from '../../app/json/schemas.ts';
import {openProject} from '../../app/open-project.ts';
import {hookChangeText, hookListText, rulesDraftText} from '../../report/terminal/install.ts';
import {explainLines} from '../../report/terminal/rules.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {withTerminal} from '../terminal-host.ts';

export async function listCommand(flags: Flags): Promise<ExitCode> {
	const opened = openProject(flags);
	const hooks = listHooks(opened);
	if (opened.settings.json) printJson({schemaVersion, hooks} satisfies HookReport<'list'>);
	else print(process.stdout, hookListText(hooks, widthFor(process.stdout)));
	return exitCodes.passed;
}

function changeHook(request: ChangeRequest, words: {done: string; unchanged: string}): Promise<ExitCode> {
	const {change, draft, settings, target} = request;
	const out = settings.json ? process.stderr : process.stdout;
	print(out, hookChangeText(change, target.root, widthFor(out)));
	return withTerminal(async (host) => {
		const changed = await applyChange(request, host);
		say(changed ? words.done : words.unchanged);
		// --yes agrees to the install only: a script may be about to write rules of its own.
		if (draft && host.confirm && !settings.yes) {
			print(out, rulesDraftText(draft));
			await offerRules(draft, host);
		}
		if (settings.json) printJson({schemaVersion, changed, settings: change.settings} satisfies ReportOf<'hookChange'>);
		return exitCodes.passed;
	});
}

export async function installCommand(flags: Flags, name = ''): Promise<ExitCode> {
	const request = readInstall(flags, name);
	const {plugin} = request.target;
	return changeHook(request, {
		done:
			plugin === undefined
				? `Installed ${name}. It takes effect in new sessions.`
				: `Installed ${name} in ${plugin}. Its users get it with the plugin's next version.`,
		unchanged: `Nothing to change: ${name} is in place.`,
	});
}

export async function removeCommand(flags: Flags, name = ''): Promise<ExitCode> {
	return changeHook(readRemoval(flags, name), {
		done: `Removed ${name}.`,
		unchanged: `Nothing to change: the hook "${name}" is not installed here.`,
	});
}

export async function initRulesCommand(flags: Flags): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const request = await readInitRules(flags, host);
		const {draft, settings} = request;
		print(settings.json ? process.stderr : process.stdout, rulesDraftText(draft));
		await initRules(request, host);
		if (settings.json)
			printJson({schemaVersion, file: draft.destination.path, rules: draft.rules} satisfies HookReport<'initRules'>);
		return exitCodes.passed;
	});
}

export function explainCommand(flags: Flags, prompt = ''): Promise<ExitCode> {
	return withTerminal(async (host) => {
		const {rules, evaluation, json} = explainPrompt(flags, prompt, host);
		if (json) printJson(explainJson(evaluation, rules));
		else print(process.stdout, explainLines(evaluation, widthFor(process.stdout)));
		return exitCodes.passed;
	});
}
