// Finds where a label is written, or would be, in the text of a file. Each function gives the text with the new label.
import {isCollection, isMap, isSeq, visit, type YAMLMap} from 'yaml';
import type {Expectation} from '../../core/case.ts';
import type {Skill} from '../../core/snapshot.ts';
import {wrapperKey} from '../cases/corrections.ts';
import {composeInPlace} from '../cases/parse-yaml.ts';
import {meaningOf, squash} from '../cases/spellings.ts';
import type {Composed} from '../yaml/compose.ts';
import {YamlError} from '../yaml/yaml-error.ts';
import {LabelWriter} from './splice-label.ts';
import {append, applySplices, newlineOf, scalarOf, startOf, type Splice} from './splice-yaml.ts';

export type NewLabel = {readonly expectation: Expectation; readonly skills: readonly Skill[]};

function mapsIn({documents}: Composed): YAMLMap[] {
	const maps: YAMLMap[] = [];
	for (const document of documents) visit(document, {Map: (_key, map) => void maps.push(map)});
	return maps;
}

/** One text for each of the edits that `find` offers. There is none if the text is not YAML. */
function edited(text: string, label: NewLabel, find: (file: Composed, writer: LabelWriter) => Splice[][]): string[] {
	try {
		const edits = find(composeInPlace(text), new LabelWriter(text, label.expectation, label.skills));
		return edits.flatMap((splices) => applySplices(text, splices) ?? []);
	} catch (error) {
		if (error instanceof YamlError) return [];
		throw error;
	}
}

// "<<" may bring in the label from another case.
function hasOurKeys({items}: YAMLMap): boolean {
	const keys = items.map(({key}) => squash(scalarOf(key)));
	return keys.includes('prompt') && keys.some((key) => ['expect', 'any', 'forbid', '<<'].includes(key));
}

/** For each case that starts on this line and has skillwatch's own keys. */
export function withCaseLabel(text: string, line: number | undefined, label: NewLabel): string[] {
	return edited(text, label, (file, writer) =>
		mapsIn(file)
			.filter((map) => hasOurKeys(map) && file.lineOf(startOf(map)) === line)
			.map((map) => writer.spliceKeys(map)),
	);
}

/** For each entry of a file of corrections that may be the one with this id. */
export function withChangedCorrection(text: string, id: string, label: NewLabel): string[] {
	return edited(text, label, (file, writer) =>
		mapsIn(file).flatMap((map) =>
			map.items.flatMap((entry) => {
				if (scalarOf(entry.key) === id) return [writer.spliceValue(entry)];
				return meaningOf(scalarOf(entry.key)) === 'id' && scalarOf(entry.value) === id ? [writer.spliceKeys(map)] : [];
			}),
		),
	);
}

export function withAddedCorrection(text: string, id: string, label: NewLabel): string[] {
	return edited(text, label, ({documents}, writer) => {
		const top = documents.map(({contents}) => contents).findLast((node) => isCollection(node));
		const wrapper =
			isMap(top) && top.items.length === 1 ? top.items.find(({key}) => wrapperKey.test(scalarOf(key))) : undefined;
		const entries = isCollection(wrapper?.value) ? wrapper.value : top;
		const [written, newline] = [writer.correction(id, isSeq(entries)), newlineOf(text)];
		const insert = (at: number, addition: string): Splice[][] => [[{start: at, end: at, text: addition}]];
		if (wrapper && entries === top && scalarOf(wrapper.value) === '')
			return insert(text.trimEnd().length, `${newline}  ${written}`);
		if (isMap(entries) || isSeq(entries)) return [[append(text, entries, [written])]];
		return insert(text.length, `${/[^\r\n]$/.test(text) ? newline : ''}${written}${newline}`);
	});
}
