import {resolve} from 'node:path';
import * as z from 'zod';
import type {Listing} from '../core/listing.ts';
import {describeProblem, refuse, UserError} from '../core/problem.ts';
import {noRulesIn} from '../diagnose/rule-scores.ts';
import {planRules, type RulesDraft} from '../project/edit/init-rules.ts';
import {rulesOf, type Rules} from '../project/hooks/rules-file.ts';
import {noSkillsMessage} from '../project/project.ts';
import {tidyPath} from '../rules/paths.ts';
import type {Evaluation} from '../rules/score.ts';
import {openTarget, targetNotes, type HookRequest} from './hooks.ts';
import {isAgreed, requireYes, tell, type Flags, type Host} from './host.ts';
import {withoutUntrusted} from './restricted.ts';
import {withSession} from './with-session.ts';

export type InitRulesRequest = HookRequest & {readonly draft: RulesDraft};

const ownFlags = z.object({file: z.array(z.string()).default([])});

// Rules can be drafted without Claude Code, and the files then predict what it lists.
async function probeListing({project, settings}: HookRequest, host: Host): Promise<Listing | undefined> {
	if (project.snapshot.skills.every(({hidden}) => !hidden)) return undefined;
	const quiet = {...host, onEvent: () => {}};
	return withoutUntrusted({project, settings}, quiet, (safe) =>
		withSession(safe, quiet, async (session) => {
			const arm = session.buildArm({poolKey: 'check', snapshot: safe.project.snapshot, variant: ''});
			await session.probes.run(arm, {store: false});
			return session.results.observe(arm).probe?.listing;
		}),
	).catch(() => undefined);
}

export async function readInitRules(flags: Flags, host: Host): Promise<InitRulesRequest> {
	const request = openTarget(flags);
	const {snapshot, options} = request.project;
	const draft = planRules(snapshot, request.target, await probeListing(request, host));
	if (draft) return {...request, draft};
	const message =
		snapshot.skills.length === 0
			? noSkillsMessage(options)
			: 'There is no skill here that the model can call, so there is nothing to draft rules from. "skillwatch check" says why.';
	throw new UserError(message, {code: 'NO_SKILLS'});
}

function write(draft: RulesDraft, host: Host): void {
	draft.apply();
	tell(host, `Wrote ${draft.destination.label}. Try it with: skillwatch hook explain "<prompt>"`);
}

/** Writes the draft after a yes. */
export async function initRules(request: InitRulesRequest, host: Host): Promise<void> {
	const {draft, settings} = request;
	for (const note of targetNotes(request)) tell(host, note, 'warning');
	await requireYes(host, settings.yes, `Write ${draft.destination.label}?`, 'Nothing was written.');
	write(draft, host);
}

/** Asks about a draft that the command did not name. A no is no failure. */
export async function offerRules(draft: RulesDraft, host: Host): Promise<void> {
	const {destination} = draft;
	if (await isAgreed(host, false, `Write this draft to ${destination.label}?`, [destination])) write(draft, host);
}

export function explainPrompt(
	flags: Flags,
	prompt: string,
	host: Host,
): {rules: Rules; evaluation: Evaluation; json: boolean} {
	const {
		project,
		settings,
		target: {root, plugin},
	} = openTarget(flags);
	const rules = rulesOf(project.snapshot, root, plugin);
	const problems = project.problems.filter(({file}) => file.endsWith('skill-rules.json'));
	if (!rules) throw problems.length > 0 ? refuse(problems) : new UserError(noRulesIn(plugin));
	for (const problem of problems) tell(host, describeProblem(problem), 'warning');
	const edited = ownFlags.parse(flags).file.map((path) => tidyPath(resolve(root, path), root));
	return {rules, evaluation: rules.score(prompt, edited), json: settings.json};
}
