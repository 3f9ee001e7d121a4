import {defineConfig} from 'vitest/config';
import main from '../../vitest.config.mjs';

export default defineConfig({test: {...main.test, include: ['test/versions/*.test.ts'], exclude: []}});
