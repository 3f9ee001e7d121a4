import {parseJson} from '../core/text.ts';

const maxPaths = 50;
const maxEdited = 10;
const longestPath = 300;
const editors = new Set(['Edit', 'MultiEdit', 'Write', 'NotebookEdit']);

/** With forward slashes, and relative to the project if it is inside it. */
export function tidyPath(path: string, root: string): string {
	const [forward, top] = [path.replaceAll('\\', '/'), `${root.replaceAll('\\', '/').replace(/\/$/, '')}/`];
	return forward.startsWith(top) ? forward.slice(top.length) : forward.replace(/^(?:\.\/)+/, '');
}

function trimWord(word: string): string {
	const bare = word.replace(/^[(<[{]*@?/, (lead) => (/^[([][^)\]]+[)\]]+\//.test(word) ? lead : ''));
	return bare.replace(/(?<![.,;:!?)\]}>])[.,;:!?)\]}>]+$/, '').replace(/(?::\d+)+$|#L\d.*$/, '');
}

function isPath(word: string): boolean {
	// "Node.js" is a name, and "e.g" no file.
	if (word.includes('://') || /^(?:[A-Z][a-z]+\.js|e\.g|i\.e)$/.test(word)) return false;
	return /^\.\/\w|[\w)\]][/\\]|\.[A-Za-z]\w{0,11}$/.test(word);
}

/** The words of a prompt that look like files or folders. */
export function pathsIn(prompt: string, root: string): string[] {
	// The project's path may contain a space, so it is removed before the prompt is split into words.
	const text = root.length > 1 ? prompt.replaceAll(`${root}/`, './').replaceAll(`${root}\\`, './') : prompt;
	const quoted = [...text.matchAll(/["`]([^"`\n]{3,300})["`]/g)]
		.map((match) => match[1] ?? '')
		.filter((inner) => /^\S[^\s/]*\/[^ ]* .*\.\w+$/.test(inner));
	const words = text.split(/[\s"'`,、。，「」（）]+/).filter((word) => word.length <= longestPath);
	// In Japanese or Chinese a path may touch the words around it.
	const parts = words.flatMap((word) => (/[\u3040-\u9FFF]/.test(word) ? word.split(/[\u3040-\u9FFF]+/) : [word]));
	return [...new Set([...quoted, ...parts.map(trimWord).filter(isPath)].map((path) => tidyPath(path, root)))].slice(
		0,
		maxPaths,
	);
}

type TranscriptLine = {
	message?: {content?: {type?: string; name?: string; input?: {file_path?: unknown; notebook_path?: unknown}}[]};
};

/** The files that the end of a transcript shows as edited, the latest first. */
export function editedIn(transcript: string, root: string): string[] {
	const paths = new Set<string>();
	for (const line of transcript.split('\n').reverse()) {
		if (paths.size >= maxEdited || !line.includes('"tool_use"') || !/"(?:file|notebook)_path"/.test(line)) continue;
		const content = (parseJson(line) as TranscriptLine | undefined)?.message?.content;
		for (const {name, input} of Array.isArray(content) ? content.toReversed() : []) {
			const path = input?.file_path ?? input?.notebook_path;
			if (editors.has(name ?? '') && typeof path === 'string') paths.add(tidyPath(path, root));
		}
	}
	return [...paths].slice(0, maxEdited);
}
