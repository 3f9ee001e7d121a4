import {readFileSync} from 'node:fs';
import {join, resolve} from 'node:path';
import {isMap, isNode, LineCounter, parseDocument} from 'yaml';
import {didYouMean, refuse, UserError, type Problem} from '../core/problem.ts';
import {settingsSchema, type Settings} from '../core/settings.ts';
import {decodeData, withPlainSpaces} from '../core/decode.ts';
import {truthOf} from './cases/spellings.ts';
import {isFile} from './disk.ts';
import type {JsonObject} from './json-file.ts';

const keys = Object.keys(settingsSchema.shape);

// A number may be in quotes, and "yes" or "off" is text to YAML.
function readingsOf(typed: unknown): unknown[] {
	if (typeof typed !== 'string') return [typed];
	return [typed, /^\d+(?:\.\d+)?$/.test(typed) ? Number(typed) : typed, truthOf(typed) ?? typed];
}

function readConfig(root: string): Partial<Settings> {
	const file = ['skillwatch.yaml', 'skillwatch.yml'].find((name) => isFile(join(root, name)));
	if (file === undefined) return {};
	const lineCounter = new LineCounter();
	const document = parseDocument(withPlainSpaces(decodeData(readFileSync(join(root, file)))), {
		lineCounter,
		prettyErrors: false,
	});
	const problem = (offset: number, message: string): Problem => ({
		severity: 'error',
		file,
		line: lineCounter.linePos(offset).line,
		message,
	});
	const [error] = document.errors;
	if (error) throw refuse([problem(error.pos[0], `is not valid YAML (${error.message}). Mend this line.`)]);
	if (document.contents === null) return {};
	if (!isMap(document.contents)) throw refuse([problem(0, 'must hold settings such as "model: haiku", one a line.')]);

	const problems: Problem[] = [];
	const values: JsonObject = {};
	for (const pair of document.contents.items) {
		const written = String(pair.key);
		const key = keys.find((name) => name.toLowerCase() === written.toLowerCase().replaceAll(/[-_]/g, ''));
		const typed: unknown = isNode(pair.value) ? pair.value.toJS(document) : undefined;
		const raw = readingsOf(typed).find((value) => settingsSchema.safeParse({[key ?? written]: value}).success) ?? typed;
		const parsed = settingsSchema.safeParse({[key ?? written]: raw ?? undefined});
		if (key === undefined)
			problems.push(problem(pair.key.range[0], `there is no setting "${written}".${didYouMean(written, keys)}`));
		else if (parsed.error)
			problems.push(problem(pair.key.range[0], `"${written}" ${parsed.error.issues[0]?.message}.`));
		else values[key] = raw ?? undefined;
	}
	if (problems.length > 0) throw refuse(problems);
	return withPathsFrom(root, settingsSchema.parse(values));
}

function withPathsFrom(folder: string, settings: Settings): Settings {
	const claude = settings.claude && /[/\\]/.test(settings.claude) ? resolve(folder, settings.claude) : settings.claude;
	return {...settings, claude, cases: settings.cases.map((path) => resolve(folder, path))};
}

/** Flags over skillwatch.yaml over the defaults. */
export function readSettings(root: string, flags: JsonObject): Settings {
	const given = Object.entries(flags).filter(([key, value]) => keys.includes(key) && value !== undefined);
	const {data, error} = settingsSchema.safeParse({...readConfig(root), ...Object.fromEntries(given)});
	if (data) {
		// A path on the command line is tried from here first, and then from the project.
		const cases = data.cases.map((path) => (isFile(path) ? resolve(path) : resolve(root, path)));
		return withPathsFrom(process.cwd(), {...data, cases});
	}
	const [issue] = error.issues;
	const flag = String(issue?.path[0]).replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
	throw new UserError(`--${flag} ${issue?.message}.`);
}
