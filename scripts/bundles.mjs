// How the code is bundled. scripts/build.mjs and the benchmark share this.
import {readFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {build} from 'esbuild';

export const bundleOptions = {
	absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
	bundle: true,
	platform: 'node',
	target: 'node20.19',
	format: 'esm',
	mainFields: ['module', 'main'],
	define: {'process.env.NODE_ENV': '"production"', 'process.env.DEV': '"false"'},
	external: ['react-devtools-core', '@daytonaio/sdk'],
	// Bundled CommonJS packages call require() for Node's own modules.
	banner: {
		js: "import {createRequire as bundleRequire} from 'node:module'; const require = bundleRequire(import.meta.url);",
	},
	logLevel: 'warning',
};

/** Few commands need these, so each is a module of its own in dist/, which is read when it is imported. */
export const largePackages = ['openai', 'unpdf', 'html-to-text'];

const leaveOutLargePackages = {
	name: 'leave-out-large-packages',
	setup(bundler) {
		const filter = new RegExp(`^(?:${largePackages.join('|')})$`);
		bundler.onResolve({filter}, ({path}) => ({path: `./${path}.js`, external: true}));
	},
};

// Yoga, Ink's layout engine, awaits its WebAssembly at the top level, which only a module can do.
const loadYogaAtOnce = {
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
const dropDeveloperTools = {
	name: 'drop-developer-tools',
	setup(bundler) {
		bundler.onLoad({filter: /ink.build.reconciler\.js$/}, ({path}) => ({
			contents: readFileSync(path, 'utf8').replaceAll("process.env['DEV'] === 'true'", 'false'),
		}));
	},
};

/** For a CommonJS script that may hold Ink. */
export const scriptOptions = {
	...bundleOptions,
	format: 'cjs',
	banner: {},
	define: {...bundleOptions.define, 'import.meta.url': '__filename'},
	plugins: [loadYogaAtOnce, dropDeveloperTools, leaveOutLargePackages],
};

// A script that comes from V8's cache cannot call import(), so src/cli/launch.ts passes its own.
function wrapScript({outputFiles: [{text}], metafile}) {
	const lazy = Object.values(metafile.outputs)[0].imports.filter(({kind}) => kind === 'dynamic-import');
	const body = lazy.reduce((rest, {path}) => rest.replaceAll(`import("${path}")`, `importModule("${path}")`), text);
	return `(function (require, importModule, scriptUrl) { "use strict"; const module = {};\n${body}return module.exports;\n})\n`;
}

/** The command line's two files, unwritten: the program, and the launcher that runs it. */
export async function bundleCommandLine(outdir, plugins = []) {
	const [program, launcher] = await Promise.all([
		build({
			...scriptOptions,
			entryPoints: ['src/cli/main.ts'],
			define: {...scriptOptions.define, 'import.meta.url': 'scriptUrl'},
			plugins: [...scriptOptions.plugins, ...plugins],
			metafile: true,
			write: false,
		}),
		build({...bundleOptions, entryPoints: ['src/cli/launch.ts'], banner: {}, write: false}),
	]);
	return {
		inputs: program.metafile.inputs,
		outputFiles: [
			{path: join(outdir, 'main.cjs'), contents: wrapScript(program)},
			{path: join(outdir, 'cli.js'), contents: launcher.outputFiles[0].text},
		],
	};
}
