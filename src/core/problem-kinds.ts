import {caseProblemKinds} from './case-problem-kinds.ts';
import {ruleProblemKinds} from './rule-problem-kinds.ts';

/** Each kind of problem: the id that `mute` takes, and the heading that `check` groups it under. Ids are never renamed. */
export const problemKinds = {
	...caseProblemKinds,
	...ruleProblemKinds,
} as const;

export type ProblemId = keyof typeof problemKinds;
