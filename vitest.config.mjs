import {defineConfig} from 'vitest/config';

export default defineConfig({
	// Most tests wait on real processes, so the limits only catch a hang.
	test: {
		include: ['test/**/*.test.{ts,tsx}'],
		// These download other versions of Claude Code: npm run test:versions.
		exclude: ['test/versions/**'],
		globalSetup: 'test/support/shared-cache.ts',
		testTimeout: 120_000,
		hookTimeout: 60_000,
		maxWorkers: 3,
	},
});
