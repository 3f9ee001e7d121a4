import {readFileSync} from 'node:fs';

export type Step =
	| {readonly kind: 'commands'; readonly script: string}
	| {readonly kind: 'file' | 'description'; readonly path: string; readonly text: string}
	| {readonly kind: 'output'; readonly exitCode: number; readonly text: string};

// The sentence before a code block tells the reader what to do with it, and so it tells the test.
function toStep(lead: string, language: string, text: string): Step {
	if (language === 'sh') return {kind: 'commands', script: text};
	const exitCode = /^Offline output, with exit code (\d+):$/.exec(lead)?.[1];
	if (exitCode) return {kind: 'output', exitCode: Number(exitCode), text};
	const [, action, path] = /(create|change the description in) `([^`]+)`:$/i.exec(lead) ?? [];
	if (!action || !path) throw new Error(`The tutorial does not say what this block is for:\n${lead}\n${text}`);
	return {kind: action.toLowerCase() === 'create' ? 'file' : 'description', path, text};
}

/** One step for each code block of docs/tutorial.md. */
export function readTutorial(): Step[] {
	const page = readFileSync(new URL('../../docs/tutorial.md', import.meta.url), 'utf8');
	const blocks = [...page.matchAll(/^(.*)\n\n```(\w*)\n([^]*?)^```$/gm)];
	if (blocks.length * 2 !== page.match(/```/g)?.length) throw new Error('A code block of the tutorial was not read.');
	return blocks.map(([, lead = '', language = '', text = '']) => toStep(lead, language, text));
}

// Latencies and column widths vary, and shots are printed in the order in which they finish.
function normalize(text: string): string {
	return text
		.replaceAll(/\b\d+\.\ds\b/g, '0.0s')
		.replaceAll(/^ +| +$/gm, '')
		.replaceAll(/ +/g, ' ')
		.replaceAll(/(?:^0\.0s .*\n)+/gm, (shots) => `${shots.trim().split('\n').toSorted().join('\n')}\n`);
}

/** The parts of a sample, between its "…" lines, that the output does not have in that order. */
export function missingParts(sample: string, output: string): string[] {
	let rest = `\n${normalize(`${output}\n`)}`;
	return normalize(sample)
		.split(/^…\n/m)
		.filter((part) => {
			const start = rest.indexOf(`\n${part}`);
			if (start >= 0) rest = rest.slice(start + part.length);
			return start < 0;
		});
}
