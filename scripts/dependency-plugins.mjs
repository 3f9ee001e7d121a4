// The changes that the build makes to its dependencies. Each fails the build if it no longer applies.
import {readFileSync} from 'node:fs';
import {basename, dirname, join} from 'node:path';
import {fileURLToPath} from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

function editFile(filter, ...edits) {
	const edit = ({path}) => ({
		contents: edits.reduce(
			(text, [from, to]) => {
				const edited = text.replaceAll(from, to);
				if (edited === text) throw new Error(`${path} no longer has ${from}. Update scripts/dependency-plugins.mjs.`);
				return edited;
			},
			readFileSync(path, 'utf8'),
		),
	});
	return {name: `edit ${filter.source}`, setup: (bundler) => bundler.onLoad({filter}, edit)};
}

/** Few commands need these, so each is a module of its own in dist/, which is read when it is imported. */
export const largePackages = {
	openai: 'openai',
	unpdf: 'unpdf',
	'html-to-text': 'html-to-text',
	'mcp-sdk': 'src/agents/claude-code/mcp/mcp-sdk.ts',
};

export const leaveOutLargePackages = {
	name: 'leave-out-large-packages',
	setup(bundler) {
		const filter = new RegExp(`^(?:\\./)?(?:${Object.keys(largePackages).join('|')})(?:\\.ts)?$`);
		bundler.onResolve({filter}, ({path}) => ({path: `./${basename(path, '.ts')}.js`, external: true}));
	},
};

// Yoga, Ink's layout engine, awaits its WebAssembly at the top level, which only a module can do.
export const loadYogaAtOnce = {
	name: 'load-yoga-at-once',
	setup(bundler) {
		bundler.onLoad({filter: /yoga-layout.dist.src.index\.js$/}, ({path}) => {
			const loader = readFileSync(join(dirname(path), '../binaries/yoga-wasm-base64-esm.js'), 'utf8');
			const [, wasm] = /base64,([\w+/=]{100,})/.exec(loader);
			const contents = `
				import loadYoga from '../binaries/yoga-wasm-base64-esm.js';
				import wrapAssembly from './wrapAssembly.js';
				const assembly = {
					instantiateWasm(imports, receive) {
						const instance = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from('${wasm}', 'base64')), imports);
						receive(instance);
						return instance.exports;
					},
				};
				loadYoga(assembly);
				export default wrapAssembly(assembly);
				export * from './generated/YGEnums.js';`;
			return {contents};
		});
	},
};

// So does Ink, for React's developer tools. It imports `process`, which keeps `define` from removing that code.
export const dropDeveloperTools = editFile(/ink.build.reconciler\.js$/, ["process.env['DEV'] === 'true'", 'false']);

// Ink copies and tests each cell of each frame. Nothing changes a cell's styles, so cells can share them.
export const shareCellStyles = editFile(
	/ansi-tokenize.build.styledChars\.js$/,
	['...token,', 'type: "char", value: token.value, fullWidth: token.fullWidth,'],
	['styles: [...codes]', 'styles: codes'],
);

// No invisible character comes before the soft hyphen, or among the arrows, box drawing and symbols.
export const skipVisibleCells = editFile(/ink.build.output\.js$/, [
	'.filter(character => ',
	String.raw`.filter(character => character.value < '\xAD' || (character.value >= '\u2190' && character.value < '\u2C00') || `,
]);

// zod compiles a parser for each object schema on its first use. Most are used too seldom to gain by that.
export const compileBusySchemas = editFile(
	/zod.v4.core.schemas\.js$/,
	['let fastpass;', 'let fastpass, parses = 0;'],
	['ctx.jitless !== true)', 'ctx.jitless !== true && ++parses > 200)'],
);

// These packages are slow to set up, and the first frame seldom calls them. An import of another name fails the build.
const lazyFunctions = {
	chokidar: ['watch'],
	execa: ['execa', 'execaSync'],
	'string-width': ['default'],
	tinyglobby: ['globSync'],
};

export const loadOnFirstCall = {
	name: 'load-on-first-call',
	setup(bundler) {
		const filter = new RegExp(`^(?:${Object.keys(lazyFunctions).join('|')})$`);
		bundler.onResolve({filter, namespace: 'file'}, ({path}) => ({path, namespace: 'lazy'}));
		bundler.onLoad({filter: /./, namespace: 'lazy'}, ({path}) => ({
			resolveDir: root,
			contents: lazyFunctions[path]
				.map(
					(name) => `const _${name} = (...args) => require('${path}').${name}(...args); export {_${name} as ${name}};`,
				)
				.join('\n'),
		}));
	},
};

export const replaceStringWidth = {
	name: 'replace-string-width',
	setup(bundler) {
		const path = join(root, 'src', 'platform', 'string-width.ts');
		bundler.onResolve({filter: /^string-width$/, namespace: 'file'}, ({importer}) =>
			importer === path ? undefined : {path},
		);
	},
};

// The formatter's tables are built on import, though no hook formats anything.
export const dropUnusedTables = {
	name: 'drop-unused-tables',
	setup(bundler) {
		bundler.onLoad({filter: /jsonc-parser.*string-intern\.js$/}, () => ({
			contents: 'export let cachedSpaces, cachedBreakLinesWithSpaces, supportedEols;',
		}));
	},
};
