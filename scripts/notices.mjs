// The licence notices of the packages in a bundle. A missing or empty one fails the build.
import {existsSync, readdirSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {vendoredCode} from './vendored-code.mjs';

const packagePath = /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\/(.*)$/;
const vendorFolder = /^(?:.*\/)?_?(?:vendor(?:ed)?|third[-_]party)\/[^/]+/i;

function readText(path, title) {
	const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
	if (text.trim() === '') throw new Error(`${title} is bundled with no licence text. Copy its licence to ${path}.`);
	return text;
}

function keptText(root, name, title) {
	return readText(join(root, 'scripts', 'licences', `${name.replace('/', '-')}.txt`), title);
}

function requireKnownVendors(name, files) {
	const known = (vendoredCode[name] ?? []).map(({folder}) => folder);
	const unknown = files.map((file) => vendorFolder.exec(file)?.[0]).find((one) => one && !known.includes(one));
	if (unknown) throw new Error(`${name} has vendored code in ${unknown}. Add it to scripts/vendored-code.mjs.`);
}

function noticesOfPackage(root, folder, files) {
	const read = (file) => readFileSync(join(root, folder, file), 'utf8');
	const {name, version, license} = JSON.parse(read('package.json'));
	const title = `${name} ${version}`;
	requireKnownVendors(name, files);
	const textsOf = (pattern) =>
		readdirSync(join(root, folder), {withFileTypes: true})
			.filter((entry) => entry.isFile() && pattern.test(entry.name))
			.map((entry) => read(entry.name))
			.filter((text) => text.trim() !== '');
	const own = textsOf(/^(?:licen[cs]e|copying)/i);
	const texts = [...(own.length > 0 ? own : [keptText(root, name, title)]), ...textsOf(/^notice/i)];
	return [
		`${title} (${license})\n\n${texts.join('\n')}`,
		...(vendoredCode[name] ?? []).map(
			(part) => `${part.name}, in ${title} (${part.license})\n\n${keptText(root, part.text, part.name)}`,
		),
	];
}

/** `paths` are the inputs of an esbuild metafile, relative to `root`. */
export function noticesFor(root, paths) {
	const packages = new Map();
	for (const path of paths) {
		const [, folder, file] = packagePath.exec(path) ?? [];
		if (folder) packages.set(folder, [...(packages.get(folder) ?? []), file]);
	}
	const notices = [...packages].flatMap(([folder, files]) => noticesOfPackage(root, folder, files));
	return [...new Set(notices)].join(`\n${'-'.repeat(78)}\n\n`);
}
