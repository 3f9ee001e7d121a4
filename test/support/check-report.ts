import type {Finished} from './cli.ts';

// The JSON of `check` as its readers know it, written apart from the code that prints it.
export type CheckReport = {
	schemaVersion: number;
	skills: {name: string; path: string; description: string; shown: string | null; status: string; usable: boolean}[];
	passed: boolean;
	muted: number;
	model: string;
	defaultModel?: string;
	cases: {id: string; prompt: string; expect: string[]; any: string[]; forbid: string[]; file: string}[];
	problems: {id: string; severity: string; file: string; line?: number; message: string}[];
	budget: {used: number; limit: number};
	staged: string[];
	leftOut: {path: string; why: string}[];
	hooks?: {event: string; delivery: string; text: string}[];
};

export function checkReport({json}: Finished): CheckReport {
	return json as unknown as CheckReport;
}

/** Each problem as "severity file:line: message". */
export function problemsOf({problems}: CheckReport): string[] {
	return problems.map(({severity, file, line, message}) => `${severity} ${file}${line ? `:${line}` : ''}: ${message}`);
}
