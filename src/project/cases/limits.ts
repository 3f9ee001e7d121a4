/** A file over these limits is rejected before it can take minutes or all memory. docs/cases.md lists them. */
export const limits = {
	fileBytes: 10_000_000,
	historyBytes: 100_000_000,
	cases: 20_000,
	skills: 1000,
	promptCharacters: 100_000,
	depth: 32,
	/** Problems reported for one settings or rules file. Each costs a search for its line. */
	problems: 1000,
	/** Values in a YAML file once its aliases are expanded. */
	values: 2_000_000,
	/** Characters in a YAML file once its aliases are expanded. */
	characters: 50_000_000,
} as const;

export const tooManyCases = `has more than ${limits.cases} cases. Keep a smaller set, or name one with --cases.`;
export const tooDeep = `is nested more than ${limits.depth} levels deep. Flatten it into a list of cases.`;
