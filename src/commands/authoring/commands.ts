import {parseFlags} from '../../core/parse-flags.ts';
import {UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {ablationWarning, notShownIn} from '../../diagnose/not-shown.ts';
import {defaultWriter} from '../../engine/consult.ts';
import {nameResolver} from '../../project/cases/skill-names.ts';
import {findDestination} from '../../project/edit/write-file.ts';
import {wrap} from '../../report/text/line.ts';
import {plainText, say} from '../../report/text/print.ts';
import {isAgreed, requireYes, tell, type Flags, type Host} from '../../session/host.ts';
import {schemaVersion} from '../../session/json/schemas.ts';
import {openProject, requireCases, requireSkills} from '../../session/open-project.ts';
import {endIfDryRun, withSession} from '../../session/with-session.ts';
import type {Outcome} from '../definition.ts';
import {show} from '../show.ts';
import {ablate, observeWhole} from './ablate.ts';
import {suggestOptions, writerOptions} from './command.ts';
import type {AuthoringContext} from './context.ts';
import {draftCases, draftFile, saveProposals, type Proposal} from './draft.ts';
import {ablationJson, suggestionJson} from './json.ts';
import {outlines} from './outline.ts';
import {ablationText, proposalLine, suggestionText} from './print.ts';
import {suggest} from './suggest.ts';

/** Runs a job on one skill's cases or description. It calls `endDryRun` before it prints or writes its result. */
export function withSkill<Result>(
	flags: Flags,
	host: Host,
	{name, needsCases}: {name: string; needsCases: boolean},
	job: (context: AuthoringContext, endDryRun: () => void) => Promise<Result>,
): Promise<Result> {
	const writer = parseFlags(writerOptions, flags).writerModel ?? defaultWriter;
	const opened = openProject(flags);
	const {project, settings} = opened;
	requireSkills(opened, host);
	const found = nameResolver(project.snapshot.skills)(name);
	const skill = project.snapshot.skills.find((candidate) => candidate.name === found.name);
	if (!skill || found.fault) throw new UserError(`You named ${found.fault}`, {code: 'NOT_FOUND'});
	const cases = needsCases ? requireCases(opened, host) : [];
	return withSession(opened, host, async (session, measurer) => {
		await session.agents.addWriter();
		session.follow(project);
		if (needsCases) session.requireUsable(settings.model);
		const choice = {hook: settings.hook, model: settings.model};
		return job({measurer, project, skill, cases, choice, writer}, () => endIfDryRun(session));
	});
}

// A script has nobody to ask, and goes on after the warning.
async function warnIfNotShown(context: AuthoringContext, host: Host): Promise<void> {
	const {arm, probe} = await observeWhole(context);
	const found = notShownIn(arm.snapshot, probe?.listing, context.skill.name);
	if (!found) return;
	tell(host, ablationWarning(found), 'warning');
	if (host.confirm && !context.measurer.settings.dryRun && found.status !== 'cut')
		await requireYes(host, context.measurer.settings.yes, 'Ablate it anyway?', 'Nothing was sent.');
}

export function ablateAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	return withSkill(flags, host, {name, needsCases: true}, async (context) => {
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
	return withSkill(flags, host, {name, needsCases: false}, async (context, endDryRun) => {
		const {measurer, project, skill} = context;
		const {settings} = measurer;
		tell(host, outlines.draft(context), 'status');
		const onStoredReply = (): void =>
			tell(host, 'These cases are stored from an earlier run. --fresh pays for new ones.');
		const drafted = await draftCases({...context, onStoredReply});
		endDryRun();
		const proposals = !settings.yes && host.askText ? await review(drafted, host.askText) : drafted;
		const kept = proposals.filter(({keep}) => keep);
		if (!settings.json)
			show(settings, (width) => kept.flatMap((proposal) => wrap(proposalLine(proposal, kept), width, ' '.repeat(4))));
		const file = findDestination(project.options.root, draftFile(skill));
		const question = `Add ${count(kept.length, 'case')} to ${file.label}?`;
		const agreed = kept.length > 0 && (await isAgreed(host, settings.yes, question, [file]));
		const written = agreed ? saveProposals(project, skill, proposals) : 0;
		if (agreed) tell(host, `Added ${count(written, 'case')} to ${file.label}.`);
		if (kept.length === 0) tell(host, 'There is no new case to add. --fresh asks for others.');
		return {
			settings,
			toJson: () => ({schemaVersion, costUsd: measurer.spentUsd(), file: draftFile(skill), written, cases: kept}),
			omitsCost: true,
		};
	});
}

export function suggestAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	const {rounds} = parseFlags(suggestOptions, flags);
	return withSkill(flags, host, {name, needsCases: true}, async (context, endDryRun) => {
		const {settings} = context.measurer;
		tell(host, outlines.suggest(context, rounds), 'status');
		const suggestion = await suggest(context, rounds);
		endDryRun();
		show(settings, (width) => suggestionText(suggestion, width));
		const scratch = suggestion.recommended;
		const file = findDestination(context.project.options.root, context.skill.file);
		const applied = scratch !== undefined && (await isAgreed(host, settings.yes, `Write it to ${file.label}?`, [file]));
		if (applied) {
			scratch.apply();
			tell(host, `Wrote the description to ${file.label}.`);
		}
		return {settings, toJson: () => suggestionJson(suggestion, applied, context.measurer.spentUsd()), omitsCost: true};
	});
}
