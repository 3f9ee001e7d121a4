const opening = /^\s*(?:<(think|thinking|thought|reasoning)>|\[THINK\])/;
const closing = '</think>';

/**
 * A reply without the thinking that some servers leave in its text. Thinking comes first, and may still be unfinished.
 * Some chat templates write the opening tag themselves, so only the closing one arrives, on a line of its own.
 */
export function withoutThinking(text: string): string {
	const opened = opening.exec(text);
	const end = opened ? (opened[1] ? `</${opened[1]}>` : '[/THINK]') : `\n${closing}\n`;
	const at = text.indexOf(end);
	if (opened) return at === -1 ? '' : text.slice(at + end.length).trimStart();
	return at === -1 || text.lastIndexOf('<think>', at) !== -1 ? text : text.slice(at + end.length).trimStart();
}
