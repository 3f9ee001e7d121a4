import {resolve} from 'node:path';
import type {Listing} from '../../core/listing.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {describeProblem, refuse, UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {noRulesIn, type RuleScore} from '../../diagnose/rule-scores.ts';
import {planRules, type RulesDraft} from '../../project/edit/init-rules.ts';
import {rulesOf} from '../../project/hooks/rules-file.ts';
import {noSkillsMessage} from '../../project/project.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {show} from '../../report/text/print.ts';
import {table} from '../../report/text/table.ts';
import {promptLine} from '../../report/text/words.ts';
import {tidyPath} from '../../rules/paths.ts';
import type {Evaluation, Scored} from '../../rules/score.ts';
import {isAgreed, requireYes, tell, type Flags, type Host} from '../../session/host.ts';
import {withSession} from '../../session/with-session.ts';
import {withoutUntrusted} from '../check/restricted.ts';
import type {Outcome} from '../definition.ts';
import {commands} from '../table.ts';
import {openTarget, targetNotes, type HookRequest} from './hooks.ts';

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

/** The whole file, since the user is asked about all of it. */
export function rulesDraftText({destination, text}: RulesDraft): Line[] {
	const rows = text.trimEnd().split('\n');
	return [[styled('good', 'add '), destination.label], ...rows.map((row) => [row])];
}

function write(draft: RulesDraft, host: Host): void {
	draft.apply();
	tell(host, `Wrote ${draft.destination.label}. Try it with: skillwatch hook explain "<prompt>"`);
}

export async function initRulesAction(flags: Flags, host: Host): Promise<Outcome> {
	const request = openTarget(flags);
	const {project, settings} = request;
	const draft = planRules(project.snapshot, request.target, await probeListing(request, host));
	const noneListed =
		'There is no skill here that the model can call, so there is nothing to draft rules from. "skillwatch check" says why.';
	if (!draft)
		throw new UserError(project.snapshot.skills.length > 0 ? noneListed : noSkillsMessage(project.options), {
			code: 'NO_SKILLS',
		});
	show(settings, () => rulesDraftText(draft));
	for (const note of targetNotes(request)) tell(host, note, 'warning');
	await requireYes(host, settings.yes, `Write ${draft.destination.label}?`, 'Nothing was written.');
	write(draft, host);
	return {settings, toJson: () => ({file: draft.destination.path, rules: draft.rules})};
}

/** Asks about a draft that the command did not name. A no is no failure. */
export async function offerRules(draft: RulesDraft, host: Host): Promise<void> {
	const {destination} = draft;
	if (await isAgreed(host, false, `Write this draft to ${destination.label}?`, [destination])) write(draft, host);
}

function scoredLines({skill, score, priority, parts, dropped}: Scored, width: number): Line[] {
	const mark = dropped ? styled('dim', '· ') : styled('good', '✓ ');
	const title = [mark, styled('accent', skill), `  ${score}`, styled('dim', `  priority ${priority}`)];
	return [
		...wrap([...title, styled('warn', dropped ? `  ${dropped}` : '')], width, '  '),
		...parts.flatMap(({points, reason}) => wrap([`    +${points} `, reason], width, '       ')),
	];
}

/** Each score with its parts, and why a rule that scored is not suggested. */
export function explainLines({matches, dropped, related, paths, skipped}: Evaluation, width: number): Line[] {
	return sections(
		matches.length > 0
			? matches.flatMap((match) => scoredLines(match, width))
			: [['No rule matches, so the hook says nothing.']],
		dropped.flatMap((match) => scoredLines(match, width)),
		[
			...(related.length > 0 ? wrap([styled('dim', 'Related: '), related.join(', ')], width) : []),
			...(paths.length > 0 ? wrap([styled('dim', 'Paths: '), paths.join(', ')], width) : []),
			...skipped.flatMap((note) => wrap([styled('warn', note)], width)),
		],
	);
}

/** What the rules suggest for each case, the wrong ones first. */
export function ruleScoresText(
	scores: readonly RuleScore[],
	before: ReadonlyMap<string, boolean>,
	width: number,
): Line[] {
	const rows = scores
		.toSorted((a, b) => Number(a.right) - Number(b.right))
		.map(({item, evaluation, right}): Line[] => {
			const tone = right ? 'good' : 'bad';
			const moved = before.get(item.id) === !right ? [styled(tone, right ? 'won' : 'lost')] : [];
			const suggested = evaluation.matches.slice(0, 2).map(({skill, score}) => `${skill} ${score}`);
			return [
				[styled(tone, right ? '✓ ' : '✗ '), ...promptLine(item)],
				moved,
				[suggested.join(', ') || styled('dim', 'nothing')],
			];
		});
	const heading = `The rules alone are right on ${scores.filter(({right}) => right).length} of ${count(scores.length, 'case')}. Shots show whether the model follows them.`;
	return sections(
		wrap([heading], width),
		table([{title: 'Case'}, {title: ''}, {title: 'Suggested, with scores'}], rows, width),
	);
}

function withReasons(scored: Scored): object {
	return {...scored, reasons: scored.parts.map(({reason}) => reason)};
}

export async function explainAction(flags: Flags, host: Host, prompt = ''): Promise<Outcome> {
	const {project, settings, target} = openTarget(flags);
	const {root, plugin} = target;
	const rules = rulesOf(project.snapshot, root, plugin);
	const problems = project.problems.filter(({file}) => file.endsWith('skill-rules.json'));
	if (!rules) throw problems.length > 0 ? refuse(problems) : new UserError(noRulesIn(plugin));
	for (const problem of problems) tell(host, describeProblem(problem), 'warning');
	const edited = parseFlags(commands.hookExplain.options, flags).file.map((path) =>
		tidyPath(resolve(root, path), root),
	);
	const evaluation = rules.score(prompt, edited);
	const {matches, dropped, related, paths, skipped} = evaluation;
	const scores = {matches: matches.map(withReasons), dropped: dropped.map(withReasons)};
	return {
		settings,
		toJson: () => ({...scores, related, paths, skipped, file: rules.file, threshold: rules.set.threshold}),
		toText: (width) => explainLines(evaluation, width),
	};
}
