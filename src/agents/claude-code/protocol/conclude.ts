import {sum} from '../../../core/lists.ts';
import type {Attempt, Fault} from '../../../core/runner.ts';
import type {Step, Trace} from '../../../core/shot.ts';
import {hooksWithout, type StagedHooks} from '../../../core/staging.ts';
import type {Task} from '../../../core/task.ts';
import {clip, oneLine} from '../../../core/text.ts';
import {emptyReply, failed, failureOf, type Ending} from '../../shared/shot.ts';
import {inferDeliveries, type Deliveries} from './delivery.ts';
import type {RecordOf, StreamRecord} from './records.ts';

/** All that was seen of one prompt. */
export type Exchange = Pick<Trace, 'thinking' | 'model' | 'laterModel' | 'latencyMs' | 'costUsd' | 'inputTokens'> & {
	readonly records: readonly StreamRecord[];
	readonly steps: readonly Step[];
	/** The id of the first reply, if that was whole. */
	readonly replyId?: string;
	readonly result: RecordOf<'result'> | undefined;
	/** Why we ended it ourselves, or how the process did. */
	readonly ended: Ending | undefined;
	/** It ended while Claude Code waited to retry, with no request open. */
	readonly waiting?: boolean;
	readonly request?: Attempt['request'];
};

const faultsByError: Readonly<Record<string, Fault>> = {
	billing_error: 'billing',
	authentication_failed: 'login',
	oauth_org_not_allowed: 'login',
	cloud_credential_error: 'login',
	model_not_found: 'model',
	rate_limit: 'busy',
	overloaded: 'busy',
};

const noHooks: StagedHooks = {hooks: [], invalidHooks: []};

function faultIn(error: string, status: number | null | undefined): Fault | undefined {
	return faultsByError[error] ?? (status === 429 || status === 529 ? 'busy' : undefined);
}

function apiFailure({records, model}: Exchange): Ending | undefined {
	const last = records.filter((record) => record.type === 'assistant').findLast(({error}) => error !== undefined);
	if (!last) return undefined;
	const {error = '', api_error_status: status} = last;
	const reason = clip(oneLine(last.message.content.map(({text}) => text ?? '').join(' ')), 400) || error;
	const fault = faultIn(error, status) ?? (/overloaded|\b529\b/i.test(reason) ? 'busy' : undefined);
	// Claude Code does not retry a 429 whose wait is long, which is how a usage limit looks.
	const limited =
		error === 'rate_limit' &&
		(!records.some(({type}) => type === 'api_retry') || /usage limit|hit your|limit reached|resets/i.test(reason));
	const failure = failureOf({status}, limited ? 'limit' : fault);
	return failed(reason, failure.kind === 'fault' ? failure : {kind: model === undefined ? 'rejected' : 'broken'});
}

/** The staged plugins that `claude` went on without, as it does in a real session, each with its complaint. */
export function leftOutPlugins(records: readonly StreamRecord[], folders: readonly string[]): Map<string, string> {
	const {plugins = [], plugin_errors: errors = []} = records.find((record) => record.type === 'init') ?? {};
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

// A hook that asks a model has begun to spend before the request goes out.
function wasCancelledInTime({ended, result, model, records}: Exchange, {hooks}: StagedHooks): boolean {
	const isRequest = (record: StreamRecord): boolean => 'status' in record && record.status === 'requesting';
	const hookSpends = hooks.some(({handler}) => handler.type !== 'command' || handler.command?.includes('llm-eval'));
	const isCancelled = ended?.failure?.kind === 'cancelled';
	return isCancelled && result !== undefined && model === undefined && !hookSpends && !records.some(isRequest);
}

function resultFailure({records, result, steps}: Exchange): Ending | undefined {
	if (!result) return failed('claude gave no result');
	if (result.num_turns === 0) {
		const notice = records.filter((record) => record.type === 'informational').find((one) => one.prevent_continuation);
		const what = notice ? 'hook blocked the prompt' : 'the prompt never reached the model';
		return {
			...failed(`${what}: ${clip(oneLine(notice?.content ?? result.result), 300)}`),
			hookFault: notice && 'blocked',
		};
	}
	const normal = result.subtype === 'error_max_turns' || (result.subtype === 'success' && !result.is_error);
	if (!normal || /^(?:api_error|aborted)/.test(result.terminal_reason ?? '')) {
		const said = result.errors.join('; ') || result.result;
		return failed(clip(oneLine(said || `claude ended with ${result.terminal_reason ?? result.subtype}`), 400));
	}
	return steps.length === 0 ? emptyReply : undefined;
}

// The first that applies decides. A hook that failed explains a shot that was stopped, but it is still counted as stopped.
function endingOf(exchange: Exchange, api: Ending | undefined, hooks: Deliveries, task: Task | undefined): Ending {
	const {records, steps, model, result, ended} = exchange;
	const stopped = ended?.end === 'failed' && ended.failure?.kind !== 'broken' ? ended : undefined;
	const hookFault = hooks.runs.some(({delivery}) => delivery === 'blocked') ? 'blocked' : 'failed';
	const lacksTool = records.find((record) => record.type === 'init')?.tools?.includes('Skill') === false;
	const isAnswer = result?.terminal_reason === 'completed' || steps.every(({kind}) => kind === 'text');
	return (
		[stopped, api].find((ending) => ending?.failure?.kind === 'fault') ??
		(hooks.broken ? {...failed(hooks.broken, stopped?.failure), hookFault} : undefined) ??
		stopped ??
		(lacksTool && task?.kind !== 'reply' ? failed('this claude offers the model no Skill tool') : undefined) ??
		(hooks.missing && model !== undefined ? {...failed(hooks.missing), hookFault: 'failed'} : undefined) ??
		api ??
		ended ??
		resultFailure(exchange) ?? {end: isAnswer ? 'answered' : 'stopped'}
	);
}

/** An activation under a one-turn limit exits 1 and a failed login reports "success", so only the records decide. */
export function conclude(exchange: Exchange, staging = noHooks, task?: Task): Attempt {
	const {records, steps, thinking, model, laterModel, result, latencyMs, inputTokens, request} = exchange;
	const pluginFolders = (staging.pluginHookConfigs ?? []).map(({folder}) => folder);
	const hooks = inferDeliveries(records, hooksWithout(staging, [...leftOutPlugins(records, pluginFolders).keys()]));
	const api = apiFailure(exchange);
	const {failure, ...ending} = endingOf(exchange, api, hooks, task);
	const costUsd = exchange.costUsd + sum(hooks.runs.map((run) => run.costUsd ?? 0));
	const limits = records.filter((record) => record.type === 'rate_limit_event');
	const refused = (api !== undefined || failure?.kind === 'fault' || exchange.waiting === true) && model === undefined;
	return {
		trace: {
			...ending,
			steps: [...steps],
			thinking,
			hooks: hooks.runs,
			model,
			laterModel,
			latencyMs,
			costUsd,
			inputTokens,
		},
		billable: !refused && result?.num_turns !== 0 && !wasCancelledInTime(exchange, staging),
		overage: limits.some(({rate_limit_info: info}) => info.isUsingOverage || info.overageInUse),
		failure,
		request,
		throttled: records.some(
			(record) => record.type === 'api_retry' && faultIn(record.error, record.error_status) === 'busy',
		),
	};
}
