import {parseFlags} from '../../core/parse-flags.ts';
import {isError, UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {ablationWarning, notShownIn} from '../../diagnose/not-shown.ts';
import {defaultWriter} from '../../engine/consult.ts';
import {nameResolver} from '../../project/cases/skill-names.ts';
import {findDestination} from '../../project/edit/write-file.ts';
import {plainText, wrap} from '../../report/text/line.ts';
import {say, show} from '../../report/text/print.ts';
import {isAgreed, requireYes, tell, type Flags, type Host} from '../../session/host.ts';
import {openProject, requireCases, requireSkills} from '../../session/open-project.ts';
import {endIfDryRun, withSession} from '../../session/with-session.ts';
import type {Outcome} from '../definition.ts';
import {commands} from '../table.ts';
import {ablate, ablationJson, planAblation} from './ablate.ts';
import {currentArm, inOwnPlugin, type AuthoringContext, type ProjectContext} from './context.ts';
import {draftFile, requireDraft, saveProposals, type Proposal} from './draft.ts';
import {ablationText, proposalLine} from './print.ts';

/** Whether a job takes shots of the selected cases, and whether it can do without any. */
type CaseNeed = 'none' | 'any' | 'some';

/** It calls `endDryRun` before it prints or writes its result. */
type Job<Context, Result> = (context: Context, endDryRun: () => void) => Promise<Result>;

/** Runs a job on a project's descriptions. */
export function withProject<Result>(
	flags: Flags,
	host: Host,
	need: CaseNeed,
	job: Job<ProjectContext, Result>,
	opened = openProject(flags),
): Promise<Result> {
	const writer = parseFlags(commands.draft.options, flags).writerModel ?? defaultWriter;
	const {project, settings} = opened;
	requireSkills(opened, host);
	const hasCases = project.cases.length > 0 || project.caseProblems.some(isError);
	const cases = need === 'some' || (need === 'any' && hasCases) ? requireCases(opened, host) : [];
	return withSession(opened, host, async (session, measurer) => {
		await session.agents.addWriter();
		session.follow(project);
		if (need !== 'none') session.requireUsable(settings.model);
		const choice = {hook: settings.hook, model: settings.model};
		return job({measurer, project, cases, choice, writer}, () => endIfDryRun(session));
	});
}

export function withSkill<Result>(
	flags: Flags,
	host: Host,
	{name, cases}: {readonly name: string; readonly cases: CaseNeed},
	job: Job<AuthoringContext, Result>,
): Promise<Result> {
	const opened = openProject(flags);
	const {skills} = opened.project.snapshot;
	if (skills.length === 0) requireSkills(opened, host);
	const found = nameResolver(skills)(name);
	const skill = skills.find((candidate) => candidate.name === found.name);
	if (!skill || found.fault) throw new UserError(`You named ${found.fault}`, {code: 'NOT_FOUND'});
	return withProject(flags, host, cases, (context, endDryRun) => job({...context, skill}, endDryRun), opened);
}

/** The whole of each job in a sentence, before any of it is sent. Each refuses here what it cannot do. */
export const outlines = {
	draft: ({skill, writer}: AuthoringContext): string =>
		`Draft about 20 cases for ${skill.name}: one request to ${writer}.`,
	ablate(context: AuthoringContext): string {
		const {clauses, cases} = planAblation(context);
		return `Drop each of ${count(clauses.length, 'clause')} in turn, on ${count(cases.length, 'case')}.`;
	},
};

/** Offers to add cases to the skill's file, and returns how many were written. */
export async function offerCases(context: AuthoringContext, host: Host, kept: readonly Proposal[]): Promise<number> {
	const {project, skill, measurer} = context;
	const file = findDestination(project.options.root, draftFile(skill));
	const question = `Add ${count(kept.length, 'model-labelled case')} to ${file.label}?`;
	if (kept.length === 0 || !(await isAgreed(host, measurer.settings.yes, question, [file]))) return 0;
	const written = saveProposals(project, skill, kept);
	tell(host, `Added ${count(written, 'case')} to ${file.label}.`);
	return written;
}

// A script has nobody to ask, and goes on after the warning.
async function warnIfNotShown(context: AuthoringContext, host: Host): Promise<void> {
	const {arm, probe} = context.measurer.results.observe(await currentArm(await inOwnPlugin(context)));
	const found = notShownIn(arm.snapshot, probe?.listing, context.skill.name);
	if (!found) return;
	tell(host, ablationWarning(found), 'warning');
	if (host.confirm && !context.measurer.settings.dryRun && found.status !== 'cut')
		await requireYes(host, context.measurer.settings.yes, 'Ablate it anyway?', 'Nothing was sent.');
}

export function ablateAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	return withSkill(flags, host, {name, cases: 'some'}, async (context) => {
		const {settings} = context.measurer;
		tell(host, outlines.ablate(context), 'status');
		await warnIfNotShown(context, host);
		const ablation = await ablate(context);
		return {
			settings,
			toJson: () => ablationJson(ablation, context.measurer.spentUsd()),
			toText: (width) => ablationText(ablation, settings, width),
			omitsCost: true,
		};
	});
}

async function review(proposals: readonly Proposal[], askText: NonNullable<Host['askText']>): Promise<Proposal[]> {
	const reviewed: Proposal[] = [];
	for (const [index, proposal] of proposals.entries()) {
		say(`${index + 1}/${proposals.length} ${plainText(proposalLine(proposal).slice(1))}`);
		const answer = await askText('Keep, edit or drop? [K/e/d]');
		const prompt = answer?.startsWith('e') ? await askText('Prompt:', proposal.prompt) : proposal.prompt;
		if (answer === undefined || prompt === undefined) throw new UserError('Nothing was written.');
		reviewed.push({...proposal, prompt, keep: !/^[dn]/i.test(answer)});
	}
	return reviewed;
}

export function draftAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	return withSkill(flags, host, {name, cases: 'none'}, async (context, endDryRun) => {
		const {measurer, skill} = context;
		const {settings} = measurer;
		tell(host, outlines.draft(context), 'status');
		const onStoredReply = (): void =>
			tell(host, 'These cases are stored from an earlier run. --fresh pays for new ones.');
		const drafted = await requireDraft({...context, onStoredReply});
		endDryRun();
		const proposals = !settings.yes && host.askText ? await review(drafted, host.askText) : drafted;
		const kept = proposals.filter(({keep}) => keep);
		if (!settings.json)
			show(settings, (width) => kept.flatMap((proposal) => wrap(proposalLine(proposal, kept), width, ' '.repeat(4))));
		const written = await offerCases(context, host, kept);
		if (kept.length === 0) tell(host, 'There is no new case to add. --fresh asks for others.');
		return {
			settings,
			toJson: () => ({costUsd: measurer.spentUsd(), file: draftFile(skill), written, cases: kept}),
			omitsCost: true,
		};
	});
}
