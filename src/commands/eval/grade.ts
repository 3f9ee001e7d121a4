import {sum} from '../../core/lists.ts';
import type {Transcript} from '../../core/shot.ts';
import {clip, count, escapeRegExp, joiner, oneLine} from '../../core/text.ts';
import {runGuarded} from '../../rules/regex-timeout.ts';
import {checkComplexity} from '../../rules/rule-set.ts';
import type {AnswerReport} from '../../session/json/schemas.ts';
import {
	describeSubject,
	isJudged,
	readSubject,
	type CallPattern,
	type Grader,
	type JudgedGrader,
	type MechanicalGrader,
	type Written,
} from './graders.ts';
import {materialFor, occursIn, questionFor, readVote} from './judge.ts';

/** An undecided grader is an error, except where there is no judge. */
type Decision = {readonly passed: boolean | null; readonly evidence: string; readonly isError?: boolean};

function undecided(evidence: string): Decision {
	return {passed: null, evidence, isError: true};
}

function checkRegex({pattern, flags, match, target}: Written<'regex'>, transcript: Transcript): Decision {
	const [text, place] = [readSubject(target, transcript), describeSubject(target)];
	if (text === undefined) return {passed: false, evidence: `${place} is not there`};
	if (match.startsWith('count:')) {
		const wanted = Number(match.slice('count:'.length));
		const found = text.match(new RegExp(pattern, `${flags.replace('g', '')}g`))?.length ?? 0;
		return {passed: found === wanted, evidence: `${count(found, 'match', 'matches')} in ${place}; wanted ${wanted}`};
	}
	const found = new RegExp(pattern, flags).exec(text)?.[0];
	if (found === undefined)
		return {passed: match !== 'contains', evidence: `nothing in ${place} matches /${pattern}/${flags}`};
	return {passed: match === 'contains', evidence: `${place} has "${clip(oneLine(found), 160)}"`};
}

function positionsOf({tool, input_match: pattern = ''}: CallPattern, {calls}: Transcript): number[] {
	const matcher = new RegExp(pattern);
	return calls.flatMap(({name, input}, index) => (name === tool && matcher.test(input) ? [index] : []));
}

function describeCall({tool, input_match: pattern}: CallPattern): string {
	return pattern === undefined ? tool : `${tool} with /${pattern}/`;
}

function checkUse(grader: Written<'tool_used'>, transcript: Transcript): Decision {
	const {min, max = Infinity} = grader;
	const {length} = positionsOf(grader, transcript);
	const wanted = max === Infinity ? `at least ${min}` : min === max ? `${min}` : `${min} to ${max}`;
	const evidence = `${count(length, 'call')} of ${describeCall(grader)}; wanted ${wanted}`;
	return {passed: length >= min && length <= max, evidence};
}

function checkOrder({before, after}: Written<'tool_order'>, transcript: Transcript): Decision {
	const [[first], [second]] = [positionsOf(before, transcript), positionsOf(after, transcript)];
	if (first === undefined || second === undefined)
		return {passed: false, evidence: `no call of ${describeCall(first === undefined ? before : after)}`};
	const evidence = `${describeCall(before)} was call ${first + 1}, and ${describeCall(after)} call ${second + 1}`;
	return {passed: first < second, evidence};
}

const wildcards: Readonly<Record<string, string>> = {'**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]'};

function checkFile({path, exists}: Written<'file_exists'>, {created}: Transcript): Decision {
	// A glob library would also expand braces and drop a leading "./", which `claude plugin eval` takes literally.
	const pattern = checkComplexity(path).replaceAll(/\*\*\/?|[^]/g, (part) => wildcards[part] ?? escapeRegExp(part));
	const matcher = new RegExp(`^${pattern}$`);
	const found = created.find((name) => matcher.test(name));
	if (found === undefined) return {passed: !exists, evidence: `no created file matches ${path}`};
	return {passed: exists, evidence: `${found} was created`};
}

function check(grader: MechanicalGrader, transcript: Transcript): Decision {
	if (grader.type === 'regex') return checkRegex(grader, transcript);
	if (grader.type === 'tool_used') return checkUse(grader, transcript);
	return grader.type === 'tool_order' ? checkOrder(grader, transcript) : checkFile(grader, transcript);
}

/** Undefined when the grader's pattern never finished, which says nothing of the answer. */
function gradeMechanically(grader: MechanicalGrader, transcript: Transcript): Decision | undefined {
	let finding: Decision | undefined;
	runGuarded([() => (finding = check(grader, transcript)).passed === true]);
	return finding;
}

export type RunToGrade = {
	readonly graders: readonly Grader[];
	readonly prompt: string;
	readonly transcript: Transcript;
	/** The transcript with its secrets hidden, if it has any. The original decides, and the evidence quotes this one. */
	readonly redacted?: Transcript;
	readonly arm: 'with' | 'without';
	readonly twoArms: boolean;
	/** The judge's replies to a question, or undefined when there is no judge. */
	readonly repliesTo: (question: string) => readonly string[] | undefined;
};

/** The score is null after an error, and when no grader could be scored. */
export type RunGrade = Pick<AnswerReport, 'score' | 'error' | 'graders'>;
type GraderResult = RunGrade['graders'][number];

function describeQuotation(quotation: string, shown: string): string {
	if (quotation.trim() === '') return 'the judge quoted nothing';
	const quoted = `"${clip(oneLine(quotation.replaceAll(joiner, '')), 300)}"`;
	return occursIn(quotation, shown) ? quoted : `${quoted} (the judge's quotation is not in the answer)`;
}

function judge(grader: JudgedGrader, {prompt, transcript, redacted, repliesTo}: RunToGrade): Decision {
	const [question, material] = [questionFor(grader, prompt, transcript), materialFor(grader, transcript)];
	if (!question || !material) return {passed: false, evidence: 'the file to judge is not there'};
	const replies = repliesTo(question.text);
	if (!replies) return {passed: null, evidence: 'there is no judge'};
	if (replies.length < question.votes)
		return undecided(`the judge gave ${replies.length} of ${count(question.votes, 'reply', 'replies')}`);
	const votes = replies.slice(0, question.votes).flatMap((reply) => readVote(reply) ?? []);
	if (votes.length < question.votes) return undecided("the judge's reply could not be read");

	const inFavour = votes.filter((vote) => vote.passed).length;
	const passed = inFavour > votes.length / 2;
	const quotation = votes.find((vote) => vote.passed === passed && vote.quotation !== '')?.quotation ?? '';
	const tally = votes.length > 1 ? `${inFavour} of ${votes.length} votes to pass: ` : '';
	const {answer, actions = ''} = (redacted && materialFor(grader, redacted)) ?? material;
	return {passed, evidence: tally + describeQuotation(quotation, `${answer}\n${actions}`)};
}

function decide(grader: Grader, run: RunToGrade): Decision {
	if (isJudged(grader)) return judge(grader, run);
	const finding = gradeMechanically(grader, run.transcript);
	if (!finding) return undecided('its pattern did not finish on this answer. Remove its nested repeats, such as (a+)+');
	const shown = run.redacted ? gradeMechanically(grader, run.redacted) : finding;
	return shown?.passed === finding.passed ? shown : {...finding, evidence: 'text that is redacted decided it'};
}

/** Without the skill such a grader cannot pass, so scoring it would credit the skill for merely being loaded. */
function isWithOnly(grader: Grader): boolean {
	return grader.arm ? grader.arm === 'with-only' : grader.type === 'tool_used' && grader.tool === 'Skill';
}

/** The weighted share of the scored graders that pass, as `claude plugin eval` counts it. */
export function gradeRun(run: RunToGrade): RunGrade {
	const setsAside = run.twoArms && !run.graders.every(isWithOnly);
	const counts = (grader: Grader): boolean => !(setsAside && isWithOnly(grader));
	const decided = run.graders
		.filter((grader) => run.arm === 'with' || counts(grader))
		.map((grader) => ({grader, decision: decide(grader, run)}));
	const graders = decided.map(({grader, decision: {passed, evidence}}): GraderResult => {
		const {name, type, weight} = grader;
		return {name, type, weight, passed, scored: passed !== null && counts(grader), evidence};
	});
	const broken = decided.find(({grader, decision}) => counts(grader) && decision.isError);
	if (broken) return {score: null, error: `grader "${broken.grader.name}": ${broken.decision.evidence}`, graders};

	const weightOf = (results: readonly GraderResult[]): number => sum(results.map(({weight}) => weight));
	const scored = graders.filter((result) => result.scored);
	const score = scored.length > 0 ? weightOf(scored.filter(({passed}) => passed)) / weightOf(scored) : null;
	return {score, graders};
}
