import {caveatOf} from '../core/arm.ts';
import {sum} from '../core/lists.ts';
import {clip, oneLine} from '../core/text.ts';
import type {CaseDiff} from '../stats/compare.ts';
import {summarize, type CaseResult} from '../stats/rates.ts';
import {errorReasons} from './case-lists.ts';
import {changeLabel, groupName, verdictLine} from './comparison-words.ts';
import {caseStatusOf, rateText, type ArmDigest, type Digest} from './digest.ts';
import type {Document} from './document.ts';
import {isSureLoss, movedLine, placeOf, type SkillComparison} from './moved-cases.ts';
import {alsoFiredNotes} from './notes.ts';
import {markOf, path} from './text/figures.ts';
import {plainText} from './text/line.ts';
import {markup, type Markup} from './text/markup.ts';
import {causesText, expectationText, faultText, guessedMark, promptLine} from './text/words.ts';

type Fault = {readonly kind: 'failure' | 'error' | 'skipped'; readonly message: string};
export type Test = {
	readonly name: string;
	readonly file?: string;
	readonly ms?: number;
	readonly fault?: Fault;
	readonly detail?: readonly string[];
};

function caseFault(arm: ArmDigest, result: CaseResult, {command, measurement, incomplete}: Digest): Fault | undefined {
	// As in the exit code, a confirmed loss stands however incomplete the rest is.
	const lost = measurement.retested && arm.moved.find((moved) => moved.item === result.item && isSureLoss(moved));
	if (lost) return {kind: 'failure', message: plainText([...movedLine(lost), ` (${placeOf(lost.item)})`])};
	const status = caseStatusOf(result, measurement.threshold);
	const [[reason] = []] = errorReasons([result]);
	if (status === 'not run') return {kind: 'skipped', message: result.item.skip ?? ''};
	const whyNot = incomplete ? 'the run stopped first' : 'it could not change the result';
	if (status === 'not measured') return {kind: 'skipped', message: `not measured: ${whyNot}`};
	// Otherwise what is incomplete wins over what failed, and in a comparison a rate alone fails nothing.
	if (reason !== undefined && incomplete) return {kind: 'error', message: reason};
	if (status !== 'failed' || command === 'compare') return undefined;
	const fault = `${faultText(arm, result)}; ${rateText(summarize([result]))}`;
	return {kind: 'failure', message: plainText([...guessedMark(result.item), fault])};
}

function caseTest(observed: ArmDigest, result: CaseResult, diff: CaseDiff | undefined, digest: Digest): Test {
	const {item, shots} = result;
	const moved = observed.moved.find((one) => one.item === item);
	return {
		name: `${clip(oneLine(item.prompt), 120)} [${item.id}]`,
		file: item.file,
		ms: sum(shots.map(({shot}) => shot.latencyMs)),
		fault: caseFault(observed, result, digest),
		detail: [
			item.prompt,
			`Expects ${expectationText(item)}`,
			`Correct: ${rateText(summarize([result]), causesText(observed, result))}`,
			...alsoFiredNotes([result]),
			...(diff ? [`Against the baseline: ${plainText(moved ? movedLine(moved) : changeLabel(diff))}`] : []),
			...shots.map(({outcome, reason, shot}) =>
				plainText([markOf(outcome), ` ${outcome}  `, ...(reason ? [reason] : path(shot.steps))]),
			),
		],
	};
}

function verdictTest(comparison: SkillComparison, {incomplete}: Digest): Test {
	const {skill, verdict, lost, won} = comparison;
	const name = `verdict: ${groupName(skill)}`;
	if (incomplete) return {name, fault: {kind: 'skipped', message: incomplete}};
	const message = plainText(verdictLine(comparison));
	const cases = [...lost, ...won].map((diff) => plainText([...changeLabel(diff), ': ', ...promptLine(diff.item)]));
	return {name, fault: verdict === 'worse' ? {kind: 'failure', message} : undefined, detail: [message, ...cases]};
}

/** A suite an arm and a testcase a case; a comparison adds one for each verdict. */
export function suitesOf(digest: Digest): Suite[] {
	const {headline, setUp, effects, selection, notes, footer, incomplete} = digest;
	// Without this, a run that a cap stopped would show only passes and skips.
	const stopped: Test[] = incomplete
		? [{name: 'the run is complete', fault: {kind: 'error', message: incomplete}}]
		: [];
	return digest.arms.map((one) => {
		const {name, arm, model, summary, comparisons, results, diffs} = one;
		return {
			name: caveatOf(arm) ? `${name} (${caveatOf(arm)})` : name,
			properties: {
				variant: arm.variant,
				hook: arm.hook,
				model,
				complete: String(!incomplete),
				correct: rateText(summary),
			},
			notes: [plainText(headline), setUp, ...effects, ...selection, ...notes, ...footer.slice(-1)],
			tests: [
				...stopped,
				...comparisons.map((comparison) => verdictTest(comparison, digest)),
				...results.map((result, index) => caseTest(one, result, diffs[index], digest)),
			],
		};
	});
}

function totals(tests: readonly Test[]): Markup {
	const howMany = (kind: Fault['kind']): number => tests.filter(({fault}) => fault?.kind === kind).length;
	const time = sum(tests.map(({ms = 0}) => ms)) / 1000;
	return markup`tests="${tests.length}" failures="${howMany('failure')}" errors="${howMany('error')}" skipped="${howMany('skipped')}" time="${time.toFixed(3)}"`;
}

function testXml({name, file, ms = 0, fault, detail = []}: Test, suite: string): Markup {
	const text = detail.join('\n');
	const body = fault
		? markup`<${fault.kind} message="${fault.message}">${text}</${fault.kind}>`
		: markup`<system-out>${text}</system-out>`;
	return markup`    <testcase name="${name}" classname="${suite}"${file !== undefined && markup` file="${file}"`} time="${(ms / 1000).toFixed(3)}">
      ${body}
    </testcase>
`;
}

export type Suite = {
	readonly name: string;
	readonly tests: readonly Test[];
	readonly properties: Readonly<Record<string, string>>;
	readonly notes: readonly string[];
};

function suiteXml({name, tests, properties, notes}: Suite): Markup {
	return markup`  <testsuite name="${name}" ${totals(tests)}>
    <properties>
${Object.entries(properties).map(([key, value]) => markup`      <property name="${key}" value="${value}"/>\n`)}    </properties>
${tests.map((test) => testXml(test, name))}    <system-out>${notes.join('\n')}</system-out>
  </testsuite>
`;
}

export function junitReport({command, suites: toSuites}: Document): string {
	const suites = toSuites();
	return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="skillwatch ${command}" ${totals(suites.flatMap(({tests}) => tests))}>
${suites.map(suiteXml)}</testsuites>
`.toString();
}
