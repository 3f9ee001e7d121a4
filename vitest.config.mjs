import {defineConfig} from 'vitest/config';
import {failOnSkip} from './test/support/fail-on-skip.ts';

// Most tests wait on real processes, so the limits only catch a hang.
export const shared = {
	globalSetup: 'test/support/shared-cache.ts',
	testTimeout: 120_000,
	hookTimeout: 60_000,
	maxWorkers: 3,
	reporters: ['default', ...(process.env.CI ? [failOnSkip] : [])],
};

const slow = 'test/**/*.slow.test.ts';
// These download other versions of Claude Code: npm run test:versions.
const versions = 'test/versions/**';
// These download the other agents: npm run test:agents.
const contract = 'test/contract/**';

export default defineConfig({
	test: {
		...shared,
		projects: [
			// Files share their worker, so that the source is not loaded again for each.
			{
				extends: true,
				test: {name: 'fast', isolate: false, include: ['test/**/*.test.{ts,tsx}'], exclude: [slow, versions, contract]},
			},
			{extends: true, test: {name: 'slow', include: [slow]}},
		],
	},
});
