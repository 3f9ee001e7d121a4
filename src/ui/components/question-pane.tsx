import {useMemo} from 'react';
import {toned, wrap} from '../../report/text/line.ts';
import type {Question} from '../../watch/state.ts';
import type {Focus} from '../input/focus.ts';
import {Pane, type Size} from './pane.tsx';
import {splitQuestion} from '../input/question.ts';

type Props = Size & {readonly focus: Focus; readonly question: Question};

/** The list that a question is about. Rows wrap and the pane scrolls, so that nothing is cut off. */
export function QuestionPane({focus, question, width, height}: Props): React.JSX.Element {
	const room = height - 2;
	const lines = useMemo(
		() => splitQuestion(question).rows.flatMap((row) => wrap([' ', row], width - 3, ' '.repeat(9))),
		[question, width],
	);
	const first = focus.questionScroll.fit(question, room, lines.length);
	const foot = lines.length > room ? `${first + 1}–${first + room} of ${lines.length}` : undefined;
	return (
		<Pane
			{...{width, height, foot}}
			active
			title={[toned('strong', 'Files')]}
			lines={lines.slice(first, first + room)}
		/>
	);
}
