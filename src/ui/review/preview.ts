// The page that shows what keeping a candidate will write, before the question is answered.
import {count} from '../../core/text.ts';
import {sections, toned, wrap, type Line} from '../../report/text/line.ts';
import {needsHistory} from '../../usage/review/review-items.ts';
import type {Preview} from '../../watch/review/state.ts';
import {keyOf} from '../input/keys.ts';
import {messagesOf} from '../../project/sessions/messages.ts';
import {labelled, messageLines} from '../../report/terminal/messages.ts';

const promptRows = 4;
const messageRows = 2;

function sizeText(bytes: number): string {
	return bytes < 1e6 ? `${Math.ceil(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function historyLines({item, history, plan, failure}: Preview, width: number): Line[] {
	const row = (text: string, tone?: 'warn'): Line[] => labelled('history', text, width, undefined, tone);
	const {earlierPrompts} = item.candidate;
	if (failure) return row(`None. ${failure}`, 'warn');
	if (history && plan?.history) {
		const left = history.attachments > 0 ? `, without ${count(history.attachments, 'attachment')}` : '';
		const size = `${count(history.records.length, 'message')}, ${sizeText(plan.history.content.length)}${left}`;
		return row(`${size}. Each shot of the case sends them to the model.`);
	}
	if (earlierPrompts === 0) return row('None: it was the first prompt.');
	const offer = `${keyOf('history')} adds the ${count(earlierPrompts, 'earlier prompt')} and the replies`;
	return needsHistory(item) ? row(`None, though it is short. ${offer}.`, 'warn') : row(`None. ${offer}.`);
}

/** `isWhole` shows every text in full. */
export function previewLines(preview: Preview, name: string, isWhole: boolean, width: number): Line[] {
	const {item, plan, history, isTracked} = preview;
	if (!plan) return [[toned('dim', 'Copying its history… Esc cancels.')]];
	const credentials = item.credentials + (history?.credentials ?? 0);
	const files = [plan.cases, ...(plan.history ? [plan.history] : [])].map(({label}) => label).join('\n');
	const git = isTracked
		? labelled('git', 'Not kept out: a commit would share all of this.', width, undefined, 'warn')
		: labelled('git', 'Ignored by a .gitignore in that folder, and readable only by you.', width);
	const messages = messagesOf(history?.records ?? []);
	const heading = isWhole ? 'The history' : `The history, each message cut to ${messageRows} rows`;
	return sections(
		[
			...labelled('prompt', item.prompt, width, isWhole ? undefined : promptRows, 'strong'),
			...labelled('expects', name === 'none' ? 'no skill' : name, width),
			...historyLines(preview, width),
			...labelled(
				'secrets',
				`${count(credentials, 'credential')} redacted. A password in prose would be missed.`,
				width,
			),
			...labelled('saved', files, width),
			...git,
		],
		messages.length === 0
			? []
			: [
					...wrap([toned('strong', heading)], width),
					...messages.flatMap((message) => messageLines(message, width, isWhole ? undefined : messageRows)),
				],
	);
}
