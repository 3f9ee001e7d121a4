import {Box} from 'ink';
import {boardOf} from '../../watch/selectors.ts';
import {CasesPane} from './cases-pane.tsx';
import {ChangePane} from './change-pane.tsx';
import type {PaneProps} from './pane.tsx';
import {SkillsPane} from './skills-pane.tsx';
import {StreamPane} from './stream-pane.tsx';

/** The four panes of the main screen. */
export function Overview({bench, focus, width, height}: PaneProps): React.JSX.Element {
	const left = Math.round(width * 0.58);
	const wanted = Math.max(boardOf(bench).skills.length + 2, height < 30 ? 8 : 11);
	const top = Math.max(3, Math.min(wanted, Math.floor(height * 0.45)));
	focus.measure(height - top - 2, 0);
	return (
		<>
			<Box>
				<SkillsPane {...{bench, focus}} width={left} height={top} />
				<ChangePane {...{bench, focus}} width={width - left} height={top} />
			</Box>
			<Box>
				<CasesPane {...{bench, focus}} width={left} height={height - top} />
				<StreamPane {...{bench, focus}} width={width - left} height={height - top} />
			</Box>
		</>
	);
}
