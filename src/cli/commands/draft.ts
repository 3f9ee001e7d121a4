import {draftCases, draftFile, saveProposals, type Proposal} from '../../authoring/draft.ts';
import {outlines} from '../../authoring/outline.ts';
import {UserError} from '../../core/problem.ts';
import {count} from '../../core/text.ts';
import {findDestination} from '../../project/edit/destination.ts';
import {proposalLine} from '../../report/terminal/authoring.ts';
import type {ReportOf} from '../../app/json/command-schemas.ts';
import {schemaVersion} from '../../app/json/schemas.ts';
import {wrap} from '../../report/text/line.ts';
import {plainText, print, printJson, say, widthFor} from '../../report/text/print.ts';
import {askText, canAsk} from '../questions.ts';
import {exitCodes, type ExitCode} from '../exit-codes.ts';
import {isAgreed, type Flags} from '../../app/host.ts';
import {withSkill} from '../../app/with-skill.ts';
import {withTerminal} from '../terminal-host.ts';

async function review(proposals: readonly Proposal[]): Promise<Proposal[]> {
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

export function draftCommand(flags: Flags, name = ''): Promise<ExitCode> {
	return withTerminal(
		(host) =>
			withSkill(flags, host, {name, needsCases: false}, async (context, endDryRun) => {
				const {measurer, project, skill} = context;
				const {yes, json} = measurer.settings;
				say(outlines.draft(context), 'dim');
				const onStoredReply = (): void => say('These cases are stored from an earlier run. --fresh pays for new ones.');
				const drafted = await draftCases({...context, onStoredReply});
				endDryRun();
				const proposals = !yes && canAsk() ? await review(drafted) : drafted;
				const kept = proposals.filter(({keep}) => keep);
				if (!json)
					print(
						process.stdout,
						kept.flatMap((proposal) => wrap(proposalLine(proposal, kept), widthFor(process.stdout), ' '.repeat(4))),
					);
				const file = findDestination(project.options.root, draftFile(skill));
				const agreed =
					kept.length > 0 && (await isAgreed(host, yes, `Add ${count(kept.length, 'case')} to ${file.label}?`, [file]));
				const written = agreed ? saveProposals(project, skill, proposals) : 0;
				if (agreed) say(`Added ${count(written, 'case')} to ${file.label}.`);
				if (kept.length === 0) say('There is no new case to add. --fresh asks for others.');
				if (json)
					printJson({
						schemaVersion,
						costUsd: measurer.spentUsd(),
						file: draftFile(skill),
						written,
						cases: kept,
					} satisfies ReportOf<'draft'>);
				return exitCodes.passed;
			}),
		{resultHasCost: flags.json === true},
	);
}
