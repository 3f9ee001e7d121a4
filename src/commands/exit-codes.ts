export const exitCodes = {passed: 0, failed: 1, usage: 2, incomplete: 3, interrupted: 130} as const;

export type ExitCode = (typeof exitCodes)[keyof typeof exitCodes];

export function exitCodeOf({complete}: {readonly complete: boolean}, failed: boolean): ExitCode {
	if (!complete) return exitCodes.incomplete;
	return failed ? exitCodes.failed : exitCodes.passed;
}
