import {resolve} from 'node:path';
import * as z from 'zod';
import {describeProblem, refuse, UserError} from '../../core/problem.ts';
import {parseJson} from '../../core/text.ts';
import {noRulesMessage} from '../../diagnose/rule-scores.ts';
import {installFolder, planInstall, planRemoval, type HookChange} from '../../project/edit/install-hook.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import {findHook, hookNames} from '../../project/hooks/find-hook.ts';
import {hookChangeText} from '../../report/terminal/install.ts';
import type {ReportOf} from '../../app/json/command-schemas.ts';
import {schemaVersion} from '../../app/json/schemas.ts';
import {toned, wrap} from '../../report/text/line.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {explainJson} from '../../app/json/rules.ts';
import {explainLines} from '../../report/terminal/rules.ts';
import {tidyPath} from '../../rules/paths.ts';
import {terminalQuestions} from '../questions.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {requireYes, type Flags} from '../../app/host.ts';
import {openProject, type Opened} from '../../app/open-project.ts';

const ownFlags = z.object({file: z.array(z.string()).default([]), replace: z.boolean().default(false)});
const describedSchema = z.object({description: z.string()});

export async function listHooks(flags: Flags): Promise<ExitCode> {
	const {project, settings} = openProject(flags);
	const {snapshot} = project;
	const wired = [...snapshot.wirings, ...snapshot.plugins.flatMap(({wirings}) => wirings)].flatMap(
		(wiring) => wiring.hooks,
	);
	const hooks = hookNames(snapshot).map((name) => {
		if (name === 'project') {
			const description =
				wired.map(({handler}) => handler.command ?? `a "${handler.type}" hook`).join('; ') || 'nothing is wired';
			return {name, description: `The project's own wiring: ${description}`, installed: false};
		}
		const {wiring, files} = findHook(snapshot, name);
		const text = files.find(({path}) => path.endsWith('/hooks.json'))?.content.toString() ?? '';
		const isWired = ({handler}: (typeof wired)[number]): boolean =>
			handler.command?.includes(`/${installFolder(name)}/`) ??
			wiring.hooks.some((hook) => JSON.stringify(hook.handler) === JSON.stringify(handler));
		return {
			name,
			description: describedSchema.safeParse(parseJson(text)).data?.description ?? wiring.file,
			installed: wired.some(isWired),
		};
	});
	const indent = Math.max(...hooks.map(({name}) => name.length)) + 2;
	if (settings.json) printJson({schemaVersion, hooks} satisfies ReportOf<'hookList'>);
	else
		print(
			process.stdout,
			hooks.flatMap(({name, description, installed}) =>
				wrap(
					[toned('accent', name.padEnd(indent)), description, toned('good', installed ? ' Installed.' : '')],
					widthFor(process.stdout),
					' '.repeat(indent),
				),
			),
		);
	return exitCodes.passed;
}

async function applyChange(
	{project, settings}: Opened,
	change: HookChange,
	words: {done: string; unchanged: string},
): Promise<ExitCode> {
	const changed = change.destinations.length > 0;
	const out = settings.json ? process.stderr : process.stdout;
	print(out, hookChangeText(change, project.options.root, widthFor(out)));
	if (changed) {
		const outside = change.destinations.filter(({isOutside}) => isOutside).map(({real}) => real);
		const warning = outside.length > 0 ? `This changes ${outside.join(', ')}, outside the project. ` : '';
		await requireYes(terminalQuestions(), settings.yes, `${warning}Make this change?`, 'Nothing was changed.');
		change.apply();
	}
	say(changed ? words.done : words.unchanged);
	if (settings.json)
		printJson({schemaVersion, changed, settings: change.settings.path} satisfies ReportOf<'hookChange'>);
	return exitCodes.passed;
}

export async function installHook(flags: Flags, name = ''): Promise<ExitCode> {
	if (name.startsWith('project+') || name === 'project')
		throw new UserError('"project" is the wiring that is there already. Name a hook from "skillwatch hook list".');
	const opened = openProject(flags, [name]);
	const {snapshot, options} = opened.project;
	if (name === 'rules' && !rulesOf(snapshot, options.root))
		say(
			'There is no readable skill-rules.json yet. Until there is one, this hook reports an error on each prompt.',
			'warn',
		);
	const change = planInstall(snapshot, name, options, ownFlags.parse(flags).replace);
	return applyChange(opened, change, {
		done: `Installed ${name}. It takes effect in new sessions.`,
		unchanged: `Nothing to change: ${name} is in place.`,
	});
}

export async function removeHook(flags: Flags, name = ''): Promise<ExitCode> {
	const opened = openProject(flags, [name]);
	const change = planRemoval(opened.project.snapshot, name, opened.project.options);
	return applyChange(opened, change, {
		done: `Removed ${name}.`,
		unchanged: `Nothing to change: ${name} is not installed here.`,
	});
}

export async function explainRules(flags: Flags, prompt = ''): Promise<ExitCode> {
	const {project, settings} = openProject(flags);
	const {root} = project.options;
	const rules = rulesOf(project.snapshot, root);
	const problems = project.problems.filter(({file}) => file.endsWith('skill-rules.json'));
	if (!rules) throw problems.length > 0 ? refuse(problems) : new UserError(noRulesMessage);
	for (const problem of problems) say(describeProblem(problem), 'warn');

	const evaluation = rules.score(
		prompt,
		ownFlags.parse(flags).file.map((path) => tidyPath(resolve(root, path), root)),
	);
	if (settings.json) printJson(explainJson(evaluation, rules));
	else print(process.stdout, explainLines(evaluation, widthFor(process.stdout)));
	return exitCodes.passed;
}
