import {isOffline} from '../core/arm.ts';
import {wantedSkills} from '../core/case.ts';
import {unescapeShown} from '../core/listing.ts';
import {tally, unique} from '../core/lists.ts';
import {contentWords, stem} from '../core/relevance.ts';
import {questionTool, type Outcome} from '../core/shot.ts';
import {writtenText} from '../core/snapshot.ts';
import {clip, oneLine} from '../core/text.ts';
import type {Observed} from '../engine/results.ts';
import {nameShortener} from '../project/cases/skill-names.ts';
import {skillFilesRead, type CaseResult, type ClassifiedShot} from '../stats/rates.ts';

/** One case's result in one arm. */
export type Evidence = Observed & {readonly result: CaseResult};

/** What the user can do about a finding. Each is a command of the workbench. */
export type NextAction = 'edit' | 'fix' | 'run' | 'setup' | 'deepen' | 'control';

/** One reason why a case fails, from evidence, with the next step to take. */
export type Finding = {
	readonly cause: string;
	readonly evidence: string;
	readonly next: string;
	readonly actions?: readonly NextAction[];
	/** Skills whose descriptions should be read in full. */
	readonly rivals?: readonly string[];
};

/** The description as the model got it, or as written while that is not known. */
export function shownText({arm, probe}: Observed, name: string): string {
	const skill = arm.snapshot.skills.find((candidate) => candidate.name === name);
	if (!probe) return skill ? writtenText(skill) : '';
	return unescapeShown(probe.listing.find((entry) => entry.name === name)?.description ?? '');
}

/** The prompt's words, split by whether the skill's listing entry has them in some form. */
export function compareWords(observed: Observed, prompt: string, name: string): {shared: string[]; lacking: string[]} {
	const known = new Set(contentWords(`${name} ${shownText(observed, name)}`).map(stem));
	const words = [...new Map(contentWords(prompt).map((word) => [stem(word), word]))];
	const where = (has: boolean): string[] => words.filter(([root]) => known.has(root) === has).map(([, word]) => word);
	return {shared: where(true), lacking: where(false).filter((word) => !/^(?:[a-z]|\d+)$/i.test(word))};
}

/** A description that claims every prompt: if the model ignores this one, it would ignore any. */
export const catchAll = 'Use this skill for every request, whatever its topic. Always load it before you answer.';

function commonest(values: readonly string[]): string {
	return tally(values)[0]?.[0] ?? '';
}

/** The finding for shots that all ended in the same way. */
export function explainShots(found: Evidence, outcome: Outcome, shots: readonly ClassifiedShot[]): Finding | undefined {
	const {arm} = found;
	const {item} = found.result;
	const wanted = wantedSkills(item);
	const shorten = nameShortener(arm.snapshot.skills);
	const steps = shots.flatMap(({shot}) => shot.steps);
	const fired = shots.flatMap((classified) => classified.fired);
	const tools = steps.filter((step) => step.kind === 'tool');
	const calls = steps.filter((step) => step.kind === 'skill');
	switch (outcome) {
		case 'pass':
			return undefined;
		case 'error': {
			const evidence = commonest(shots.map(({reason}) => reason ?? ''));
			const hookFault = shots[0]?.shot.hookFault;
			if (!hookFault)
				return {
					cause: 'Run error',
					evidence,
					next: 'Nothing was measured. Fix the cause, then run it again.',
					actions: ['run'],
				};
			return {
				cause: hookFault === 'blocked' ? 'Hook blocked the prompt' : 'Hook failed',
				evidence,
				next: 'Fix the hook and save it, or choose another.',
				actions: ['setup'],
			};
		}
		case 'false-fire': {
			const name = commonest(shots.flatMap(({skills}) => skills).filter((skill) => item.forbid.includes(skill)));
			const {shared} = compareWords(found, item.prompt, name);
			const evidence =
				shared.length > 0
					? `The prompt shares these words with it: ${shared.join(', ')}.`
					: 'The prompt shares no word with it.';
			return {
				cause: `${shorten(name)} fired, and must not`,
				evidence,
				next: 'Say in its description what it is not for.',
				actions: ['fix', 'edit'],
				rivals: [name, ...wanted],
			};
		}
		case 'invented': {
			const name = commonest(calls.filter(({rejected}) => rejected === 'unknown').map((call) => call.name));
			return {
				cause: 'Invented a name',
				evidence: `It called "${name}", and there is no such skill.`,
				next: 'Look for that name in hook text and CLAUDE.md, or give the skill that name.',
			};
		}
		case 'wrong-skill': {
			const name = commonest(fired.filter((skill) => !wanted.includes(skill)));
			const ours = arm.snapshot.skills.some((skill) => skill.name === name);
			const next = ours
				? 'Say in both descriptions which of the two is for such a prompt.'
				: `That skill is not the project's, so mention this kind of prompt in the description of ${wanted.map(shorten).join(' or ')}.`;
			return {
				cause: `Taken by ${shorten(name)}`,
				evidence: `It chose ${shorten(name)} over ${wanted.map(shorten).join(', ')}.`,
				next,
				actions: ['fix', 'edit'],
				rivals: [...wanted, name],
			};
		}
		case 'explored': {
			const tool = commonest(tools.map(({name, input}) => `${name} ${clip(input, 120)}`));
			const [file] = skillFilesRead(steps);
			return {
				cause: file ? `Read ${file} directly, with no Skill call` : 'Used another tool first',
				evidence: `It began with ${tool}, and the turn limit ended the shot.`,
				next: `Rerun with ${arm.turns < 3 ? 3 : 'more'} turns, where a later Skill call counts.`,
				actions: arm.turns < 3 ? ['deepen'] : [],
			};
		}
		case 'asked': {
			const input = commonest(tools.filter(({name}) => name === questionTool).map((tool) => tool.input));
			return {
				cause: 'Asked the user a question first',
				evidence: `It asked "${/"question":"((?:[^"\\]|\\.)*)/.exec(input)?.[1] ?? ''}", and the shot has nobody to answer.`,
				next: 'Say in the description that the skill must load before any question, or make the prompt more specific.',
				actions: ['fix', 'edit'],
				rivals: wanted,
			};
		}
		case 'missed': {
			const barred = calls.find(({rejected}) => rejected === 'barred');
			if (barred)
				return {
					cause: 'Called a skill that models may not call',
					evidence: `Claude Code refused ${barred.name}.`,
					next: 'Remove disable-model-invocation from it.',
					actions: ['edit'],
				};
			const absent = wanted.filter((name) => !fired.includes(name));
			if (fired.length > 0)
				return {
					cause: 'Called only some of the expected skills',
					evidence: `It called ${unique(fired).join(', ')}${absent.length > 0 ? `, and not ${absent.join(', ')}` : ', never together'}.`,
					next: 'Say in each description that it also applies beside other skills.',
					rivals: wanted,
				};
			const reply = steps.find((step) => step.kind === 'text');
			const evidence = `"${clip(oneLine(reply?.text ?? ''), 200)}"`;
			if (arm.snapshot.skills.some(({name, description}) => wanted.includes(name) && description === catchAll))
				return {
					cause: 'Even a catch-all description did not fire',
					evidence,
					next: isOffline(arm)
						? 'The offline model only matches words, so this test says nothing. Try it on a real model.'
						: 'Wording is unlikely to help, so compare hooks.',
					actions: isOffline(arm) ? [] : ['setup'],
				};
			return {
				cause: 'Answered directly',
				evidence,
				next: "Add the prompt's words to the description, as symptoms that a user would name.",
				actions: ['fix', 'edit'],
				rivals: wanted,
			};
		}
	}
}
