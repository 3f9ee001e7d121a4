import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {expect, test} from 'vitest';
import manifest from '../../package.json' with {type: 'json'};
import {repository} from '../library/consumer.ts';

type Locked = {version: string; resolved?: string; optionalDependencies?: object};

const {packages} = JSON.parse(readFileSync(join(repository, 'package-lock.json'), 'utf8')) as {
	packages: Record<string, Locked>;
};

// scripts/global-git-install.mjs says why.
test("package.json names each of Claude Code's platform packages, at its version", () => {
	const name = '@anthropic-ai/claude-code';
	const claude = packages[`node_modules/${name}`];
	expect(manifest.optionalDependencies).toEqual({[name]: claude?.version, ...claude?.optionalDependencies});
});

test("the lock file has no download address, so that it works with each user's registry", () => {
	expect(Object.values(packages).flatMap(({resolved}) => resolved ?? [])).toEqual([]);
});
