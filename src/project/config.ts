import {readFileSync} from 'node:fs';
import {totalmem} from 'node:os';
import {join, resolve} from 'node:path';
import {isScalar, isSeq} from 'yaml';
import * as z from 'zod';
import {offlineModel} from '../core/arm.ts';
import {parseFlags} from '../core/parse-flags.ts';
import {didYouMean, refuse, type Problem} from '../core/problem.ts';
import {defaultModelOf, firstConcurrency, settingsSchema, type Settings} from '../core/settings.ts';
import {clip, decodeData, withPlainSpaces} from '../core/text.ts';
import {fromWorkingFolder} from '../platform/environment.ts';
import {truthOf} from './cases/spellings.ts';
import {ParseError} from './cases/tree.ts';
import {isFile} from './files/disk.ts';
import {asObject, type JsonObject} from './files/json-file.ts';
import {readYamlMap, type YamlEntry} from './yaml/read-map.ts';

const keys = Object.keys(settingsSchema.shape);

// A number may be in quotes, and "yes" or "off" is text to YAML.
function readingsOf(typed: unknown): unknown[] {
	if (typeof typed !== 'string') return [typed];
	return [typed, /^\d+(?:\.\d+)?$/.test(typed) ? Number(typed) : typed, truthOf(typed) ?? typed];
}

// Unquoted, a value such as !*.test.js is a tag on an empty value.
function findBareTag(node: unknown): string | undefined {
	const scalars = (isSeq(node) ? node.items : [node]).filter(isScalar);
	return scalars.find(({tag, type, source}) => tag?.startsWith('!') && type === 'PLAIN' && source === '')?.tag;
}

function readEntries(root: string, file: string): YamlEntry[] {
	try {
		const entries = readYamlMap(withPlainSpaces(decodeData(readFileSync(join(root, file)))));
		if (!entries) throw new ParseError(1, 'must contain settings such as "model: haiku", one per line.');
		return entries;
	} catch (error) {
		if (!(error instanceof ParseError)) throw error;
		throw refuse([{id: 'config', severity: 'error', file, line: error.line, message: error.message}]);
	}
}

function readConfig(root: string): Partial<Settings> {
	const file = ['skillwatch.yaml', 'skillwatch.yml'].find((name) => isFile(join(root, name)));
	if (file === undefined) return {};
	const problems: Problem[] = [];
	const values: JsonObject = {};
	const seen = new Set<string>();
	for (const {key: written, value: typed, line, node} of readEntries(root, file)) {
		const report = (message: string): void =>
			void problems.push({id: 'config', severity: 'error', file, line, message});
		const key = keys.find((name) => name.toLowerCase() === written.toLowerCase().replaceAll(/[-_]/g, ''));
		const tag = findBareTag(node);
		if (key === undefined) report(`unknown setting "${clip(written, 80)}".${didYouMean(written, keys)}`);
		else if (key === 'trust') report('a project cannot trust itself. Remove this line, and use --trust.');
		else if (seen.has(written)) report(`"${written}" is set twice. Remove one.`);
		else if (tag !== undefined) report(`YAML reads "${clip(tag, 80)}" as a tag. If it is text, put it in quotes.`);
		else {
			const raw = readingsOf(typed).find((value) => settingsSchema.safeParse({[key]: value}).success) ?? typed;
			const {error} = settingsSchema.safeParse({[key]: raw ?? undefined});
			// Unquoted, a value such as {{name}} or [a: b] is a map.
			const advice = [typed].flat().some(asObject) ? ' If it is text, put it in quotes.' : '';
			if (error) report(`"${written}" ${error.issues[0]?.message.replace(/(?<![?…])$/, '.')}${advice}`);
			else values[key] = raw ?? undefined;
		}
		seen.add(written);
	}
	if (problems.length > 0) throw refuse(problems);
	const parsed = settingsSchema.parse(values);
	const config = {file, names: Object.keys(values), yes: parsed.yes};
	return withPathsFrom(root, {...parsed, modelChosen: values.model !== undefined, config});
}

const mostConcurrency = 32;
// For each shot in flight: a process in each of two arms, and room for the user's own programs.
const bytesPerShot = 350e6;

/** A local model, a sandbox of Daytona and the other agents' servers are limited by more than the API. */
function defaultConcurrency({agent, endpoint, sandbox, model}: z.infer<typeof settingsSchema>): number {
	if (agent !== 'claude' || endpoint !== undefined || sandbox !== 'local' || model === offlineModel)
		return firstConcurrency;
	const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
	return Math.max(firstConcurrency, Math.min(mostConcurrency, Math.floor(memory / bytesPerShot)));
}

function withPathsFrom<Some extends Pick<Settings, 'claude' | 'cases' | 'with'>>(folder: string, settings: Some): Some {
	const claude = settings.claude && /[/\\]/.test(settings.claude) ? resolve(folder, settings.claude) : settings.claude;
	const from = (paths: readonly string[]): string[] => paths.map((path) => resolve(folder, path));
	return {...settings, claude, cases: from(settings.cases), with: from(settings.with)};
}

/** Flags over skillwatch.yaml over the defaults. */
export function readSettings(root: string, flags: JsonObject): Settings {
	const given = Object.entries(flags).filter(([key, value]) => keys.includes(key) && value !== undefined);
	const config = readConfig(root);
	const parsed = parseFlags(settingsSchema, {...config, ...Object.fromEntries(given)});
	// A model in skillwatch.yaml was chosen for the agent there.
	const fitsAgent = parsed.agent === (config.agent ?? 'claude') || config.model === offlineModel;
	const isNamed = flags.model !== undefined || (config.modelChosen === true && fitsAgent);
	const settings = isNamed ? parsed : {...parsed, model: defaultModelOf(parsed.agent)};
	const modelChosen = isNamed || flags.models !== undefined;
	// A path on the command line is tried from here first, and then from the project.
	const cases = settings.cases.map((path) => [fromWorkingFolder(path)].find(isFile) ?? resolve(root, path));
	const names = config.config?.names.filter((name) => flags[name] === undefined) ?? [];
	const own = config.config && {...config.config, names};
	const {concurrency = defaultConcurrency(settings)} = settings;
	const chosen = {concurrency, concurrencyChosen: settings.concurrency !== undefined, modelChosen};
	return withPathsFrom(fromWorkingFolder(), {...settings, ...chosen, cases, config: own});
}
