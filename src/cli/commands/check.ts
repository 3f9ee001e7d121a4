import {isError, UserError} from '../../core/problem.ts';
import {checkUp} from '../../diagnose/check.ts';
import {freeTestProblems} from '../../agents/claude-code/free-tests.ts';
import {selectCases} from '../../project/cases/select-cases.ts';
import {checkJson, checkText} from '../../report/terminal/check.ts';
import {hookRunLines} from '../../report/terminal/hooks.ts';
import {sections, toned} from '../../report/text/line.ts';
import {print, printJson, say, widthFor} from '../../report/text/print.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import type {Flags} from '../options.ts';
import {withRig} from '../measure.ts';
import {openProject} from '../open-project.ts';

export async function check(flags: Flags): Promise<ExitCode> {
	const opened = openProject(flags);
	const {project, settings} = opened;
	if (flags.hooks === true && settings.sandbox === 'daytona')
		throw new UserError(
			'check --hooks runs the hooks on this machine. Add --sandbox local to allow that, or see their text in Daytona with "skillwatch try --json".',
		);
	if (flags.hooks === true && settings.endpoint !== undefined)
		throw new UserError('Hooks run inside Claude Code, so check --hooks cannot go with --endpoint.');
	return withRig(opened, async (rig) => {
		const [arm] = await Promise.all([
			rig.lookAt({lane: 'check', snapshot: project.snapshot, variant: ''}),
			settings.endpoint === undefined ? rig.claude.pool.prove() : undefined,
		]);
		const found = checkUp(project, arm, await freeTestProblems(rig, arm, project.cases));

		const prompt =
			selectCases(project.cases, project.snapshot.skills, settings).find(({skip}) => !skip)?.prompt ?? 'Hello';
		if (flags.hooks === true)
			say('Running the hooks. One that calls a model by its own means may spend money.', 'warn');
		const trace =
			flags.hooks === true && arm.probe ? (await rig.claude.record(arm.setup, prompt, true)).attempt.trace : undefined;
		const failed =
			trace?.end === 'failed'
				? [{severity: 'error' as const, file: '.', message: trace.reason ?? 'the hooks failed'}]
				: [];
		const checkup = {...found, problems: [...failed, ...found.problems]};

		const width = widthFor(process.stdout);
		const hookLines = trace && [
			[
				toned(
					'strong',
					trace.hooks.length > 0 ? `What the hooks say to "${prompt.slice(0, 60)}"` : 'No prompt-side hook is wired.',
				),
			],
			...trace.hooks.flatMap((run) => hookRunLines(run, width, '  ')),
		];
		if (settings.json) printJson({...checkJson(checkup, rig), hooks: trace?.hooks});
		else print(process.stdout, sections(hookLines ?? [], checkText(checkup, rig, width)));
		if (arm.probeFailure) return exitCodes.usage;
		return checkup.problems.some(isError) ? exitCodes.failed : exitCodes.passed;
	});
}
