import pTimeout from 'p-timeout';
import {agentTitles} from '../../core/agent-names.ts';
import {offlineModel} from '../../core/arm.ts';
import {messageOf} from '../../core/problem.ts';
import {addThinking} from '../../core/request.ts';
import type {Attempt, Fault, ShotRequest} from '../../core/runner.ts';
import type {Settings} from '../../core/settings.ts';
import {longestText, type Step, type Trace} from '../../core/shot.ts';
import {clip, oneLine} from '../../core/text.ts';
import {untilAborted} from '../../platform/abort.ts';
import {noPickText, pickSkills} from '../shared/offline-picks.ts';
import {broken, cancelled, emptyReply, failed, failureOf, limitsOf, ShotClock, type Ending} from '../shared/shot.ts';
import type {ListedSkill, LoopbackAnswer, LoopbackRequest, Reply, ReplyStep, SentParts} from './driver.ts';
import {nameOf, rootMark, toListing, type Recording} from './recorder.ts';
import type {Lease} from './server-pool.ts';

// How long an agent may take to stop a shot before its process is ended.
const stopMs = 5000;

// Google's API rejects a key with HTTP 400, and an agent may notice a missing one before it sends anything.
const badKey = /API key (?:not valid|expired|is missing)/i;
const noCredit = /insufficient[_ ](?:quota|credit|balance|funds)|credit balance|billing/i;
const usedUp = /usage limit|daily quota|per day/i;
const unknownModel = /model.*(?:not found|not exist|not supported)|(?:unknown|invalid|no such) model/i;

function faultIn({status, message, retryAfterMs = 0}: Extract<Reply, {end: 'failed'}>): Fault | undefined {
	if (status === 403 || badKey.test(message)) return 'login';
	if (status !== undefined && noCredit.test(message) && retryAfterMs === 0) return 'billing';
	if (status === 404 || unknownModel.test(message)) return 'model';
	if (usedUp.test(message)) return 'limit';
	return (status ?? 0) >= 500 ? 'busy' : undefined;
}

/** One prompt and its first reply. */
export class DriverShot {
	private readonly clock: ShotClock;
	private readonly listing: readonly ListedSkill[];
	private readonly isOffline: boolean;
	private steps: readonly Step[] = [];
	private thought: string | undefined;
	private offlineRequest: LoopbackRequest | undefined;
	private hasReply = false;

	constructor(
		private readonly request: ShotRequest,
		private readonly lease: Lease,
		private readonly recording: Recording,
		settings: Settings,
	) {
		this.clock = new ShotClock(limitsOf(settings, request.config), request.signal);
		this.isOffline = request.config.model === offlineModel;
		this.listing = recording.listed.map((entry) => ({...entry, file: entry.file?.replace(rootMark, () => lease.root)}));
	}

	async take(): Promise<Attempt> {
		if (this.isOffline) this.lease.answerWith((request) => this.answerOffline(request));
		const reply = await this.ask().catch((error: unknown): undefined => {
			const title = agentTitles[this.request.config.agent];
			this.clock.ending ??= failed(`${title} failed: ${messageOf(error)}`, {kind: 'noResponse'});
		});
		this.clock.dispose();
		this.lease.release(reply === undefined);
		return this.attemptOf(reply);
	}

	private answerOffline(request: LoopbackRequest): LoopbackAnswer {
		const {config, sampleIndex} = this.request;
		this.offlineRequest ??= request;
		const listing = request.listing.map((entry) => ({...entry, name: nameOf(config.staging, entry)}));
		const picked = pickSkills(listing, request.prompt, sampleIndex);
		const skills = picked.flatMap((name) => request.listing[listing.findIndex((entry) => entry.name === name)] ?? []);
		return {skills, text: noPickText};
	}

	private async ask(): Promise<Reply | undefined> {
		const {prompt, onSent, onReply} = this.request;
		const {signal} = this.clock;
		const heard = (): void => {
			if (!this.hasReply) onReply?.();
			this.hasReply = true;
			this.clock.heard();
		};
		if (signal.aborted) return {end: 'failed', message: 'cancelled'};
		onSent?.();
		const asked = this.lease.server.ask({
			prompt,
			signal,
			onSteps: (steps) => {
				heard();
				if (!signal.aborted) this.follow(steps);
			},
			onThinking: (text) => {
				heard();
				this.clock.pauseAnswer();
				if (!this.steps.some(({kind}) => kind === 'skill'))
					this.thought = clip((this.thought ?? '') + text, longestText);
			},
		});
		await untilAborted(asked, signal).catch(() => {});
		return pTimeout(asked, {milliseconds: stopMs, message: false});
	}

	private toStep(step: ReplyStep, index: number): Step {
		const atMs = this.steps[index]?.atMs ?? this.clock.elapsed;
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
		if (steps.length > 0 && steps.every(({kind}) => kind === 'text')) this.clock.tickAnswer();
	}

	private endingOf(reply: Reply | undefined): Ending {
		if (this.clock.ending || !reply) return this.clock.ending ?? cancelled;
		if (reply.end === 'broken') return broken(reply.message);
		if (reply.end === 'refused') return failed(reply.message);
		if (reply.end === 'failed') {
			const status = reply.status === undefined ? '' : `HTTP ${reply.status}: `;
			return failed(status + reply.message, failureOf(reply, faultIn(reply)));
		}
		if (this.steps.some(({kind}) => kind !== 'text')) return {end: 'stopped'};
		return this.steps.some((step) => step.kind === 'text' && step.text.trim() !== '') ? {end: 'answered'} : emptyReply;
	}

	private requestOf(sent: SentParts | undefined): Attempt['request'] {
		const {agent, staging} = this.request.config;
		const unverifiable = `These results are unverified: ${agentTitles[agent]} did not show the request that it sent.`;
		if (!sent) return {unverifiable};
		const {traits = {}, problem} = sent;
		const listing = toListing(staging, sent.listing, this.recording.causes);
		return {traits, problem, listing, context: '', reused: this.lease.isReused, fellBack: false};
	}

	private attemptOf(reply: Reply | undefined): Attempt {
		const {isOffline} = this;
		const {end, reason, cutAfterMs, failure} = this.endingOf(reply);
		const usage = isOffline ? undefined : reply?.usage;
		const wasAnswered = this.hasReply || reply?.end === 'whole';
		const model = isOffline ? offlineModel : (reply?.model ?? this.recording.probe.model);
		const trace: Trace = {
			end,
			reason: reason && clip(oneLine(reason), 400),
			cutAfterMs,
			steps: [...this.steps],
			thinking: this.thought === undefined ? undefined : addThinking(undefined, this.thought, []),
			hooks: [],
			model: wasAnswered ? model : undefined,
			latencyMs: this.clock.elapsed,
			costUsd: usage?.costUsd ?? 0,
			inputTokens: usage?.input,
			outputTokens: isOffline ? undefined : (usage?.output ?? 0),
		};
		const request = this.requestOf(this.offlineRequest ?? reply?.sent);
		return {trace, failure, billable: !isOffline && wasAnswered, request};
	}
}
