import {ablationText, proposalLine, suggestionText} from '../../report/terminal/authoring.ts';
import {cut, toned, wrap, type Line} from '../../report/text/line.ts';
import type {Authoring} from '../../watch/state.ts';
import {windowAround} from '../input/focus.ts';
import type {ModelChoice} from '../../diagnose/unchosen-model.ts';

export function authoringLines(
	{result, failure}: Authoring,
	choice: ModelChoice,
	cursor: number,
	width: number,
	room: number,
): Line[] {
	if (failure) return wrap([toned('bad', failure)], width);
	if (!result) return [[toned('dim', 'Working… X cancels. Esc goes back, and it carries on.')]];
	if ('ablation' in result) return ablationText(result.ablation, choice, width);
	if ('suggestion' in result) return suggestionText(result.suggestion, width);
	const {proposals} = result;
	const chosen = proposals[cursor];
	if (!chosen) return [['Every case that came back is one that you have already. Press Esc.']];
	const whole = wrap([chosen.prompt], width).slice(0, 3);
	const rows = windowAround(proposals, cursor, room - 6).map(([index, proposal]) =>
		cut([index === cursor ? toned('accent', '▸') : ' ', ...proposalLine(proposal, proposals)], width),
	);
	return [
		[toned('dim', 'Space keeps or drops, i edits, w writes. A third become holdouts.')],
		[],
		...rows,
		[],
		...whole,
	];
}
