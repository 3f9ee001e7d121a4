/** The kinds of problem with cases and their files: an id, and the heading that `check` groups them under. */
export const caseProblemKinds = {
	'case-not-run': 'Cases that are not run',
	'no-cases': 'The project has no cases',
	'no-positive-case': 'Skills with no positive case',
	'no-negative-case': 'Skills with no negative case',
} as const;
