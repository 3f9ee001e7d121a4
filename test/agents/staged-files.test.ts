import {expect, test} from 'vitest';
import {filesKey} from '../../src/agents/shared/staged-files.ts';
import {presetHooks} from '../../src/project/hooks/find-hook.ts';

test.for([
	['rules.cjs', 'f28ec832f59a87e9e840e13d'],
	['llm-eval.cjs', '04289c432e7d66597ac93f9d'],
] as const)('the shipped %s has its released key, however it was built', ([name, released]) => {
	const {hash = ''} = presetHooks().files.find(({path}) => path.endsWith(name)) ?? {};
	const keyOf = (content: string): string => filesKey([{path: 'copy.cjs', hash: content, executable: false}]);

	expect(keyOf(hash)).toBe(keyOf(released));
	expect(keyOf('edited')).not.toBe(keyOf(released));
});
