import {existsSync, readdirSync, readFileSync} from 'node:fs';
import {expect, test} from 'vitest';

const repository = new URL('../../', import.meta.url);
const manual = readdirSync(new URL('docs', repository)).filter((name) => name.endsWith('.md'));
const pages = ['README.md', ...manual.map((name) => `docs/${name}`)];

function readProse(page: URL): string {
	return readFileSync(page, 'utf8').replaceAll(/^ *(`{3,})[^]*?^ *\1$/gm, '');
}

function relativeLinks(page: URL): string[] {
	const prose = readProse(page).replaceAll(/(`+).*?\1/g, '');
	return (prose.match(/(?<=\]\()[^\s)]+/g) ?? []).filter((link) => !/^[a-z]+:/.test(link));
}

/** As GitHub makes them. A repeated heading gets a number. */
function anchors(page: URL): string[] {
	const names = (readProse(page).match(/(?<=^#+ ).+/gm) ?? []).map((heading) =>
		heading
			.toLowerCase()
			.replaceAll(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, '')
			.replaceAll(' ', '-'),
	);
	return names.map((name, index) => {
		const earlier = names.slice(0, index).filter((other) => other === name).length;
		return earlier > 0 ? `#${name}-${earlier}` : `#${name}`;
	});
}

function resolves(target: URL): boolean {
	return existsSync(target) && (target.hash === '' || anchors(target).includes(decodeURIComponent(target.hash)));
}

test('every relative link and anchor in the README and the manual resolves', () => {
	const broken = pages.flatMap((name) => {
		const page = new URL(name, repository);
		return relativeLinks(page)
			.filter((link) => !resolves(new URL(link, page)))
			.map((link) => `${name}: ${link}`);
	});
	expect(broken).toEqual([]);
});

test('the README links to every page of the manual', () => {
	const linked = relativeLinks(new URL('README.md', repository));
	expect(pages.slice(1).filter((name) => !linked.includes(name))).toEqual([]);
});
