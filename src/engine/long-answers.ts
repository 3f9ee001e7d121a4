import type {Arm} from '../core/arm.ts';
import {hashOf} from '../core/hash.ts';
import {memo} from '../core/memo.ts';
import {defaultDecideAfter} from '../core/settings.ts';
import type {StagedFile} from '../core/staging.ts';
import type {Job} from './plan.ts';

// A miss would be streamed and paid for to its end. A model that calls a skill does so after a sentence or two at most:
// in public recordings, the text before a Skill call in the same reply was never longer than 486 characters.

/** The characters of text after which a plain answer counts as "no skill". */
export const longestPlainAnswer = 1200;

const oneIn = 8;
const asksToDeliberate =
	/\b(?:each skill|step[- ]by[- ]step|out loud|(?:think|reason|plan|explain|evaluate|analy[sz]e|restate|list)\b[^.\n]{0,80}\b(?:before|first))\b|\b(?:before|first)\b[^.\n]{0,80}\b(?:think|reason|plan|explain|evaluate|analy[sz]e|restate|list)\b/i;

const known = new WeakMap<Arm, boolean>();

/** Whether nothing in the arm asks the model to write at length before it chooses, and the user has not asked to wait. */
export function mayCutByLength(arm: Arm): boolean {
	const {task, turns, readsWholeAnswers, decideAfterMs, staging} = arm;
	if (task || turns > 1 || readsWholeAnswers || decideAfterMs > 1000 * defaultDecideAfter) return false;
	const isInstruction = ({path}: StagedFile): boolean => /(?:^|\/)(?:(?:CLAUDE|AGENTS|GEMINI)\.md$|rules\/)/.test(path);
	const asks = (file: StagedFile): boolean => isInstruction(file) && asksToDeliberate.test(file.read().toString());
	return memo(known, arm, () => staging.hooks.length === 0 && !staging.files.some(asks));
}

/** A fixed sample of the shots that nothing waits for is not cut. It shows whether this model calls a skill late. */
export function runsToEnd({item, isUrgent}: Job, sampleIndex: number): boolean {
	return !isUrgent && Number.parseInt(hashOf(item.prompt, sampleIndex).slice(0, 4), 16) % oneIn === 0;
}
