import type {Reporter} from 'vitest/node';

/** Fails the run if any test was skipped, so that a machine that lacks a tool cannot pass unnoticed. */
export const failOnSkip: Reporter = {
	onTestRunEnd(modules) {
		const skipped = modules.flatMap((module) => [...module.children.allTests('skipped')]);
		for (const {module, fullName} of skipped) console.error(`Skipped: ${module.relativeModuleId} > ${fullName}`);
		if (skipped.length > 0) process.exitCode = 1;
	},
};
