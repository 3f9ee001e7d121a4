import {longestText, type Step} from './shot.ts';
import {clip} from './text.ts';

const opening = /^\s*(?:<(think|thinking|thought|reasoning)>|\[THINK\])/;
const closing = '</think>';

/**
 * Takes apart a reply whose server left the thinking in its text. Thinking comes first, and may still be unfinished.
 * Some chat templates write the opening tag themselves, so only the closing one arrives, on a line of its own.
 */
export function splitThinking(text: string): {readonly thinking: string; readonly answer: string} {
	const opened = opening.exec(text);
	const end = opened ? (opened[1] ? `</${opened[1]}>` : '[/THINK]') : `\n${closing}\n`;
	const [start, at] = [opened?.[0].length ?? 0, text.indexOf(end)];
	if (opened && at === -1) return {thinking: text.slice(start), answer: ''};
	if (!opened && (at === -1 || text.lastIndexOf('<think>', at) !== -1)) return {thinking: '', answer: text};
	return {thinking: text.slice(start, at), answer: text.slice(at + end.length).trimStart()};
}

/** A trace's `thinking` with one more block. What follows a Skill call in `steps` does not explain that choice. */
export function addThinking(kept: string | undefined, block: string, steps: readonly Step[]): string | undefined {
	if (steps.some(({kind}) => kind === 'skill')) return kept;
	return clip([kept, block.trim()].filter(Boolean).join('\n\n'), longestText);
}
