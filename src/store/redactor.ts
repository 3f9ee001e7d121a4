import {appendFileSync, readFileSync, writeSync} from 'node:fs';
import {isDeepStrictEqual} from 'node:util';
import {mapStrings, withJsonEscapes} from '../core/credentials.ts';
import {unique} from '../core/lists.ts';
import {generatedSecretsIn, redactAndCount, redacted, redactKnown, redactUnfinished} from '../core/redact.ts';
import type {Step, Trace, Transcript} from '../core/shot.ts';
import {parseJson} from '../core/text.ts';
import {withOpenFile} from '../platform/files.ts';
import {encryptOriginal} from './originals.ts';
import {poolEntrySchema} from './stored-shots.ts';

type Hide = (text: string) => string;

// A transcript's messages are JSON, and a tool's input inside them may be JSON again.
function withEscapes(values: readonly string[]): string[] {
	return withJsonEscapes(withJsonEscapes(values));
}

// The name of a skill that exists decides the outcome, so it stays.
function redactStep(step: Step, hide: Hide, isMeasured: boolean): Step {
	if (step.kind === 'text') return {...step, text: hide(step.text)};
	if (step.kind === 'tool') return {...step, name: hide(step.name), input: hide(step.input)};
	return isMeasured && step.rejected !== 'unknown' ? step : {...step, name: hide(step.name)};
}

function withOriginal(given: Transcript, hide: Hide, original?: string): Pick<Trace, 'transcript' | 'original'> {
	const {files, ...rest} = given;
	const entries = Object.entries(files).map(([path, text]) => [hide(path), hide(text)] as const);
	const transcript = {...mapStrings(rest, hide), files: Object.fromEntries(entries)};
	const isSame = isDeepStrictEqual(given, transcript);
	return {transcript, original: original ?? (isSame ? undefined : encryptOriginal(given))};
}

function textsOf({hooks, steps, reason = '', transcript}: Trace): string[] {
	return [
		reason,
		...hooks.flatMap(({text, stderr}) => [text, stderr]),
		...steps.map((step) => (step.kind === 'text' ? step.text : step.kind === 'tool' ? step.input : '')),
		transcript?.trace ?? '',
	];
}

/** Hides known secrets, and all that has the shape of a credential. A hook can print one, and a model can repeat it. */
export class Redactor {
	private known: readonly string[] = [];

	constructor(values: readonly string[] = []) {
		this.add(values);
	}

	add(values: readonly string[]): void {
		this.known = unique([...this.known, ...withEscapes(values)]);
	}

	readonly text: Hide = (text) => redactAndCount(text, this.known).text;

	/** For HTML, XML, Markdown or JSON, in which a shape such as `PASSWORD=…` could take the markup after it. */
	readonly markup: Hide = (text) => redactKnown(text, this.known);

	/** The steps of a reply that is still arriving. */
	steps(steps: readonly Step[]): Step[] {
		const hide: Hide = (text) => redactUnfinished(text, this.known);
		return steps.map((step) => redactStep(step, step.kind === 'text' ? hide : this.text, false));
	}

	/** A secret that the prompt or one part of the trace shows by its shape is also hidden where it stands alone. */
	trace<T extends Trace>(trace: T, prompt = ''): T {
		const known = [...this.known, ...withEscapes([prompt, ...textsOf(trace)].flatMap(generatedSecretsIn))];
		const hide: Hide = (text) => redactAndCount(text, known).text;
		const hideCut: Hide =
			trace.end === 'cut' || trace.end === 'failed' ? (text) => redactUnfinished(text, known) : hide;
		return {
			...trace,
			...(trace.transcript && withOriginal(trace.transcript, hide, trace.original)),
			steps: trace.steps.map((step) => redactStep(step, step.kind === 'text' ? hideCut : hide, trace.end !== 'failed')),
			hooks: trace.hooks.map(({text, stderr, detail, ...run}) => ({
				...run,
				...mapStrings({text, stderr, detail}, hide),
			})),
			thinking: trace.thinking && hideCut(trace.thinking),
			reason: trace.reason && hide(trace.reason),
			model: trace.model && this.markup(trace.model),
		};
	}
}

/** `appended` is the entry with the shot's encrypted original, for which the line has no room. */
function editOf(line: Buffer, redactor: Redactor): {content: Buffer; appended?: string} | undefined {
	const text = line.toString();
	const content = Buffer.alloc(line.length, ' ');
	const parsed = parseJson(text);
	// No reader uses a line that a crash cut short.
	if (parsed === undefined) return redactor.text(text) === text ? undefined : {content};
	const entry = poolEntrySchema.safeParse(parsed).data;
	if (entry?.type !== 'shot') return undefined;
	const {original, ...shot} = redactor.trace(entry.shot);
	const whole = JSON.stringify({...entry, shot: {...shot, original: entry.shot.original}});
	const fitting = Buffer.byteLength(whole) <= line.length ? whole : whole.replaceAll(redacted, '***');
	if (isDeepStrictEqual(parseJson(fitting), JSON.parse(JSON.stringify(entry)))) return undefined;
	content.write(fitting);
	if (original === entry.shot.original) return {content};
	return {content, appended: JSON.stringify({type: 'original', prompt: entry.prompt, id: shot.id, original})};
}

/** The writes that redact stored shots. Other processes may be appending to the file, so each line keeps its place. */
export function planShotEdits(path: string, redactor: Redactor): (() => void)[] {
	const bytes = readFileSync(path);
	const writes: (() => void)[] = [];
	for (const {0: line, index} of bytes.toString('latin1').matchAll(/[^\n]+/g)) {
		const {content, appended} = editOf(bytes.subarray(index, index + line.length), redactor) ?? {};
		// The original goes first, so that a kill between the two writes changes no grade.
		if (appended) writes.push(() => appendFileSync(path, `\n${appended}\n`));
		if (content)
			writes.push(() => withOpenFile(path, 'r+', (file) => writeSync(file, content, 0, content.length, index)));
	}
	return writes;
}
