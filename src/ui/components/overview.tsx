import {Box} from 'ink';
import {CasesPane} from './cases-pane.tsx';
import {ChangePane} from './change-pane.tsx';
import type {PaneProps} from './pane.tsx';
import {SkillsPane} from './skills-pane.tsx';
import {StreamPane} from './stream-pane.tsx';

/** The four panes of the main screen. */
export function Overview({view, focus, width, height, top}: PaneProps & {readonly top: number}): React.JSX.Element {
	const left = Math.round(width * 0.58);
	return (
		<>
			<Box>
				<SkillsPane {...{view, focus}} width={left} height={top} />
				<ChangePane {...{view, focus}} width={width - left} height={top} />
			</Box>
			<Box>
				<CasesPane {...{view, focus}} width={left} height={height - top} />
				<StreamPane {...{view, focus}} width={width - left} height={height - top} />
			</Box>
		</>
	);
}
