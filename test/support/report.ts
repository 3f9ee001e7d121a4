// The JSON of `run` and `try` as its readers know it, written apart from the code that prints it.
export type ReportedShot = {
	outcome: string | null;
	skills: string[];
	reason?: string;
	latencyMs: number;
	costUsd: number;
	cached: boolean;
	cut: boolean;
	verified: boolean;
	calls: string[];
	hooks: {event: string; delivery: string; text: string}[];
};

export type ReportedCase = {
	id: string;
	prompt: string;
	passed: number | null;
	measured: number;
	rate: number | null;
	skipped?: string;
	shots: ReportedShot[];
};

export type ReportedArm = {
	variant: string;
	hook: string;
	model: string;
	offline: boolean;
	summary: Record<string, unknown>;
	cases: ReportedCase[];
};

export type Report = {
	schemaVersion: number;
	claudeVersion: string;
	complete: boolean;
	costUsd: number;
	billing: string;
	sandbox: string;
	gateway?: string;
	notes: string[];
	stopped?: string;
	arms: [ReportedArm, ...ReportedArm[]];
};

/** The first shot of each case, by prompt. */
export function firstShots({arms}: Report): Record<string, ReportedShot | undefined> {
	return Object.fromEntries(arms[0].cases.map(({prompt, shots}) => [prompt, shots[0]]));
}

/** The outcome of each case's first shot, by prompt. */
export function outcomes({arms}: Report): Record<string, string | null | undefined> {
	return Object.fromEntries(arms[0].cases.map(({prompt, shots}) => [prompt, shots[0]?.outcome]));
}
