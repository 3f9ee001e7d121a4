import * as z from 'zod';
import {ablate} from '../authoring/ablate.ts';
import {draftCases, draftFile, saveProposals, type Proposal} from '../authoring/draft.ts';
import {outlines} from '../authoring/outline.ts';
import {suggest} from '../authoring/suggest.ts';
import type {Work} from '../authoring/trial.ts';
import {UserError} from '../core/problem.ts';
import {count} from '../core/text.ts';
import {defaultWriter} from '../measure/consult.ts';
import {nameResolver} from '../project/resolve-cases.ts';
import {ablationJson, ablationText, proposalLine, suggestionJson, suggestionText} from '../report/authoring-text.ts';
import {schemaVersion} from '../report/json.ts';
import {wrap} from '../report/line.ts';
import {plainText, print, printJson, say, widthFor} from '../report/print.ts';
import {askText, canAsk, isAgreed} from './ask.ts';
import {exitCodes, type ExitCode} from './exit-codes.ts';
import type {Flags} from './flags.ts';
import {takeShots, withRig} from './measure.ts';
import {openProject, requireCases, requireSkills} from './open-project.ts';

const ownFlags = z.object({
	writerModel: z.string().default(defaultWriter),
	rounds: z.number().int().min(1).max(5).default(1),
});

async function withWork(
	flags: Flags,
	name: string,
	needsCases: boolean,
	job: (work: Work, rounds: number) => Promise<ExitCode>,
): Promise<ExitCode> {
	const own = ownFlags.safeParse(flags).data;
	if (!own) throw new UserError('--rounds must be a whole number from 1 to 5.');
	const opened = openProject(flags);
	const {project, settings} = opened;
	requireSkills(opened);
	const found = nameResolver(project.snapshot.skills)(name);
	const skill = project.snapshot.skills.find((candidate) => candidate.name === found.name);
	if (!skill || found.fault) throw new UserError(`You named ${found.fault}`);
	const cases = needsCases ? requireCases(opened) : [];
	return withRig(opened, async (rig) => {
		if (needsCases) rig.requireAccount(settings.model);
		const choice = {hook: settings.hook, model: settings.model};
		return job(
			{rig, project, skill, cases, choice, writer: own.writerModel, take: (jobs) => takeShots(rig, jobs)},
			own.rounds,
		);
	});
}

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
	return withWork(flags, name, false, async (work) => {
		const {rig, project, skill} = work;
		const {yes, json} = rig.settings;
		say(outlines.draft(work), 'dim');
		const drafted = await draftCases(work);
		const proposals = !yes && canAsk() ? await review(drafted) : drafted;
		const kept = proposals.filter(({keep}) => keep);
		if (!json)
			print(
				process.stdout,
				kept.flatMap((proposal) => wrap(proposalLine(proposal), widthFor(process.stdout), ' '.repeat(14))),
			);
		const agreed =
			kept.length > 0 && (await isAgreed(rig, `Add ${count(kept.length, 'case')} to ${draftFile(skill)}?`));
		const written = agreed ? saveProposals(project, skill, proposals) : 0;
		if (agreed) say(`Added ${count(written, 'case')} to ${draftFile(skill)}.`);
		if (kept.length === 0) say('There is no new case to add. --fresh asks for others.');
		if (json) printJson({schemaVersion, file: draftFile(skill), written, cases: kept});
		return exitCodes.passed;
	});
}

export function ablateCommand(flags: Flags, name = ''): Promise<ExitCode> {
	return withWork(flags, name, true, async (work) => {
		say(outlines.ablate(work), 'dim');
		const ablation = await ablate(work);
		if (work.rig.settings.json) printJson(ablationJson(ablation));
		else print(process.stdout, ablationText(ablation, widthFor(process.stdout)));
		return exitCodes.passed;
	});
}

export function suggestCommand(flags: Flags, name = ''): Promise<ExitCode> {
	return withWork(flags, name, true, async (work, rounds) => {
		const {rig} = work;
		say(outlines.suggest(work, rounds), 'dim');
		const suggestion = await suggest(work, rounds);
		const out = rig.settings.json ? process.stderr : process.stdout;
		print(out, suggestionText(suggestion, widthFor(out)));
		const scratch = suggestion.recommended ? suggestion.best?.scratch : undefined;
		const applied = scratch !== undefined && (await isAgreed(rig, `Write it to ${scratch.file}?`));
		if (applied) {
			scratch.apply();
			say(`Wrote the description to ${scratch.file}.`);
		}
		if (rig.settings.json) printJson(suggestionJson(suggestion, applied));
		return exitCodes.passed;
	});
}
