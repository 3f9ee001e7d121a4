import * as z from 'zod';
import type {Expectation} from '../core/case.ts';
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
export type TryRequest = RunRequest & {
	readonly hasExpectation: boolean;
	/** Set by `--save`: the label to write. */
	readonly save?: Pick<Expectation, 'expect' | 'forbid'>;
};

const ownFlags = z.object({
	prompt: z.string('must be text'),
	expect: names,
	forbid: names,
	save: z.boolean('must be true or false').default(false),
});

export function readTry(flags: Flags, host: Host): TryRequest {
	const {prompt, expect, forbid, save} = parseFlags(ownFlags, flags);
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
