import picomatch from 'picomatch/posix.js';
import {unique} from '../core/lists.ts';
import {memo} from '../core/memo.ts';
import {parseJson} from '../core/text.ts';
import {checkComplexity} from './rule-set.ts';

type Matcher = (path: string) => boolean;

const matchers = new Map<string, Matcher>();
const plainSegment = /^(?:\*\*$|(?:[\w.-]|\*(?!\*)|\{\w+(?:,\w+)+\})+$)/;

// The usual globs are translated here. That saves the hook a few milliseconds, and unlike picomatch it lets `**` match
// `..`, as in a prompt that names `../lib/a.ts`. Stored shots of the hook depend on these matches.
function plainMatcher(glob: string): Matcher | undefined {
	const segments = glob.split('/');
	if (!segments.every((segment) => plainSegment.test(segment))) return undefined;
	const sources = segments.map((segment) => {
		if (segment === '**') return '(?:/[^/]*)*';
		const stars = segment.replaceAll('.', String.raw`\.`).replaceAll('*', '[^/]*');
		return `/${stars.replaceAll('{', '(?:').replaceAll(',', '|').replaceAll('}', ')')}`;
	});
	const pattern = new RegExp(`^${sources.join('')}$`, 'i');
	return (path) => pattern.test(`/${path}`);
}

export function matchesGlob(path: string, glob: string): boolean {
	const relative = checkComplexity(glob).replace(/^\.?\//, '');
	return memo(matchers, glob, () => plainMatcher(relative) ?? picomatch(relative, {dot: true, nocase: true}))(path);
}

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
	const paths = [...quoted, ...parts.map(trimWord).filter(isPath)].map((path) => tidyPath(path, root));
	return unique(paths).slice(0, maxPaths);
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
