import {defineConfig} from 'vitest/config';
import {shared} from '../../vitest.config.mjs';

// These agents need seconds of CPU to start, so more workers would only make each other time out.
export default defineConfig({
	test: {
		...shared,
		globalSetup: [shared.globalSetup, 'test/contract/install.mjs'],
		include: ['test/contract/**/*.test.ts'],
		testTimeout: 300_000,
		maxWorkers: 2,
	},
});
