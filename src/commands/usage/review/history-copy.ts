import {redactAndCount, redacted} from '../../../core/redact.ts';
import {isSecretName} from '../../../core/secret-shapes.ts';
import {asObject} from '../../../project/files/json-file.ts';
import {isThinking, type SessionRecord} from '../../../project/sessions/records.ts';

/** Messages that no longer depend on their session file. */
export type HistoryCopy = {
	readonly records: readonly SessionRecord[];
	readonly credentials: number;
	/** Images and documents, which can be neither shown nor redacted. In a message, a note takes their place. */
	readonly attachments: number;
};

type Counts = {credentials: number; attachments: number};

const encodedData = /[{,]"(?:base64":|type":"base64")/;

function cleanText(text: string, key: string, known: readonly string[], counts: Counts): string {
	const own = redactAndCount(text, known);
	// In a tool's input, the name that marks a credential is the key.
	const isNamed =
		own.count === 0 &&
		(isSecretName(key) || /^authorization$/i.test(key)) &&
		redactAndCount(JSON.stringify({[key]: text}), []).count > 0;
	counts.credentials += isNamed ? 1 : own.count;
	return isNamed ? redacted : own.text;
}

function clean(value: unknown, key: string, known: readonly string[], counts: Counts): unknown {
	if (typeof value === 'string') return cleanText(value, key, known, counts);
	if (Array.isArray(value)) return value.map((item) => clean(item, key, known, counts));
	const object = asObject(value);
	if (!object) return value;
	if (key === 'content' && (object.type === 'image' || object.type === 'document')) {
		counts.attachments++;
		return {type: 'text', text: `[${object.type} left out]`};
	}
	return Object.fromEntries(
		Object.entries(object).map(([name, item]) => [
			cleanText(name, '', known, counts),
			clean(item, name, known, counts),
		]),
	);
}

/** Undefined for a record that has nothing for the model, such as one of only thinking. */
function replayed(record: SessionRecord, parentUuid: string | null, counts: Counts): object | undefined {
	const {type, uuid, message, attachment, isMeta, isCompactSummary, sourceToolUseID, origin} = record;
	if (type === 'attachment') {
		if (!encodedData.test(JSON.stringify(attachment ?? {}))) return {type, uuid, parentUuid, attachment};
		counts.attachments++;
	}
	if (!message || record.isApiErrorMessage === true) return undefined;
	const content = Array.isArray(message.content)
		? message.content.filter((block) => !isThinking(block))
		: message.content;
	if (content.length === 0) return undefined;
	const {usage: _usage, ...kept} = message;
	const commandName = asObject(record.toolUseResult)?.commandName;
	const toolUseResult = commandName === undefined ? undefined : {commandName};
	const marks = {isMeta, isCompactSummary, sourceToolUseID, origin, toolUseResult};
	return {type, uuid, parentUuid, message: {...kept, content}, ...marks};
}

/** Keeps what a replay needs, links each record to the one before, and redacts every string. */
export async function copyHistory(
	source: AsyncIterable<SessionRecord>,
	known: readonly string[],
): Promise<HistoryCopy> {
	const counts = {credentials: 0, attachments: 0};
	const records: SessionRecord[] = [];
	for await (const record of source) {
		const kept = replayed(record, records.at(-1)?.uuid ?? null, counts);
		// Only texts and attachments change, so it is still a record.
		if (kept) records.push(clean(kept, '', known, counts) as SessionRecord);
	}
	return {records, ...counts};
}
