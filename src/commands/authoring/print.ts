import {count, oneLine} from '../../core/text.ts';
import {ablationWarning, notShownBySkill} from '../../diagnose/not-shown.ts';
import {modelNotes, type ModelChoice} from '../../diagnose/unchosen-model.ts';
import {verdictLine} from '../../report/comparison-words.ts';
import {exploredNotes, guessedNotes, noteLines} from '../../report/notes.ts';
import {modelLabel} from '../../report/terminal/heading.ts';
import {cut, paragraph, sections, styled, wrap, type Line, type Span, type Tone} from '../../report/text/line.ts';
import {guessedMark} from '../../report/text/words.ts';
import type {CaseDiff, Comparison} from '../../stats/compare.ts';
import type {Ablation, ClauseEffect} from './ablate.ts';
import type {Proposal} from './draft.ts';

const looks: Readonly<Record<ClauseEffect['effect'], readonly [mark: string, tone: Tone]>> = {
	wins: ['+', 'good'],
	misfires: ['−', 'bad'],
	both: ['±', 'warn'],
	idle: ['○', 'dim'],
};

// A case can be won or lost by chance, so a mark that no verdict backs carries a doubt.
function labelOf({effect, own, others}: ClauseEffect, index: number, retested: boolean): string {
	const isUnsure = !retested && effect !== 'idle' && [own, others].every(({verdict}) => verdict === "can't tell yet");
	return `${index + 1}${looks[effect][0]}${isUnsure ? '?' : ''}`;
}

const widestKindLabel = 24;

function kindLabel({kind, expect}: Proposal): string {
	return kind === 'sibling' ? `for ${expect}` : kind;
}

/** The prompts of `all` start in one column. */
export function proposalLine(proposal: Proposal, all: readonly Proposal[] = []): Line {
	const {prompt, keep} = proposal;
	const labelWidth = Math.min(widestKindLabel, Math.max(0, ...all.map((one) => kindLabel(one).length)));
	return [
		styled(keep ? 'good' : 'dim', keep ? '[x] ' : '[ ] '),
		styled('dim', `${kindLabel(proposal).padEnd(labelWidth)} `),
		styled(keep ? undefined : 'dim', prompt),
	];
}

function clauseLines(clause: ClauseEffect, label: string, width: number): Line[] {
	const {text, own, others, effect} = clause;
	const moved = ({won, lost, verdict}: Comparison): boolean =>
		won.length + lost.length > 0 || verdict !== "can't tell yet";
	const caseLine = (change: Span, {item}: CaseDiff): Line =>
		cut(['    ', change, ': ', ...guessedMark(item), oneLine(item.prompt)], width);
	const part = (title: string, comparison: Comparison, won: string, lost: string): Line[] => [
		...wrap([`  ${title}: `, ...verdictLine(comparison)], width, '    '),
		...comparison.won.map((diff) => caseLine(styled('good', won), diff)),
		...comparison.lost.map((diff) => caseLine(styled('bad', lost), diff)),
	];
	const idle = `Moves no case, and takes ${text.length} characters of the listing. Another clause may cover for it.`;
	return [
		...wrap([styled(looks[effect][1], `${label} `), styled('strong', text.trim())], width, '   '),
		...(effect === 'idle' ? paragraph(idle, width, '  ', 'dim') : []),
		...(moved(own) || effect === 'idle' ? part('cases that expect this skill', own, 'wins', 'costs') : []),
		...(moved(others) ? part('other cases', others, 'keeps it off', 'fires on') : []),
	];
}

/** The description painted by effect, and then the evidence for each clause. */
export function ablationText(ablation: Ablation, choice: ModelChoice, width: number): Line[] {
	const {clauses, skill, results, retested} = ablation;
	const found = notShownBySkill(ablation, results).get(skill);
	const painted = clauses.map((clause, index) =>
		styled(looks[clause.effect][1], `[${labelOf(clause, index, retested)} ${clause.text.trim()}] `),
	);
	const doubt = retested ? ' · each case named is confirmed by a retest' : ', ? may be chance: add --shots';
	const legend = `+ wins prompts, − does harm, ± both, ○ moves none${doubt} · rates run from without the clause to with it`;
	return sections(
		wrap([...modelLabel(ablation), styled('dim', ` · ${count(results.length, 'case')} · ${legend}`)], width),
		noteLines([found && ablationWarning(found)], width),
		wrap(painted, width),
		...clauses.map((clause, index) => clauseLines(clause, labelOf(clause, index, retested), width)),
		noteLines([...exploredNotes(ablation), ...guessedNotes(results), ...modelNotes([ablation], choice)], width),
	);
}
