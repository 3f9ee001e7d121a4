// Code of other projects inside the bundled packages, by package. `text` names a file in scripts/licences, which is a copy
// of that project's own licence. `folder` is where the package keeps the code, if that is a vendor folder.
export const vendoredCode = {
	chalk: [
		{name: 'ansi-styles', license: 'MIT', text: 'chalk', folder: 'source/vendor/ansi-styles'},
		{name: 'supports-color', license: 'MIT', text: 'chalk', folder: 'source/vendor/supports-color'},
	],
	entities: [{name: 'he', license: 'MIT', text: 'he'}],
	ink: [{name: 'Enquirer', license: 'MIT', text: 'enquirer'}],
	openai: [
		{name: 'partial-json', license: 'MIT', text: 'partial-json', folder: '_vendor/partial-json-parser'},
		{name: 'qs', license: 'BSD-3-Clause', text: 'qs'},
	],
	unpdf: [
		{name: 'PDF.js, copyright Mozilla Foundation', license: 'Apache-2.0', text: 'pdfjs'},
		{name: 'Brotli decoder of PDF.js', license: 'MIT', text: 'brotli'},
		{name: 'JBIG2 loader of PDF.js', license: 'Apache-2.0', text: 'pdfjs-jbig2'},
		{name: 'OpenJPEG loader of PDF.js', license: 'BSD-2-Clause', text: 'pdfjs-openjpeg'},
		{name: 'qcms loader of PDF.js', license: 'BSD-2-Clause', text: 'pdfjs-qcms'},
	],
	zod: [{name: 'Valibot', license: 'MIT', text: 'valibot'}],
};
