import * as z from 'zod';
import {UserError} from '../core/problem.ts';
import {typedCase} from '../project/cases/typed-case.ts';
import {findDestination} from '../project/edit/destination.ts';
import {saveCase, triedFile} from '../project/edit/save-case.ts';
import {chosenVariant} from './find-variant.ts';
import {mayWrite, tell, type Flags, type Host} from './host.ts';
import {measureCases, type Measurement} from './measurement.ts';
import {openWithAfter, requireSkills} from './open-project.ts';
import {names, parseFlags} from '../core/parse-flags.ts';
import type {RunRequest} from './run.ts';
import {withSession} from './with-session.ts';

/** Without an expectation, a prompt has nothing to pass or fail. */
export type TryRequest = RunRequest & {readonly hasExpectation: boolean; readonly save: boolean};

const ownFlags = z.object({
	prompt: z.string('must be text'),
	expect: names,
	save: z.boolean('must be true or false').default(false),
});

export function readTry(flags: Flags, host: Host): TryRequest {
	const {prompt, expect, save} = parseFlags(ownFlags, flags);
	const hasExpectation = expect.length > 0;
	if (save && !hasExpectation) throw new UserError('--save needs --expect <skill>, or --expect none.');
	if (save && flags.after !== undefined)
		throw new UserError('--save keeps no history. Leave out --after, or write the case with "history: <file>".');
	const opened = openWithAfter(flags, host);
	requireSkills(opened, host);
	return {...opened, cases: [typedCase(prompt, expect, opened.project.snapshot.skills)], hasExpectation, save};
}

/** Takes new shots of one prompt. */
export function tryPrompt(request: TryRequest, host: Host): Promise<Measurement> {
	const {project, settings, cases, save} = request;
	return withSession(request, host, async (session, measurer) => {
		session.requireUsable(settings.model);
		const arm = session.arm({poolKey: 'try', after: request.after, ...chosenVariant(session, request), view: 'added'});
		if (save && !settings.dryRun && (await mayWrite(host, settings.yes, [findDestination(session.root, triedFile)])))
			for (const {prompt, expect} of cases) tell(host, `Saved as a case in ${saveCase(project, prompt, expect)}.`);
		return measureCases({session, measurer, host}, [arm], cases);
	});
}
