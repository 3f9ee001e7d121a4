import type {Attempt, Fault} from '../../../core/runner.ts';
import type {InputTokens, Step, Trace} from '../../../core/shot.ts';
import {hooksWithout, type StagedHooks} from '../../../core/staging.ts';
import {sum} from '../../../core/lists.ts';
import type {Task} from '../../../core/task.ts';
import {clip, oneLine} from '../../../core/text.ts';
import {inferDeliveries} from './delivery.ts';
import type {Result, StreamRecord} from './records.ts';

/** All that was seen of one prompt. */
export type Exchange = {
	readonly records: readonly StreamRecord[];
	readonly steps: readonly Step[];
	readonly thinking?: string;
	readonly model: string | undefined;
	readonly laterModel?: string;
	/** The id of the first reply, if that was whole. */
	readonly replyId?: string;
	readonly result: Result | undefined;
	/** Why we ended it ourselves, or how the process did. */
	readonly ended:
		| {readonly by: 'cut'; readonly afterMs: number}
		| {readonly by: 'cancel'}
		/** A subagent has decided the case, or has used its turns. */
		| {readonly by: 'turns'}
		| {readonly by: 'break'; readonly reason: string}
		| {readonly by: 'failure'; readonly reason: string; readonly fault?: Fault}
		| undefined;
	/** It ended while Claude Code waited to retry, with no request open. */
	readonly waiting?: boolean;
	readonly request?: Attempt['request'];
	readonly latencyMs: number;
	readonly costUsd: number;
	/** It was ended while a subagent worked, whose cost `claude` has not reported. */
	readonly lacksCost?: boolean;
	readonly inputTokens?: InputTokens;
};

type Failure = {readonly reason: string; readonly fault?: Fault} & Pick<Trace, 'hookFault'>;

function faultOf(error: string, status: number | null | undefined): Fault | undefined {
	if (error === 'billing_error' || status === 402) return 'billing';
	if (/^(?:authentication_failed|oauth_org_not_allowed|cloud_credential_error)$/.test(error) || status === 401)
		return 'login';
	if (error === 'model_not_found') return 'model';
	return error === 'rate_limit' || error === 'overloaded' || status === 429 || status === 529 ? 'busy' : undefined;
}

function apiFailure(records: readonly StreamRecord[]): Failure | undefined {
	const failed = records.findLast((record) => record.type === 'assistant' && record.error !== undefined);
	if (failed?.type !== 'assistant') return undefined;
	const reason =
		clip(oneLine(failed.message.content.map(({text}) => text ?? '').join(' ')), 400) || (failed.error ?? '');
	const fault =
		faultOf(failed.error ?? '', failed.api_error_status) ?? (/overloaded|\b529\b/i.test(reason) ? 'busy' : undefined);
	// Claude Code does not retry a 429 whose wait is long, which is how a usage limit looks.
	const retried = records.some((record) => record.type === 'system' && record.subtype === 'api_retry');
	const limited =
		failed.error === 'rate_limit' && (!retried || /usage limit|hit your|limit reached|resets/i.test(reason));
	return {reason, fault: limited ? 'limit' : fault};
}

function initOf(records: readonly StreamRecord[]): Extract<StreamRecord, {subtype: 'init'}> | undefined {
	return records.find((record) => record.type === 'system' && record.subtype === 'init');
}

/** The staged plugins that `claude` went on without, as it does in a real session, each with its complaint. */
export function leftOutPlugins(records: readonly StreamRecord[], folders: readonly string[]): Map<string, string> {
	const {plugins = [], plugin_errors: errors = []} = initOf(records) ?? {};
	const hasFolder = (text: string, folder: string): boolean => `${text.replaceAll('\\', '/')}/`.includes(`/${folder}/`);
	const absent = errors.length === 0 ? [] : folders.filter((one) => !plugins.some(({path}) => hasFolder(path, one)));
	return new Map(
		absent.flatMap((folder): [string, string][] => {
			const isNamed = (plugin: string): boolean => folder.endsWith(`/${plugin.replace(/@.*/, '')}`);
			const error = errors.find(({message, plugin}) => hasFolder(message, folder) || isNamed(plugin));
			return error ? [[folder, error.message || error.type]] : [];
		}),
	);
}

function loadedHooks(records: readonly StreamRecord[], staging: StagedHooks): StagedHooks {
	const folders = (staging.pluginWirings ?? []).map(({folder}) => folder);
	return hooksWithout(staging, [...leftOutPlugins(records, folders).keys()]);
}

function setUpFailure(records: readonly StreamRecord[], needsSkills: boolean): Failure | undefined {
	const lacksTool = needsSkills && initOf(records)?.tools?.includes('Skill') === false;
	return lacksTool ? {reason: 'this claude offers the model no Skill tool'} : undefined;
}

// A hook that asks a model has begun to spend before the request goes out.
function wasCancelledInTime({ended, result, model, records}: Exchange, {hooks}: StagedHooks): boolean {
	const isRequest = (record: StreamRecord): boolean => 'status' in record && record.status === 'requesting';
	const hookSpends = hooks.some(({handler}) => handler.type !== 'command' || handler.command?.includes('llm-eval'));
	return (
		ended?.by === 'cancel' && result !== undefined && model === undefined && !hookSpends && !records.some(isRequest)
	);
}

function resultFailure({records, result, steps}: Exchange): Failure | undefined {
	if (!result) return {reason: 'claude gave no result'};
	if (result.num_turns === 0) {
		const notice = records.find(
			(record) => record.type === 'system' && record.subtype === 'informational' && record.prevent_continuation,
		);
		const said = notice && 'content' in notice ? notice.content : result.result;
		return {
			reason: `${notice ? 'hook blocked the prompt' : 'the prompt never reached the model'}: ${clip(oneLine(said), 300)}`,
			hookFault: notice && 'blocked',
		};
	}
	const normal = result.subtype === 'error_max_turns' || (result.subtype === 'success' && !result.is_error);
	if (!normal || /^(?:api_error|aborted)/.test(result.terminal_reason ?? '')) {
		return {
			reason: clip(
				oneLine(
					result.errors.join('; ') || result.result || `claude ended with ${result.terminal_reason ?? result.subtype}`,
				),
				400,
			),
		};
	}
	return steps.length === 0 ? {reason: "the model's reply was empty"} : undefined;
}

function stopFailure({ended}: Exchange): Failure | undefined {
	if (ended?.by === 'cancel') return {reason: 'cancelled'};
	return ended?.by === 'failure' ? ended : undefined;
}

function endOf({ended, result, steps}: Exchange): Trace['end'] {
	if (ended) return ended.by === 'turns' ? 'stopped' : 'cut';
	return result?.terminal_reason === 'completed' || steps.every(({kind}) => kind === 'text') ? 'answered' : 'stopped';
}

/** An activation under a one-turn limit exits 1 and a failed login reports "success", so only the records decide. */
export function conclude(exchange: Exchange, staging: StagedHooks, task?: Task): Attempt {
	const {records, steps, model, result, ended, latencyMs, request} = exchange;
	const {runs, broken: hookFailure, missing} = inferDeliveries(records, loadedHooks(records, staging));
	const api = apiFailure(records);
	const stopped = stopFailure(exchange);
	const blocking =
		(stopped?.fault ? stopped : undefined) ??
		(api?.fault ? api : undefined) ??
		(hookFailure
			? {
					reason: hookFailure,
					hookFault: runs.some(({delivery}) => delivery === 'blocked') ? ('blocked' as const) : ('failed' as const),
				}
			: undefined) ??
		stopped ??
		setUpFailure(records, task?.kind !== 'reply') ??
		(missing && model !== undefined ? {reason: missing, hookFault: 'failed' as const} : undefined);
	const breakage = ended?.by === 'break' ? ended : undefined;
	const failure: Failure | undefined = blocking ?? api ?? breakage ?? (ended ? undefined : resultFailure(exchange));

	const costUsd = exchange.costUsd + sum(runs.map((run) => run.costUsd ?? 0));
	const refused =
		(api !== undefined || failure?.fault !== undefined || exchange.waiting === true) && model === undefined;
	return {
		trace: {
			end: failure ? 'failed' : endOf(exchange),
			reason: failure?.reason,
			hookFault: failure?.hookFault,
			cutAfterMs: ended?.by === 'cut' ? ended.afterMs : undefined,
			steps: [...steps],
			thinking: exchange.thinking,
			hooks: runs,
			model,
			laterModel: exchange.laterModel,
			latencyMs,
			costUsd,
			inputTokens: exchange.inputTokens,
		},
		billable: !refused && result?.num_turns !== 0 && !wasCancelledInTime(exchange, staging),
		overage: records.some(
			(record) =>
				record.type === 'rate_limit_event' &&
				(record.rate_limit_info.isUsingOverage || record.rate_limit_info.overageInUse),
		),
		fault: failure?.fault,
		cancelled: ended?.by === 'cancel',
		noResponse: ended?.by === 'failure' && model === undefined,
		rejected: api !== undefined && model === undefined,
		broken: !blocking && (api ?? breakage) !== undefined && model !== undefined,
		request,
		throttled: records.some(
			(record) =>
				record.type === 'system' &&
				record.subtype === 'api_retry' &&
				faultOf(record.error, record.error_status) === 'busy',
		),
	};
}
