import type {Outcome} from '../definition.ts';
import {ownModel} from '../../core/arm.ts';
import {nameList} from '../../core/names.ts';
import {parseFlags} from '../../core/parse-flags.ts';
import {oneLine, count, quoteForShell} from '../../core/text.ts';
import {modelInSettings} from '../../diagnose/unchosen-model.ts';
import {diffsFor} from '../../engine/drift.ts';
import {type PlannedWrite, requireUnmoved} from '../../project/edit/write-file.ts';
import {resultSentence} from '../../report/text/result-sentence.ts';
import {present} from '../../report/text/words.ts';
import {type Host, tell, type Flags} from '../../session/host.ts';
import {retestOf} from '../../stats/retest.ts';
import {withSkill, offerCases} from '../authoring/commands.ts';
import {type AuthoringContext, currentArm} from '../authoring/context.ts';
import {sampleAll} from '../authoring/settle.ts';
import {show} from '../show.ts';
import {differenceFor, planWrite} from './candidates.ts';
import {suggestOptions} from './command.ts';
import {candidateLines, suggestionText} from './print.ts';
import {movedBy, suggestOutline, suggest} from './suggest.ts';
import {type Suggestion, type Standing, fixOf, suggestionJson} from './suggestion.ts';

/** The cases that a candidate has moved, in the current files and with it, on another model. */
async function repeatOn(
	context: AuthoringContext,
	suggestion: Suggestion,
	standing: Standing,
	model: string,
): Promise<string> {
	const {measurer, project, choice} = context;
	const cases = movedBy(context, suggestion, standing);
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
		const files = planned?.destinations.map(({label}) => label);
		const keys = present(
			files && 'y/N',
			own && 'e edits it',
			mayRepeat && 'm repeats it on your own model',
			'a number shows that candidate',
		);
		const question = files ? `Write it to ${nameList(files, 3)}?` : 'Press Enter to end.';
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
		} else if (chosen && mayRepeat && answer === 'm') tell(host, await repeatOn(context, suggestion, chosen, model));
		else if (planned && /^y(?:es)?$/.test(answer)) return planned;
		else break;
	}
	if (chosen) tell(host, 'Nothing was changed.');
	return undefined;
}

export function suggestAction(flags: Flags, host: Host, name = ''): Promise<Outcome> {
	const {rounds, candidate: candidates} = parseFlags(suggestOptions, flags);
	return withSkill(flags, host, {name, cases: 'any'}, async (context, endDryRun) => {
		const {measurer} = context;
		const {settings} = measurer;
		let said: string | undefined;
		const onUpdate = ({current, candidates: [leader]}: Suggestion): void => {
			const standing =
				leader &&
				current &&
				leader.right > current.right &&
				`${leader.name} leads, with ${leader.right} of ${count(current.cases, 'case')} right. The current text has ${current.right}.`;
			if (standing && standing !== said) tell(host, (said = standing), 'status');
		};
		const onStart = (): void => tell(host, suggestOutline(context), 'status');
		const found = await suggest(context, {rounds, candidates}, {onStart, onUpdate});
		const {suggestion, observed} = found;
		endDryRun();
		const grading = `"skillwatch eval --skill ${quoteForShell(context.skill.name)}" grades its answers.`;
		show(settings, (width) => suggestionText(context, found, {width, room: 8, grading}));
		const chosen = host.signal?.aborted ? undefined : await choose(context, suggestion, host);
		if (chosen) {
			const {destinations, apply, undo} = chosen;
			requireUnmoved(destinations);
			apply();
			tell(
				host,
				`Wrote ${nameList(
					destinations.map(({label}) => label),
					3,
				)}. ${undo}`.trim(),
			);
		}
		const casesWritten = await offerCases(context, host, suggestion.drafted);
		const facts = {observed, applied: chosen !== undefined, casesWritten};
		return {
			settings,
			toJson: () => suggestionJson(suggestion, {...facts, costUsd: measurer.spentUsd()}),
			omitsCost: true,
		};
	});
}
