import {readFileSync} from 'node:fs';

/** A block with no sample output must exit 0. */
export type Commands = {readonly kind: 'commands'; readonly script: string; exitCode: number; sample: string};
export type Step = Commands | {readonly kind: 'file' | 'description'; readonly path: string; readonly text: string};

/** The steps of docs/tutorial.md. The sentence before a code block tells the reader, and so the test, what it is for. */
export function readTutorial(): Step[] {
	const page = readFileSync(new URL('../../docs/tutorial.md', import.meta.url), 'utf8');
	const blocks = [...page.matchAll(/^(.*)\n\n```(\w*)\n([^]*?)^```$/gm)];
	if (blocks.length * 2 !== page.match(/```/g)?.length) throw new Error('A code block of the tutorial was not read.');
	const steps: Step[] = [];
	for (const [, lead = '', language, text = ''] of blocks) {
		const commands = steps.findLast((step) => step.kind === 'commands');
		const exitCode = /^Offline output, with exit code (\d+):$/.exec(lead)?.[1];
		const [, action = '', path] = /(create|change the description in) `([^`]+)`:$/i.exec(lead) ?? [];
		if (language === 'sh') steps.push({kind: 'commands', script: text, exitCode: 0, sample: ''});
		else if (exitCode && commands) Object.assign(commands, {exitCode: Number(exitCode), sample: text});
		else if (path) steps.push({kind: action.toLowerCase() === 'create' ? 'file' : 'description', path, text});
		else throw new Error(`The tutorial does not say what this block is for:\n${lead}\n${text}`);
	}
	return steps;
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
