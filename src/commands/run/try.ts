import type {Expectation} from '../../core/case.ts';
import {UserError} from '../../core/problem.ts';
import {typedCase} from '../../project/cases/typed-case.ts';
import {findDestination} from '../../project/edit/destination.ts';
import {saveCase, triedFile} from '../../project/edit/save-case.ts';
import {chosenVariant} from '../../app/find-variant.ts';
import {mayWrite, tell, type Flags, type Host} from '../../app/host.ts';
import {measureCases, type Measurement} from '../../app/measurement.ts';
import {openWithAfter, requireSkills} from '../../app/open-project.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {type RunRequest, hasFailingCase} from './run.ts';
import {withSession} from '../../app/with-session.ts';
import type {Outcome} from '../definition.ts';
import {buffer} from 'node:stream/consumers';
import {decodeText} from '../../core/decode.ts';
import {measurementJson} from '../../app/json/measurement.ts';
import type {RunReport} from '../../app/json/schemas.ts';
import {tryText} from '../../report/terminal/run.ts';
import {exitCodeOf} from '../exit-codes.ts';
import {tryOptions} from './command.ts';

/** Without an expectation, a prompt has nothing to pass or fail. */
export type TryRequest = RunRequest & {
	readonly hasExpectation: boolean;
	/** Set by `--save`: the label to write. */
	readonly save?: Pick<Expectation, 'expect' | 'forbid'>;
};

export function readTry(flags: Flags, host: Host): TryRequest {
	const {prompt, expect, forbid, save} = parseFlags(tryOptions, flags);
	const hasExpectation = expect.length + forbid.length > 0;
	if (save && !hasExpectation) throw new UserError('--save needs --expect <skill>, --expect none or --forbid <skill>.');
	if (save && flags.after !== undefined)
		throw new UserError('--save keeps no history. Leave out --after, or write the case with "history: <file>".');
	const opened = openWithAfter(flags, host);
	requireSkills(opened, host);
	const item = typedCase(prompt, expect, opened.project.snapshot.skills, forbid);
	// "none" forbids every skill, also those that are added later.
	const saved = {expect: item.expect, forbid: expect.includes('none') ? [] : item.forbid};
	return {...opened, cases: [item], hasExpectation, save: save ? saved : undefined};
}

/** Takes new shots of one prompt. */
export function tryPrompt(request: TryRequest, host: Host): Promise<Measurement> {
	const {project, settings, cases, save} = request;
	return withSession(request, host, async (session, measurer) => {
		session.requireUsable(settings.model);
		const arm = session.arm({poolKey: 'try', after: request.after, ...chosenVariant(session, request), view: 'added'});
		if (save && !settings.dryRun && (await mayWrite(host, settings.yes, [findDestination(session.root, triedFile)])))
			for (const {prompt} of cases)
				tell(host, `Saved as a case in ${saveCase(project, prompt, save.expect, save.forbid)}.`);
		return measureCases({session, measurer, host}, [arm], cases);
	});
}

async function readPrompt(host: Host): Promise<string> {
	if (process.stdin.isTTY) tell(host, 'Type the prompt, and then press Ctrl-D on an empty line.', 'status');
	return decodeText(await buffer(process.stdin))
		.replaceAll(/\r\n?/g, '\n')
		.trim();
}

export async function tryAction(flags: Flags, host: Host, operand?: string): Promise<Outcome<RunReport>> {
	const prompt = operand === '-' ? await readPrompt(host) : (operand ?? flags.prompt);
	const request = readTry({...flags, prompt}, host);
	const {settings, hasExpectation} = request;
	const measurement = await tryPrompt(request, host);
	return {
		settings,
		toJson: () => measurementJson(measurement, hasExpectation),
		toText: (width) => tryText(measurement, hasExpectation, width),
		exitCode: exitCodeOf(measurement, hasExpectation && hasFailingCase(measurement)),
	};
}
