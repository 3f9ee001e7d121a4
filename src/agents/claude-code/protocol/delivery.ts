import * as z from 'zod';
import {promptEvents, type WiredHook} from '../../../core/hook-config.ts';
import {costPrefix} from '../../../core/llm-eval-prompt.ts';
import type {HookRun} from '../../../core/shot.ts';
import type {StagedHooks} from '../../../core/staging.ts';
import {clip, count, oneLine, parseJson} from '../../../core/text.ts';
import type {RecordOf, StreamRecord} from './records.ts';

// Past this, the model gets a file's path and a short preview.
const longestText = 10_000;
const costLine = new RegExp(String.raw`^${costPrefix}(\d+(?:\.\d+)?(?:e-\d+)?)$`, 'm');

const outputSchema = z.looseObject({
	decision: z.unknown().optional(),
	reason: z.string().optional().catch(undefined),
	continue: z.unknown().optional(),
	systemMessage: z.string().optional().catch(undefined),
	hookSpecificOutput: z.object({additionalContext: z.string().optional()}).optional().catch(undefined),
});

type Finding = Pick<HookRun, 'delivery' | 'text' | 'detail'> & {readonly broken?: boolean};
type Run = HookRun & Pick<Finding, 'broken'>;

function failure({exit_code: code, outcome, stderr}: RecordOf<'hook_response'>): string {
	if (outcome === 'cancelled') return 'it timed out';
	if (code === 126) return 'it has no run bit; chmod +x the script';
	if (code === 127)
		return `a program was not found${/\r|\^M|bad interpreter|required file/.test(stderr) ? '; the script may have CRLF line ends' : '; check the path, and the shebang for CRLF'}`;
	return code ? `it exited with code ${code}` : 'its output is not valid hook JSON';
}

function offered(text: string): Finding {
	if (text.trim() === '') return {delivery: 'silent', text: ''};
	return text.length > longestText
		? {delivery: 'cut', text, detail: `${text.length} characters: over ${longestText}, the model gets only a preview`}
		: {delivery: 'delivered', text};
}

function infer(response: RecordOf<'hook_response'> | undefined, async: boolean): Finding {
	const stdout = response?.stdout.trim() ?? '';
	const late = 'an async hook does not hold up the prompt, so its text comes too late';
	if (async) return {delivery: 'ignored', text: stdout, detail: late};
	if (!response) return {delivery: 'failed', text: '', detail: 'it did not finish', broken: true};
	const output = stdout.startsWith('{') ? outputSchema.safeParse(parseJson(stdout)).data : undefined;
	const onPrompt = response.hook_event === 'UserPromptSubmit';
	if (onPrompt && (response.exit_code === 2 || output?.decision === 'block' || output?.continue === false)) {
		const usual = output ? 'it said to stop' : 'it exited with code 2, as a shell syntax error also does';
		return {delivery: 'blocked', text: '', detail: output?.reason ?? usual, broken: true};
	}
	if (response.outcome !== 'success') return {delivery: 'failed', text: '', detail: failure(response), broken: true};
	if (!output) return offered(stdout);
	if (output.hookSpecificOutput?.additionalContext) return offered(output.hookSpecificOutput.additionalContext);

	const meantForModel = /"(?:additional_?context|context|message|prompt|text|output)"\s*:\s*"[^"]/i.test(stdout);
	const wrongKey = 'wrong JSON key; put the text in hookSpecificOutput.additionalContext';
	if (meantForModel) return {delivery: 'ignored', text: stdout, detail: wrongKey, broken: true};
	return output.systemMessage
		? {delivery: 'ignored', text: output.systemMessage, detail: 'systemMessage is shown to the user, not to the model'}
		: {delivery: 'silent', text: ''};
}

export type Deliveries = {
	readonly runs: HookRun[];
	readonly broken?: string;
	/** Set when a wired command has not started. That is a fault once the prompt has reached the model. */
	readonly missing?: string;
};

function runOf(event: string, response: RecordOf<'hook_response'> | undefined, handler?: WiredHook['handler']): Run {
	const stderr = response?.stderr ?? '';
	const cost = costLine.exec(stderr)?.[1];
	const finding = infer(response, handler?.async === true || handler?.asyncRewake === true);
	return {...finding, event, stderr: stderr.replace(costLine, '').trim(), costUsd: cost ? Number(cost) : undefined};
}

function runsAtStartup({matcher}: WiredHook): boolean {
	return !matcher || matcher === '*' || matcher === '.*' || matcher.includes('startup');
}

/**
 * What became of each hook's text. Events do not name their hook, but hooks start in the order in which they are
 * wired, with duplicates dropped. `type: "prompt"` hooks and invalid ones give no event at all.
 */
export function inferDeliveries(records: readonly StreamRecord[], {hooks, invalidHooks}: StagedHooks): Deliveries {
	const responses = new Map(
		records.filter((record) => record.type === 'hook_response').map((one) => [one.hook_id, one]),
	);
	let missing: string | undefined;
	const found = promptEvents.flatMap((event): Run[] => {
		const wired = hooks.filter((hook) => hook.event === event);
		const gates = wired.filter(({handler}) => handler.type === 'prompt' || handler.type === 'agent');
		const commands = wired.filter((hook) => !gates.includes(hook) && (event !== 'SessionStart' || runsAtStartup(hook)));
		const all = commands.map(({handler}) => handler);
		const distinct = [...new Map(all.map((one) => [JSON.stringify([one.command, one.args, one.url]), one])).values()];
		const started = records
			.filter((record) => record.type === 'hook_started')
			.filter((one) => one.hook_event === event);
		if (started.length < distinct.filter((handler) => handler.type === 'command' && handler.if === undefined).length)
			missing ??= `hook did not run: Claude Code started ${started.length} of ${count(distinct.length, `${event} hook`)}. Check the hook settings with "claude doctor", and whether managed settings allow hooks`;
		// A plugin's hook runs even when the settings hold the same command.
		const handlers = started.length === all.length ? all : distinct;
		const ran = started.map(({hook_id: id}, index) => runOf(event, responses.get(id), handlers[index]));
		const detail = 'a "prompt" hook only lets the prompt through or stops it; its text never reaches the model';
		return [...ran, ...gates.map((): Run => ({event, delivery: 'gate', text: '', stderr: '', detail}))];
	});
	const ignored = {event: 'wiring', delivery: 'ignored', text: '', stderr: ''} as const;
	const runs = [...invalidHooks.map((detail): Run => ({...ignored, detail, broken: true})), ...found];
	const bad = runs.find((run) => run.broken);
	return {
		missing,
		runs: runs.map(({broken: _broken, ...run}) => ({
			...run,
			text: clip(run.text, longestText),
			stderr: clip(run.stderr, 2000),
		})),
		broken:
			bad &&
			`hook ${bad.delivery === 'blocked' ? 'blocked the prompt' : bad.delivery}: ${bad.detail}${bad.stderr && `: ${clip(oneLine(bad.stderr), 400)}`}`,
	};
}
