/** The kinds of problem with a skill-rules.json: an id, and the heading that `check` groups them under. */
export const ruleProblemKinds = {
	'rules-invalid': 'Rule files that cannot be read',
	'rules-other-format': 'Rule files that hold no skill rules',
	'rules-not-read': 'Rule files that another one hides',
	'rule-part-ignored': 'Parts of rules that are ignored',
	'rule-pattern-invalid': 'Rule patterns that do not compile',
	'rule-skill-unknown': 'Rules that name an unknown skill',
} as const;
