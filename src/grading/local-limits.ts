import type {Case} from '../core/case.ts';
import {onlyReads, toolName} from '../core/task.ts';
import type {Grader} from './graders.ts';
import {toolsOf} from './task-of.ts';

function looksAtFiles(grader: Grader): boolean {
	const subject = grader.type === 'regex' ? grader.target : grader.type === 'llm' ? grader.focus : undefined;
	return grader.type === 'file_exists' || subject === 'files' || typeof subject === 'object';
}

function needOf(item: Case, graders: readonly Grader[]): string | undefined {
	const {files = [], settings = {}} = item.grading ?? {};
	const tool = toolsOf(item).find((rule) => !onlyReads(rule));
	if (tool !== undefined) return `the tool ${toolName(tool)}`;
	if (files.length > 0 || (settings.add_dirs ?? settings.scaffold_script) !== undefined) return 'input files';
	return graders.some(looksAtFiles) ? 'a working folder' : undefined;
}

/** A local model gets the skills and nothing else, so a case that needs more would score low through no fault of theirs. */
export function lackOfLocalModel(item: Case, graders: readonly Grader[]): string | undefined {
	const need = needOf(item, graders);
	return need && `it needs ${need}, which a local model does not have`;
}
