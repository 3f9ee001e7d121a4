// How the code is bundled. scripts/build.mjs and the benchmark share this.
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {build} from 'esbuild';
import {
	compileBusySchemas,
	dropDeveloperTools,
	dropUnusedTables,
	leaveOutLargePackages,
	loadOnFirstCall,
	loadYogaAtOnce,
	replaceStringWidth,
	shareCellStyles,
	skipVisibleCells,
} from './dependency-plugins.mjs';
import {noticesFor} from './notices.mjs';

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

/** For a CommonJS script that may hold Ink. */
export const scriptOptions = {
	...bundleOptions,
	format: 'cjs',
	banner: {},
	define: {...bundleOptions.define, 'import.meta.url': '__filename'},
	// Names are kept, for the stack in a bug report.
	minifyWhitespace: true,
	minifySyntax: true,
	lineLimit: 500,
	legalComments: 'none',
	// Tagged templates become strings, which leaves characters outside ASCII in regular expressions only.
	supported: {'template-literal': false},
	plugins: [loadYogaAtOnce, dropDeveloperTools],
};

/** The same, with skillwatch's changes that make Ink and other dependencies faster. */
export const programOptions = {
	...scriptOptions,
	inject: ['src/platform/segmenter.ts'],
	plugins: [
		...scriptOptions.plugins,
		shareCellStyles,
		skipVisibleCells,
		compileBusySchemas,
		replaceStringWidth,
		loadOnFirstCall,
		leaveOutLargePackages,
	],
};

// An ASCII script is read without decoding, and takes half the memory.
function toAscii(code) {
	return code.replaceAll(/[\u0080-\uFFFF]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

// A script that comes from V8's cache cannot call import(), so src/cli/launch.ts passes its own.
function wrapScript({outputFiles: [{text}], metafile}) {
	const lazy = Object.values(metafile.outputs)[0].imports.filter(({kind}) => kind === 'dynamic-import');
	const body = lazy.reduce((rest, {path}) => rest.replaceAll(`import("${path}")`, `importModule("${path}")`), text);
	return `(function (require, importModule, scriptUrl) { "use strict"; const module = {};\n${toAscii(body)}return module.exports;\n})\n`;
}

/** The command line's two files, unwritten: the program, and the launcher that runs it. */
export async function bundleCommandLine(outdir, plugins = []) {
	const [program, launcher] = await Promise.all([
		build({
			...programOptions,
			entryPoints: ['src/cli/main.ts'],
			define: {...programOptions.define, 'import.meta.url': 'scriptUrl'},
			plugins: [...programOptions.plugins, ...plugins],
			metafile: true,
			write: false,
		}),
		build({
			...bundleOptions,
			entryPoints: ['src/cli/launch.ts'],
			// An import of one of Node's modules loads even the parts that it has only on demand, such as Web Crypto.
			format: 'iife',
			banner: {
				js: "const launcherUrl = import.meta.url, require = process.getBuiltinModule ?? (await import('node:module')).createRequire(launcherUrl);",
			},
			define: {'import.meta.url': 'launcherUrl'},
			metafile: true,
			write: false,
		}),
	]);
	return {
		inputs: {...program.metafile.inputs, ...launcher.metafile.inputs},
		outputFiles: [
			{path: join(outdir, 'main.cjs'), contents: wrapScript(program)},
			{path: join(outdir, 'cli.js'), contents: launcher.outputFiles[0].text},
		],
	};
}

/**
 * A preset hook, unwritten: one CommonJS file, which starts soonest and needs nothing installed. It is copied into projects,
 * so it holds its own notices. Stored results depend on its text.
 */
export async function bundleHook(name) {
	const root = bundleOptions.absWorkingDir;
	const source = `src/presets/${name}-hook.ts`;
	const {metafile, outputFiles} = await build({
		...bundleOptions,
		entryPoints: [source],
		format: 'cjs',
		banner: {},
		plugins: [dropUnusedTables],
		minifySyntax: true,
		metafile: true,
		write: false,
	});
	const {inputs} = Object.values(metafile.outputs)[0];
	const notices = noticesFor(root, Object.keys(inputs)).replaceAll('*/', '* /');
	return {
		inputs,
		path: join(root, 'hooks', name, `${name}.cjs`),
		text: `// Built by skillwatch from ${source}.\n${outputFiles[0].text}/*\n${notices}*/\n`,
	};
}
