import {agentNameOf, isOtherAgent} from '../../core/agent-names.ts';
import type {Case} from '../../core/case.ts';
import {sum} from '../../core/lists.ts';
import type {Shot, Step} from '../../core/shot.ts';
import {oneLine, quoteForShell} from '../../core/text.ts';
import {hookRunLines} from '../../report/terminal/messages.ts';
import {inSubagent, markOf, seconds, shotFacts} from '../../report/text/figures.ts';
import {styled, wrap, type Line} from '../../report/text/line.ts';
import {outcomeWords} from '../../report/text/words.ts';
import {isMeasured, type ClassifiedShot} from '../../stats/rates.ts';
import type {WatchView} from '../../watch/selectors.ts';

/** The `run` command that takes new shots of a case under the conditions on screen. */
export function reproduceCommand(view: WatchView, item: Case): string {
	const {settings, shown, live, project, choice} = view;
	const flags = [
		project.options.root !== process.cwd() && ['-C', project.options.root],
		settings.user && ['--user'],
		...settings.cases.map((path) => ['--cases', path]),
		...settings.with.map((folder) => ['--with', folder]),
		...settings.plugin.map((name) => ['--plugin', name]),
		...settings.skill.map((name) => ['--skill', name]),
		[`--case${item.id.startsWith('-') ? '=' : ''}`, item.id],
		shown.snapshot.id !== live.snapshot.id && ['--variant', shown.variant],
		(isOtherAgent(shown.agent) || settings.agent !== 'claude') && ['--agent', agentNameOf(shown.agent)],
		['--model', choice.model],
		settings.endpoint !== undefined && ['--endpoint', settings.endpoint],
		settings.ctxLimit !== undefined && ['--ctx-limit', String(settings.ctxLimit)],
		choice.hook !== 'project' && ['--hook', choice.hook],
		(shown.turns > 1 || settings.turns > 1) && ['--turns', String(shown.turns)],
		settings.session !== 'interactive' && ['--session', settings.session],
		settings.context !== 'default' && ['--context', settings.context],
		['--fresh'],
	];
	return `skillwatch run ${flags
		.flatMap((flag) => flag || [])
		.map(quoteForShell)
		.join(' ')
		.replace('--case= ', '--case=')}`;
}

// What the model did in a shot, for the triage page.
const shownShots = 12;
const shownRows = 8;
const indent = ' '.repeat(8);
const refusals = {unknown: ' (no such skill)', barred: ' (models may not call it)'};

// The end is kept, since the reason for a choice comes just before it.
function excerpt(line: Line, width: number, most: number): Line[] {
	const rows = wrap(line, width, indent);
	const half = Math.floor(most / 2);
	return rows.length > most + 1 ? [...rows.slice(0, half), [styled('dim', `${indent}…`)], ...rows.slice(-half)] : rows;
}

function thinkingLines({thinking}: Shot, width: number, most: number): Line[] {
	if (thinking === undefined) return [];
	const text = oneLine(thinking) || styled('dim', '(the model thought first, but the API did not send that text)');
	return excerpt([styled('dim', 'thought '), text], width, most);
}

function stepLines(steps: readonly Step[], width: number, most: number): Line[] {
	const calls = steps.filter(({kind}) => kind !== 'text');
	return steps.flatMap((step): Line[] => {
		const start = styled('dim', `  ${seconds(step.atMs).padStart(5)} `);
		if (step.kind !== 'skill')
			return excerpt([start, step.kind === 'tool' ? `${step.name} ${step.input}` : `"${step.text}"`], width, most);
		const place = styled('dim', calls.length > 1 ? `  step ${calls.indexOf(step) + 1}` : '');
		return [
			[
				start,
				styled('accent', `Skill(${step.name})`),
				inSubagent(step),
				styled('bad', step.rejected ? refusals[step.rejected] : ''),
				place,
			],
		];
	});
}

function shotLines(classified: ClassifiedShot, index: number, width: number): Line[] {
	const {outcome, reason, shot} = classified;
	return [
		...wrap(
			[markOf(outcome), ` Shot ${index + 1}: ${outcomeWords[outcome]}  `, styled('dim', shotFacts(classified))],
			width,
			'  ',
		),
		...shot.hooks.flatMap((run) => hookRunLines(run, width, '  ', shownRows)),
		...thinkingLines(shot, width, shownRows),
		...stepLines(shot.steps, width, shownRows),
		...(reason ? wrap(['  ', styled('warn', reason)], width, '  ') : []),
	];
}

/** The latest shots, step by step. */
export function shotListLines(shots: readonly ClassifiedShot[], width: number): Line[] {
	return shots.flatMap((classified, index) =>
		index < shots.length - shownShots ? [] : shotLines(classified, index, width),
	);
}

/** Up to and with the first call. A reply with no call is the choice itself, so it has no steps before it. */
function stepsToChoice({steps}: Shot): Step[] {
	return steps.slice(0, steps.findIndex(({kind}) => kind !== 'text') + 1);
}

/** The thinking and text that led to a wrong choice, from the failing shot that has most of it. */
export function reasoningLines(shots: readonly ClassifiedShot[], width: number): Line[] {
	const amountIn = ({shot}: ClassifiedShot): number =>
		sum([
			(shot.thinking?.length ?? -1) + 1,
			...stepsToChoice(shot).map((step) => (step.kind === 'text' ? step.text.length : 0)),
		]);
	const [chosen] = shots
		.filter((one) => isMeasured(one) && one.outcome !== 'pass' && amountIn(one) > 0)
		.sort((a, b) => amountIn(b) - amountIn(a));
	if (!chosen) return [];
	return [
		[styled('strong', `Before its choice, in shot ${shots.indexOf(chosen) + 1}`)],
		...thinkingLines(chosen.shot, width, 2 * shownRows),
		...stepLines(stepsToChoice(chosen.shot), width, 2 * shownRows),
	];
}
