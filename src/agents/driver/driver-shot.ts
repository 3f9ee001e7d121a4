import {setTimeout as sleep} from 'node:timers/promises';
import {agentTitles} from '../../core/agent-names.ts';
import {AnswerClock} from '../../core/answer-clock.ts';
import {messageOf} from '../../core/problem.ts';
import type {Attempt, ShotRequest} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import {longestText, maxTimeoutFactor, type Step, type Trace} from '../../core/shot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {addThinking} from '../../core/thinking.ts';
import {noPickText, pickSkills} from '../offline-picks.ts';
import {ShotStopper} from '../shot-stopper.ts';
import type {ListedSkill, LoopbackRequest, Reply, ReplyStep, SentParts} from './driver.ts';
import {failureOf, type Failure} from './failure.ts';
import {nameOf, toListing} from './listing.ts';
import {rootMark, type Recording} from './recorder.ts';
import type {Lease} from './server-pool.ts';

export type ShotOptions = Pick<Settings, 'timeout' | 'decideAfter'> & {
	readonly recording: Recording;
	readonly isOffline: boolean;
};

type Ending = Pick<Trace, 'end' | 'reason' | 'cutAfterMs'> & Failure & Pick<Attempt, 'broken'>;

// How long an agent may take to stop a shot before its process is ended.
const stopMs = 5000;

/** One prompt and its first reply, with the time limits that every agent has. */
export class DriverShot {
	private readonly stopper = new ShotStopper<Ending>();
	private readonly clock: AnswerClock;
	private readonly listing: readonly ListedSkill[];
	private steps: readonly Step[] = [];
	private thought: string | undefined;
	private offlineRequest: LoopbackRequest | undefined;
	private hasReply = false;

	constructor(
		private readonly request: ShotRequest,
		private readonly lease: Lease,
		private readonly options: ShotOptions,
	) {
		this.clock = new AnswerClock(options.decideAfter * 1000);
		this.listing = options.recording.listed.map((entry) => ({
			...entry,
			file: entry.file?.replace(rootMark, () => lease.root),
		}));
	}

	async take(): Promise<Attempt> {
		const {signal, config} = this.request;
		const {timeout, decideAfter, isOffline} = this.options;
		const longest = maxTimeoutFactor * timeout + decideAfter;
		const silence = this.failAfter(timeout, `nothing from the model for ${timeout} s`);
		const deadline = this.failAfter(longest, `no decision within ${longest} s`);
		const cancel = (): void => this.stopper.stop({end: 'failed', reason: 'cancelled'});
		signal.addEventListener('abort', cancel);
		if (signal.aborted) cancel();
		if (isOffline) this.answerOffline();

		const reply = await this.ask(silence).catch((error: unknown): undefined => {
			this.stopper.ending ??= {
				end: 'failed',
				reason: `${agentTitles[config.agent]} failed: ${messageOf(error)}`,
				noResponse: true,
			};
		});
		for (const timer of [silence, deadline]) clearTimeout(timer);
		signal.removeEventListener('abort', cancel);
		this.lease.release(reply === undefined);
		return this.attemptOf(reply);
	}

	private failAfter(seconds: number, why: string): NodeJS.Timeout {
		return this.stopper.stopAfter(seconds, () => ({
			end: 'failed',
			reason: `timed out: ${why}`,
			noResponse: !this.hasReply,
		}));
	}

	private answerOffline(): void {
		const {config, sampleIndex} = this.request;
		this.lease.answerWith((request) => {
			this.offlineRequest ??= request;
			const listing = request.listing.map((entry) => ({...entry, name: nameOf(config.staging, entry), aliases: []}));
			const picked = pickSkills(listing, request.prompt, sampleIndex);
			const skills = picked.flatMap((name) => request.listing[listing.findIndex((entry) => entry.name === name)] ?? []);
			return {skills, text: noPickText};
		});
	}

	private async ask(silence: NodeJS.Timeout): Promise<Reply | undefined> {
		const {prompt, onSent, onReply} = this.request;
		const {signal} = this.stopper;
		const heard = (): void => {
			if (!this.hasReply) onReply?.();
			this.hasReply = true;
			silence.refresh();
		};
		if (signal.aborted) return {end: 'failed', message: 'cancelled'};
		onSent?.();
		const asked = this.lease.server.ask({
			prompt,
			signal,
			listing: this.listing,

			onSteps: (steps) => {
				heard();
				if (!signal.aborted) this.follow(steps);
			},
			onThinking: (text) => {
				heard();
				this.clock.pause();
				if (!this.steps.some(({kind}) => kind === 'skill'))
					this.thought = clip((this.thought ?? '') + text, longestText);
			},
		});
		const givenUp = new Promise<undefined>((resolve) =>
			signal.addEventListener('abort', () => void sleep(stopMs, undefined, {ref: false}).then(resolve)),
		);
		return Promise.race([asked, givenUp]);
	}

	private toStep(step: ReplyStep, index: number): Step {
		const atMs = this.steps[index]?.atMs ?? this.stopper.elapsed;
		if (step.kind === 'text') return {kind: 'text', atMs, text: clip(step.text, longestText)};
		if (step.kind === 'tool') return {...step, atMs, input: clip(step.input, 500)};
		const named = this.listing.filter(({name}) => name === step.name);
		const entry = named.find(({file}) => file === step.file) ?? named[0];
		return entry
			? {kind: 'skill', atMs, name: nameOf(this.request.config.staging, entry)}
			: {kind: 'skill', atMs, name: clip(step.name, 200), rejected: 'unknown'};
	}

	private follow(steps: readonly ReplyStep[]): void {
		this.steps = steps.map((step, index) => this.toStep(step, index));
		this.request.onSteps(this.steps);
		// Decided on the arrival of text rather than by a timer, so that a reply that stalls is silence.
		if (steps.length > 0 && steps.every(({kind}) => kind === 'text') && this.clock.tick(this.stopper.elapsed))
			this.stopper.stop({end: 'cut', cutAfterMs: this.options.decideAfter * 1000});
	}

	private endingOf(reply: Reply | undefined): Ending {
		if (this.stopper.ending || !reply) return this.stopper.ending ?? {end: 'failed', reason: 'no reply'};
		if (reply.end === 'broken') return {end: 'failed', reason: reply.message, broken: true};
		if (reply.end === 'refused') return {end: 'failed', reason: reply.message};
		if (reply.end === 'failed') {
			const status = reply.status === undefined ? '' : `HTTP ${reply.status}: `;
			return {end: 'failed', reason: status + reply.message, ...failureOf(reply)};
		}
		if (this.steps.some(({kind}) => kind !== 'text')) return {end: 'stopped'};
		const hasText = this.steps.some((step) => step.kind === 'text' && step.text.trim() !== '');
		return hasText ? {end: 'answered'} : {end: 'failed', reason: "the model's reply was empty", broken: true};
	}

	private requestOf(sent: SentParts | undefined): Attempt['request'] {
		const {agent, staging} = this.request.config;
		if (!sent)
			return {
				unverifiable: `These results are unverified: ${agentTitles[agent]} did not show the request that it sent.`,
			};
		const {traits = {}, problem} = sent;
		const listing = toListing(staging, sent.listing, this.options.recording.causes);
		return {traits, problem, listing, context: '', reused: this.lease.isReused, fellBack: false};
	}

	private attemptOf(reply: Reply | undefined): Attempt {
		const {isOffline} = this.options;
		const {end, reason, cutAfterMs, ...flags} = this.endingOf(reply);
		const usage = isOffline ? undefined : reply?.usage;
		const wasAnswered = this.hasReply || reply?.end === 'whole';
		const trace: Trace = {
			end,
			reason: reason && clip(oneLine(reason), 400),
			cutAfterMs,
			steps: [...this.steps],
			thinking: this.thought === undefined ? undefined : addThinking(undefined, this.thought, []),
			hooks: [],
			model: wasAnswered
				? isOffline
					? this.request.config.model
					: (reply?.model ?? this.options.recording.probe.model)
				: undefined,
			latencyMs: this.stopper.elapsed,
			costUsd: usage?.costUsd ?? 0,
			inputTokens: usage?.input,
			outputTokens: isOffline ? undefined : (usage?.output ?? 0),
		};
		return {
			...flags,
			trace,
			billable: !isOffline && wasAnswered,
			cancelled: this.request.signal.aborted && end === 'failed',
			request: this.requestOf(this.offlineRequest ?? reply?.sent),
		};
	}
}
