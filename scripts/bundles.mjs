// How the code is bundled. scripts/build.mjs and the benchmark share this.
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {build} from 'esbuild';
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

const widthShim = join(bundleOptions.absWorkingDir, 'src', 'platform', 'string-width.ts');
const replaceStringWidth = {
	name: 'replace-string-width',
	setup: (bundler) =>
		bundler.onResolve({filter: /^string-width$/}, ({importer}) =>
			importer === widthShim ? undefined : {path: widthShim},
		),
};

/** The command line and the library, unwritten. Without the two width shims, a key press costs over twice the time. */
export function bundleProgram(outdir, plugins = []) {
	return build({
		...bundleOptions,
		entryPoints: {cli: 'src/cli/main.ts', index: 'src/index.ts'},
		outdir,
		splitting: true,
		inject: ['src/platform/segmenter.ts'],
		plugins: [replaceStringWidth, ...plugins],
		metafile: true,
		write: false,
	});
}

/**
 * A preset hook, unwritten: one CommonJS file, which starts soonest and needs nothing installed. It is copied into projects,
 * so it holds its own notices.
 */
export async function bundleHook(name) {
	const root = bundleOptions.absWorkingDir;
	const source = `src/presets/${name}-hook.ts`;
	const {metafile, outputFiles} = await build({
		...bundleOptions,
		entryPoints: [source],
		format: 'cjs',
		banner: {},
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
