// The build puts this in place of Intl.Segmenter in all bundled code, Ink's included.

// Latin letters, punctuation, arrows, box drawing and symbols. No two of these form one grapheme, as "\r\n" does.
// oxlint-disable-next-line no-control-regex
const joinable = /[^\n\u001B -\u02FF\u2010-\u2027\u2190-\u2BFF]/;

type Segments = Iterable<Intl.SegmentData> & Pick<Intl.Segments, 'containing'>;

// Read through globalThis, which the build leaves alone.
const {Intl: native} = globalThis;

function charactersOf(input: string): Segments {
	const segments: Intl.SegmentData[] = [];
	for (let index = 0; index < input.length; index++) segments.push({segment: input.charAt(index), index, input});
	return {[Symbol.iterator]: () => segments.values(), containing: (index = 0) => segments[index]};
}

/** Ink splits every line of every frame into graphemes, which Intl does slowly. Most lines have one for each character. */
class Segmenter {
	private exact: Intl.Segmenter | undefined;

	constructor(
		private readonly locales?: Intl.LocalesArgument,
		private readonly options?: Intl.SegmenterOptions,
	) {}

	segment(input: string): Segments {
		if ((this.options?.granularity ?? 'grapheme') === 'grapheme' && !joinable.test(input)) return charactersOf(input);
		this.exact ??= new native.Segmenter(this.locales, this.options);
		return this.exact.segment(input);
	}
}

export {Segmenter as 'Intl.Segmenter'};
