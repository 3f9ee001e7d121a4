import {nameList} from '../../core/names.ts';
import {count, oneLine} from '../../core/text.ts';
import {figure} from '../../diagnose/listing-budget.ts';
import {nameShortener} from '../../project/cases/skill-names.ts';
import {noteLines} from '../../report/notes.ts';
import {changeLines, wordChange} from '../../report/terminal/variant-diff.ts';
import {cut, styled, wrap, type Line} from '../../report/text/line.ts';
import type {ProjectContext} from '../authoring/context.ts';
import type {Fitting} from './fit.ts';

export function isSafe({fits, lost}: Fitting): boolean {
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
		...noteLines([unchecked.length > 0 && `Unchecked, for want of cases: ${nameList(unchecked)}.`], width),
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
