import {isOffline} from '../../core/arm.ts';
import {nameList} from '../../core/names.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {count, oneLine} from '../../core/text.ts';
import {figure} from '../../diagnose/listing-budget.ts';
import {nameShortener} from '../../project/cases/skill-names.ts';
import {descriptionEdit} from '../../project/edit/write-description.ts';
import {requireUnmoved, type PlannedWrite} from '../../project/edit/write-file.ts';
import {noteLines} from '../../report/notes.ts';
import {modelLabel} from '../../report/terminal/heading.ts';
import {changeLines, wordChange} from '../../report/terminal/variant-diff.ts';
import {cut, sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {show} from '../../report/text/print.ts';
import {tell, type Flags, type Host} from '../../session/host.ts';
import {schemaVersion} from '../../session/json/schemas.ts';
import {withProject} from '../authoring/commands.ts';
import {currentArm, planEdits, type ProjectContext} from '../authoring/context.ts';
import {exitCodes, type Outcome} from '../definition.ts';
import {commands} from '../table.ts';
import {fitListing, fitOutline, type Fitting} from './fit.ts';

function isSafe({fits, lost}: Fitting): boolean {
	return fits && lost.length === 0;
}

/** The result first, then what it rests on. */
export function fitSummary(fitting: Fitting, {cases, project}: ProjectContext, width: number): Line[] {
	const {fits, excess, saved, unsent, stillUnsent, skills, won, lost, displaced, cases: counts} = fitting;
	if (excess === 0) return [[styled('good', 'Every description is sent, so there is nothing to cut.')]];
	const nameOf = nameShortener(project.snapshot.skills);
	const cuts = `${figure(saved)} characters from ${count(skills.length, 'description')}`;
	const rest =
		stillUnsent.length > 0
			? `${count(stillUnsent.length, 'is', 'are')} still not sent`
			: `${figure(excess - saved)} more must go`;
	const headline = fits
		? `It fits: cut ${cuts}.${unsent.length > 0 ? ` ${count(unsent.length, 'more description is', 'more descriptions are')} sent.` : ''}`
		: `It does not fit: after a cut of ${cuts}, ${rest}. Hide or remove skills, or raise skillListingBudgetFraction.`;
	const unchecked = skills.filter(({checked}) => checked === 0).map(({name}) => nameOf(name));
	const drafted = counts.drafted > 0 ? ` (${counts.drafted} model-labelled)` : '';
	const facts = `Won ${won.length}, lost ${lost.length}${displaced.length > 0 ? ' by the cuts' : ''}. Checked ${count(counts.checked, 'case')}; ${counts.unseen} did not guide the cuts${drafted}.`;
	const lossLine = ({id, takenBy}: Fitting['lost'][number]): Line => {
		const prompt = cases.find((item) => item.id === id)?.prompt ?? id;
		return cut(['  ', styled('bad', `lost${takenBy ? ` to ${nameOf(takenBy)}` : ''}`), ' ', oneLine(prompt)], width);
	};
	const uncut = `With every description sent, even uncut, ${count(displaced.length, 'case is', 'cases are')} lost. No cut causes that:`;
	return [
		...wrap([styled(isSafe(fitting) ? 'good' : 'warn', headline), ' ', counts.checked > 0 ? facts : ''], width),
		...noteLines([unchecked.length > 0 && `Not checked, since they have no cases: ${nameList(unchecked, 3)}.`], width),
		...lost.map(lossLine),
		...noteLines([displaced.length > 0 && uncut], width),
		...displaced.map(lossLine),
	];
}

export function cutTitle({name, before, description, checked}: Fitting['skills'][number]): Line {
	return [
		styled('strong', name),
		`  −${figure(before.length - description.length)}  `,
		checked > 0 ? styled('dim', count(checked, 'case')) : styled('warn', 'unchecked'),
	];
}

export function cutLines({name, before, description}: Fitting['skills'][number], width: number): Line[] {
	return changeLines(wordChange(name, before, description), width, 60);
}

export type FitReport = Fitting & {
	readonly schemaVersion: number;
	readonly model: string;
	readonly offline: boolean;
	readonly costUsd: number;
	/** The skills whose descriptions were written. */
	readonly written: readonly string[];
};

export function planCuts({project}: ProjectContext, cuts: Fitting['skills']): PlannedWrite {
	const edits = cuts.map(({name, description}) => descriptionEdit(project, name, description));
	return planEdits(project, edits);
}

/** `--yes` takes the cuts only if they fit, and lose no case. */
async function accept(context: ProjectContext, fitting: Fitting, host: Host): Promise<Fitting['skills']> {
	const {settings} = context.measurer;
	const {skills} = fitting;
	const {askText} = host;
	if (skills.length === 0 || host.signal?.aborted) return [];
	if (settings.yes && isSafe(fitting)) return skills;
	if (settings.yes || !askText) {
		tell(host, `Nothing was changed.${settings.yes ? '' : ' There is no terminal to ask on, so add --yes.'}`);
		return [];
	}
	const {destinations} = planCuts(context, skills);
	const isOutside = destinations.some((destination) => destination.isOutside);
	const question = `Write ${count(skills.length, 'description')}${isOutside ? ', also outside the project' : ''}?`;
	const answer = (await askText(`${question} [y/N, s asks skill by skill]`))?.toLowerCase() ?? '';
	const accepted = /^y(?:es)?$/.test(answer) ? [...skills] : [];
	for (const one of answer === 's' ? skills : []) {
		show(settings, (width) => [[], cutTitle(one), ...cutLines(one, width)]);
		if (await host.confirm?.('Write it?')) accepted.push(one);
	}
	if (accepted.length === 0) tell(host, 'Nothing was changed.');
	else requireUnmoved(destinations);
	return accepted;
}

export function fitAction(flags: Flags, host: Host): Promise<Outcome<FitReport>> {
	const {maxChars} = parseFlags(commands.fit.options, flags);
	return withProject(flags, host, 'any', async (context, endDryRun) => {
		const {measurer} = context;
		const {settings} = measurer;
		const fitting = await fitListing(context, maxChars, () => tell(host, fitOutline(context), 'status'));
		const observed = measurer.results.observe(await currentArm(context));
		endDryRun();
		const toText = (width: number): Line[] =>
			sections(...fitting.skills.map((one) => [cutTitle(one), ...cutLines(one, width)]), [
				...fitSummary(fitting, context, width),
				modelLabel(observed),
			]);
		const asks = host.askText !== undefined && !settings.yes;
		if (asks) show(settings, toText);
		const accepted = await accept(context, fitting, host);
		planCuts(context, accepted).apply();
		const written = accepted.map(({name}) => name);
		const doubt = ' They were tested only with the others: "skillwatch check" says whether all are sent.';
		if (written.length > 0)
			tell(
				host,
				`Wrote ${count(written.length, 'description')}.${written.length < fitting.skills.length ? doubt : ''}`,
			);
		const facts = {model: observed.model, offline: isOffline(observed.arm), costUsd: measurer.spentUsd(), written};
		return {
			settings,
			toJson: () => ({schemaVersion, ...facts, ...fitting}),
			toText: asks ? undefined : toText,
			omitsCost: true,
			exitCode: isSafe(fitting) ? exitCodes.passed : exitCodes.failed,
		};
	});
}
