import {ownModel} from '../../core/arm.ts';
import type {Case} from '../../core/case.ts';
import {nameList} from '../../core/names.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {count, oneLine, present, quoteForShell} from '../../core/text.ts';
import {modelInSettings} from '../../diagnose/unchosen-model.ts';
import {diffsFor} from '../../engine/drift.ts';
import {requireUnmoved, type PlannedWrite} from '../../project/edit/write-file.ts';
import {show} from '../../report/text/print.ts';
import {resultSentence} from '../../report/text/result-sentence.ts';
import {tell, type Flags, type Host} from '../../session/host.ts';
import {retestOf} from '../../stats/retest.ts';
import {offerCases, withSkill} from '../authoring/commands.ts';
import {currentArm, type AuthoringContext} from '../authoring/context.ts';
import {sampleAll} from '../authoring/workflow.ts';
import type {Outcome} from '../definition.ts';
import {commands} from '../table.ts';
import {differenceFor, planWrite} from './candidates.ts';
import {candidateLines, suggestionText} from './print.ts';
import {movedBy, suggest, suggestOutline} from './suggest.ts';
import {fixOf, suggestionJson, type Standing, type Suggestion} from './suggestion.ts';

function filesOf({destinations}: PlannedWrite): string {
	const labels = destinations.map(({label}) => label);
	return nameList(labels, 3);
}

/** The cases that a candidate has moved, in the current files and with it, on another model. */
async function repeatOn(context: AuthoringContext, standing: Standing, cases: Case[], model: string): Promise<string> {
	const {measurer, project, choice} = context;
	measurer.requireUsable(model);
	const before = await currentArm({...context, choice: {...choice, model}});
	const after = measurer.arm({...choice, model, poolKey: 'trial 1', ...differenceFor(project, standing)});
	const scope = {before, after, cases, focus: cases, deeper: [], neighbours: []};
	await sampleAll(context, [scope], 1);
	return `On ${measurer.results.observe(after).model}: ${resultSentence(retestOf(diffsFor(measurer, scope), 1))}`;
}

/** Lets a person read, edit and repeat candidates. Returns the change to make. */
async function choose(
	context: AuthoringContext,
	suggestion: Suggestion,
	host: Host,
): Promise<PlannedWrite | undefined> {
	const {settings} = context.measurer;
	const {askText} = host;
	const fix = fixOf(suggestion);
	if (settings.yes || !askText) {
		if (fix && !settings.yes) tell(host, 'Nothing was changed. There is no terminal to ask on, so add --yes.');
		return settings.yes && fix ? planWrite(context, fix) : undefined;
	}
	const model = modelInSettings(context.project.access) ?? ownModel;
	let chosen = fix;
	while (suggestion.candidates.length > 0) {
		const [own, ...others] = chosen?.descriptions ?? [];
		const mayRepeat = Boolean(chosen?.trial?.moved.length) && model !== settings.model;
		const planned = chosen && planWrite(context, chosen);
		const keys = present(
			planned && 'y/N',
			own && 'e edits it',
			mayRepeat && 'm repeats it on your own model',
			'a number shows that candidate',
		);
		const question = planned ? `Write it to ${filesOf(planned)}?` : 'Press Enter to end.';
		const answer = (await askText(`${question} [${keys.join(', ')}]`))?.toLowerCase() ?? '';
		const next = suggestion.candidates[Number(answer) - 1];
		if (next) {
			chosen = next;
			show(settings, (width) => [[], ...candidateLines(context, suggestion, next, width), []]);
		} else if (chosen && own && answer === 'e') {
			const description = oneLine((await askText('Description:', own.description)) ?? '') || own.description;
			if (description === own.description) continue;
			chosen = {...chosen, descriptions: [{...own, description}, ...others], trial: undefined};
			tell(host, 'This text is not tested. --candidate races a text of your own.', 'warning');
		} else if (chosen && mayRepeat && answer === 'm')
			tell(host, await repeatOn(context, chosen, movedBy(context, suggestion, chosen), model));
		else if (planned && /^y(?:es)?$/.test(answer)) return planned;
		else break;
	}
	if (chosen) tell(host, 'Nothing was changed.');
	return undefined;
}

export function suggestAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	const {rounds, candidate: candidates} = parseFlags(commands.suggest.options, flags);
	return withSkill(flags, host, {name, cases: 'any'}, async (context, endDryRun) => {
		const {measurer} = context;
		const {settings} = measurer;
		let said: string | undefined;
		const onUpdate = ({current, candidates: [leader]}: Suggestion): void => {
			if (!leader || !current || leader.right <= current.right) return;
			const standing = `${leader.name} leads, with ${leader.right} of ${count(current.cases, 'case')} right. The current text has ${current.right}.`;
			if (standing !== said) tell(host, (said = standing), 'status');
		};
		const onStart = (): void => tell(host, suggestOutline(context), 'status');
		const found = await suggest(context, {rounds, candidates}, {onStart, onUpdate});
		const {suggestion, observed} = found;
		endDryRun();
		const grading = `"skillwatch eval --skill ${quoteForShell(context.skill.name)}" grades its answers.`;
		show(settings, (width) => suggestionText(context, found, {width, room: 8, grading}));
		const chosen = host.signal?.aborted ? undefined : await choose(context, suggestion, host);
		if (chosen) {
			requireUnmoved(chosen.destinations);
			chosen.apply();
			tell(host, `Wrote ${filesOf(chosen)}. ${chosen.undo}`.trim());
		}
		const casesWritten = await offerCases(context, host, suggestion.drafted);
		const facts = {applied: chosen !== undefined, casesWritten, costUsd: measurer.spentUsd()};
		return {settings, toJson: () => ({...suggestionJson(suggestion, observed), ...facts}), omitsCost: true};
	});
}
