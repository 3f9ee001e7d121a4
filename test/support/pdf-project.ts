import {skill, type Files} from './scratch.ts';
import type {Script} from './scripted-model.ts';

export const positive = {prompt: 'Fill in this PDF form', expect: 'pdf'};
export const negative = {prompt: 'What is two and two?', expect: 'none'};

/** The smallest project: one skill and one case. */
export const pdfProject: Files = {
	'.claude/skills/pdf/SKILL.md': skill('Fill in PDF forms', {name: 'pdf'}),
	'cases/all.yaml': [positive],
};

export const callPdf: Script = ({prompt}) => (prompt.includes('PDF') ? {calls: ['pdf']} : {});

export const runOnce = ['run', '--json', '--shots', '1'];

/** The smallest project with more positive cases, whose prompts are "PDF 0", "PDF 1" and so on. */
export function pdfCases(length: number): Files {
	return {
		...pdfProject,
		'cases/all.yaml': Array.from({length}, (_, index) => ({prompt: `PDF ${index}`, expect: 'pdf'})),
	};
}
