import {draftCases, draftFile, saveProposals, type Proposal} from '../../authoring/draft.ts';
import {outlines} from '../../authoring/outline.ts';
import {UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {findDestination} from '../../project/edit/destination.ts';
import {proposalLine} from '../../report/terminal/authoring.ts';
import {schemaVersion} from '../../app/json/schemas.ts';
import {wrap} from '../../report/text/line.ts';
import {plainText, say} from '../../report/text/print.ts';
import {isAgreed, type Flags, tell, type Host} from '../../app/host.ts';
import {withSkill} from './with-skill.ts';
import type {Outcome} from '../definition.ts';
import {show} from '../show.ts';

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
