import {schemaVersion} from '../../session/json/schemas.ts';
import type {Outcome} from '../definition.ts';
import {isOffline} from '../../core/arm.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {count} from '../../core/text.ts';
import {descriptionEdit, applyEdits} from '../../project/edit/write-description.ts';
import {type PlannedWrite, findDestination} from '../../project/edit/write-file.ts';
import {modelLabel} from '../../report/terminal/heading.ts';
import {type Line, sections} from '../../report/text/line.ts';
import {type Host, tell, type Flags} from '../../session/host.ts';
import {withProject} from '../authoring/commands.ts';
import {type ProjectContext, currentArm} from '../authoring/context.ts';
import {exitCodes} from '../definition.ts';
import {show} from '../show.ts';
import {fitOptions} from './command.ts';
import {type Fitting, fitOutline, fitListing} from './fit.ts';
import {isSafe, cutTitle, cutLines, fitSummary} from './print.ts';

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
	const destinations = edits.map(({file}) => findDestination(project.options.root, file));
	return {destinations, apply: () => applyEdits(project, edits), undo: ''};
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
	const outside = planCuts(context, skills).destinations.some(({isOutside}) => isOutside)
		? ', also outside the project'
		: '';
	const answer =
		(
			await askText(`Write ${count(skills.length, 'description')}${outside}? [y/N, s asks skill by skill]`)
		)?.toLowerCase() ?? '';
	const accepted = /^y(?:es)?$/.test(answer) ? [...skills] : [];
	for (const one of answer === 's' ? skills : []) {
		show(settings, (width) => [[], cutTitle(one), ...cutLines(one, width)]);
		if (await host.confirm?.('Write it?')) accepted.push(one);
	}
	if (accepted.length === 0) tell(host, 'Nothing was changed.');
	return accepted;
}

export function fitAction(flags: Flags, host: Host): Promise<Outcome<FitReport>> {
	const {maxChars} = parseFlags(fitOptions, flags);
	return withProject(flags, host, {cases: 'any'}, async (context, endDryRun) => {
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
		if (accepted.length > 0) {
			const isPart = accepted.length < fitting.skills.length;
			tell(
				host,
				`Wrote ${count(accepted.length, 'description')}.${isPart ? ' They were tested only with the others: "skillwatch check" says whether all are sent.' : ''}`,
			);
		}
		const facts = {
			model: observed.model,
			offline: isOffline(observed.arm),
			costUsd: measurer.spentUsd(),
			written: accepted.map(({name}) => name),
		};
		return {
			settings,
			toJson: () => ({schemaVersion, ...facts, ...fitting}),
			toText: asks ? undefined : toText,
			omitsCost: true,
			exitCode: isSafe(fitting) ? exitCodes.passed : exitCodes.failed,
		};
	});
}
