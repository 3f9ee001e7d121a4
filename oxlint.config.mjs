import {readdirSync} from 'node:fs';
import {defineConfig} from 'oxlint';

// The entries of src/, from the top down. Each may import only from later rows. See docs/architecture.md.
const layers = [
	['index.ts', 'cli'],
	['presets'],
	['ui'],
	['watch'],
	['commands'],
	['report'],
	['session'],
	['diagnose'],
	['agents'],
	['engine'],
	['stats'],
	['sandbox', 'store'],
	['project'],
	['rules'],
	['platform'],
	['core'],
];

const sources = readdirSync(new URL('src', import.meta.url), {recursive: true}).map((path) => path.split(/[/\\]/));
const unlisted = sources.find(([name]) => !name.startsWith('.') && !layers.flat().includes(name));
if (unlisted) throw new Error(`src/${unlisted[0]} is in no layer. Add it to the list in oxlint.config.mjs.`);

// One rule for each depth, since "../rules/" leaves a layer from its top folder, and stays inside it from a subfolder.
function importRules(name, forbidden) {
	const depths = new Set(sources.filter(([first]) => first === name).map((parts) => parts.length - 1));
	return [...depths].map((depth) => {
		const toSource = depth === 0 ? String.raw`\./` : String.raw`\.\./`.repeat(depth);
		const upward = {
			regex: `^${toSource}(${forbidden.join('|')})(/|$)`,
			message: `Imports point down the layers, and this one is not below ${name}. See docs/architecture.md.`,
		};
		const screen = {regex: '^(ink|react)(/|$)', message: 'Only ui may import ink or react.'};
		return {
			files: [`src/${name}${'/*'.repeat(depth)}`],
			rules: {'no-restricted-imports': ['error', {patterns: name === 'ui' ? [upward] : [upward, screen]}]},
		};
	});
}

const layerRules = layers.flatMap((row, index) => {
	const notBelow = layers.slice(0, index + 1).flat();
	return row.flatMap((name) =>
		importRules(
			name,
			notBelow.filter((other) => other !== name),
		),
	);
});

export default defineConfig({
	plugins: ['typescript', 'unicorn', 'oxc', 'import', 'react', 'vitest'],
	categories: {correctness: 'error'},
	ignorePatterns: ['dist', 'test/fixtures', 'hooks/*/*.cjs'],
	rules: {
		'typescript/no-explicit-any': 'error',
		'typescript/no-floating-promises': 'error',
		'typescript/no-misused-promises': 'error',
		'import/no-cycle': 'error',
		'import/no-duplicates': 'error',
		'vitest/expect-expect': ['error', {assertFunctionNames: ['expect', 'expect*']}],
		eqeqeq: 'error',
	},
	overrides: [
		{
			files: ['src/**'],
			rules: {
				'typescript/explicit-function-return-type': ['error', {allowExpressions: true}],
				'typescript/no-unsafe-assignment': 'error',
				'typescript/no-unsafe-member-access': 'error',
			},
		},
		...layerRules,
	],
});
