import {agentNameOf} from '../../core/agent-names.ts';
import {isHoldout, type Case} from '../../core/case.ts';
import type {Outcome} from '../../core/shot.ts';
import {oneLine} from '../../core/text.ts';
import type {ShotStatus} from '../../engine/batch.ts';
import {countdown, markOf, path, seconds} from '../../report/text/figures.ts';
import {cut, fit, styled, wrap, type Line} from '../../report/text/line.ts';
import {duration} from '../../session/describe-plan.ts';
import type {ClassifiedShot} from '../../stats/rates.ts';
import type {RunProgress} from '../../watch/progress.ts';
import type {WatchView} from '../../watch/selectors.ts';
import {shotCursor, type Focus} from '../input/focus.ts';
import {cursorMark, listWindow, type Pane, type Size} from './pane.ts';

const timeWidth = 5;

// The scheduler judges a shot by today's names, which the baseline may have under older ones.
function outcomeOf({all}: WatchView, item: Case, {shot, outcome}: ClassifiedShot): Outcome {
	const before = all.find((row) => row.item === item)?.diff?.before;
	return (before?.renames && before.shots.find((one) => one.shot.id === shot.id)?.outcome) ?? outcome;
}

function markFor({job: {arm, item}, classified}: ShotStatus, view: WatchView): Line[number] {
	if (!classified) return styled('dim', '◌');
	// An answer is judged by its graders, and not by what it called.
	const expectsNothing = arm.task !== undefined || item.expect.length + item.any.length + item.forbid.length === 0;
	return expectsNothing && classified.outcome !== 'error' ? '·' : markOf(outcomeOf(view, item, classified));
}

/** What sets a shot apart from those of the shown variant. */
function originOf({job: {arm}}: ShotStatus, {choice, shown}: WatchView): string {
	if (arm.task?.kind === 'reply') return arm.variant;
	if (arm.agent !== shown.agent) return agentNameOf(arm.agent);
	if (arm.hook !== shown.hook) return arm.hook;
	if (arm.model !== choice.model) return arm.model;
	return arm.variant === shown.variant ? '' : arm.variant;
}

function replyOf(shot: ShotStatus, {nameOf}: WatchView, width: number): Line {
	const {classified, wait} = shot;
	const {steps} = classified?.shot ?? shot;
	const trouble = classified ? classified.reason : wait && wait.until > Date.now() && countdown(wait);
	if (trouble) return [styled('warn', trouble)];
	// What a writer or a judge replies is data for skillwatch.
	if (shot.job.arm.task?.kind === 'reply') return [styled('dim', classified ? 'replied' : 'writing…')];
	const last = steps.at(-1);
	// While a reply streams, its newest words are the ones to see.
	if (!classified && steps.length === 1 && last?.kind === 'text')
		return [`"${oneLine(last.text.slice(-400)).slice(4 - width)}`];
	return path(steps.map((step) => (step.kind === 'skill' ? {...step, name: nameOf(step.name)} : step)));
}

function replyWidth(width: number): number {
	return Math.min(44, Math.floor(width * 0.45));
}

function shotLine(shot: ShotStatus, view: WatchView, width: number): Line {
	const {job, classified, sentAt} = shot;
	const {item} = job;
	const time = styled('dim', seconds(classified?.shot.latencyMs ?? Date.now() - sentAt).padStart(timeWidth));
	if (isHoldout(item)) return [time, styled('dim', '   a holdout case')];
	const origin = originOf(shot, view);
	const reply = replyOf(shot, view, replyWidth(width));
	const did = [styled('dim', origin && `${origin} `), ...reply];
	// A question to a judge quotes an answer that is not redacted.
	const asked = job.arm.task?.kind === 'reply' ? item.id : item.prompt;
	const prompt = styled('dim', oneLine(asked.slice(0, 400)));
	const isCall =
		(classified?.shot ?? shot).steps.some(({kind}) => kind !== 'text') ||
		classified?.reason !== undefined ||
		shot.wait !== undefined;
	// On a narrow screen the skill's name matters more than the prompt.
	const cell = width >= 60 ? fit(did, replyWidth(width)) : isCall ? did : cut(did, replyWidth(width));
	return [time, ' ', markFor(shot, view), ' ', ...cell, reply.length > 0 || width >= 60 ? ' ' : '', prompt];
}

function progressText({finished, total, secondsLeft}: RunProgress, width: number): string {
	return `${finished} of ${total}${width < 42 ? '' : `, about ${duration(secondsLeft)} left`}`;
}

export function streamPane(view: WatchView, focus: Focus, {width, height}: Size): Pane {
	const {queue, runProgress} = view;
	const isActive = focus.pane === 'stream';
	const title = [styled('strong', 'Skill calls')];
	const aside =
		runProgress && !queue.paused && !queue.halt ? [styled('accent', ` ${progressText(runProgress, width)} `)] : [];
	const {rows, index} = shotCursor(view, focus);
	const hint = styled('dim', 'Calls and replies show here as they arrive.');
	if (rows.length + queue.active.length === 0) return {title, aside, lines: wrap([' ', hint], width - 3, ' ')};

	const inner = width - 3;
	const header =
		height > 5 && inner >= 60 ? [[styled('dim', `  time   ${'reply'.padEnd(replyWidth(inner))} prompt`)]] : [];
	const room = height - 2 - header.length;
	const share = rows.length > 0 ? Math.floor(room / 2) : room;
	const running = queue.active.toSorted((a, b) => b.steps.length - a.steps.length).slice(0, share);
	const cursor = isActive ? {rows, index, top: focus.tops.stream} : {rows, index: 0};
	const list = listWindow(cursor, room - running.length, (shot, place) => [
		[cursorMark(isActive && place === index), ...shotLine(shot, view, inner)],
	]);
	const above = [...header, ...running.map((shot): Line => [' ', ...shotLine(shot, view, inner)])];
	const foot = aside.length > 0 ? [styled('dim', 'X cancels')] : undefined;
	const places = [...above.map(() => undefined), ...list.places];
	return {title, aside, foot, places, lines: [...above, ...list.lines]};
}
