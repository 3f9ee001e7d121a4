import {isSameExpectation} from '../../core/case.ts';
import {tally} from '../../core/lists.ts';
import {isError, UserError} from '../../core/problem.ts';
import {fileTextOf, longestDescription} from '../../core/snapshot.ts';
import {ablationWarning, notShownIn} from '../../diagnose/not-shown.ts';
import {labelAfter, labelChoices, type LabelChoice} from '../../diagnose/triage.ts';
import {labelText} from '../../project/cases/labels/words.ts';
import {triedFile} from '../../project/edit/save-case.ts';
import {findDestination} from '../../project/edit/write-file.ts';
import {descriptionLine} from '../../project/skills/frontmatter.ts';
import type {CaseResult} from '../../stats/rates.ts';
import {proposalsOf, startAuthoring, suggestedOf, writeAuthored, type AuthoringJob} from '../../watch/authoring.ts';
import {askToWrite, correctLabel} from '../../watch/labels.ts';
import {sideRunOf} from '../../watch/page-data.ts';
import {latestResult, type WatchView} from '../../watch/selectors.ts';
import {keepTried} from '../../watch/side-runs.ts';
import {tryDescription, writeVariant} from '../../watch/variants.ts';
import {openEditor} from '../input/editor.ts';
import {focusedSkill, type Focus} from '../input/focus.ts';
import type {Option} from '../input/text-input.ts';
import {requireCase, requireSkill, type KeyContext} from './context.ts';

export async function editFile(context: KeyContext): Promise<void> {
	const {loop, suspend} = context;
	const {held, problems, snapshot} = loop.state.project;
	const [broken] = held;
	if (broken)
		return openEditor(loop, broken, suspend, problems.find((one) => isError(one) && one.file === broken)?.line);
	const skill = requireSkill(context);
	return openEditor(loop, skill.file, suspend, descriptionLine(fileTextOf(snapshot, skill)));
}

export async function editCase(context: KeyContext): Promise<void> {
	const {file, line} = requireCase(context).item;
	await openEditor(context.loop, file, context.suspend, line);
}

export function editHere(context: KeyContext): void {
	const {loop, screen} = context;
	const {page, row: index} = screen.focus;
	const proposal = page === 'authoring' ? proposalsOf(loop.state)[index] : undefined;
	if (proposal) {
		const submit = (prompt: string): void =>
			loop.dispatch({type: 'proposalChanged', index, change: {prompt, keep: true}});
		return screen.ask({label: 'Prompt', submit}, proposal.prompt);
	}
	const suggested = page === 'authoring' ? suggestedOf(loop.state) : undefined;
	const skill = suggested?.context.skill ?? requireSkill(context);
	const shown = loop.state.shown.snapshot.skills.find(({name}) => name === skill.name);
	const {description} = suggested?.suggestion.candidates[index]?.descriptions[0] ?? shown ?? skill;
	const submit = (text: string): Promise<void> => {
		if (suggested) screen.open('main');
		return tryDescription(loop, skill, text);
	};
	const label = `Description of ${screen.view.nameOf(skill.name)}; the file is left alone`;
	return screen.ask({label, limit: longestDescription, submit}, description);
}

export function write({loop, screen}: KeyContext): void {
	if (screen.focus.page === 'authoring') writeAuthored(loop, screen.focus.row, () => screen.open('main'));
	else writeVariant(loop);
}

export async function author(context: KeyContext, job: AuthoringJob): Promise<void> {
	const {loop, screen} = context;
	const skill = job === 'fit' ? undefined : requireSkill(context);
	if (job !== 'ablate' && !loop.session.claude) await loop.session.addAgent('claude-code');
	const begin = (): void => startAuthoring(loop, job, skill, () => screen.open('authoring'));
	const {arm, probe} = loop.session.results.observe(loop.state.live);
	const found = job === 'ablate' && skill && notShownIn(arm.snapshot, probe?.listing, skill.name);
	if (found) loop.ask({text: `${ablationWarning(found)} Ablate it anyway?`}, begin);
	else begin();
}

export function askToKeep({loop, screen}: KeyContext): void {
	if (!loop.state.sideRuns.tried) throw new UserError('Try a prompt with t first.');
	const fired = tally(sideRunOf(loop, 'tried')?.arms[0]?.results[0]?.shots.flatMap((shot) => shot.fired) ?? []);
	const times = new Map(fired);
	const skills = loop.state.live.snapshot.skills.map(({name}) => ({
		value: name,
		label: screen.view.nameOf(name),
		detail: times.has(name) ? `fired ×${times.get(name)}` : '',
	}));
	const options = [{value: 'none', detail: 'no skill should fire'}, ...skills].sort(
		(a, b) => (times.get(b.value) ?? 0) - (times.get(a.value) ?? 0),
	);
	const submit = (text: string): void => {
		const keep = (): void => {
			keepTried(loop, text);
			screen.open('main');
		};
		if (findDestination(loop.session.root, triedFile).isOutside)
			askToWrite(loop, triedFile, (label) => `Add this case to ${label}?`, keep);
		else keep();
	};
	screen.ask({label: 'Keep as a case that expects', options, isOpen: true, submit});
}

export function askName({loop, screen}: KeyContext): void {
	const {store} = loop.session;
	const {snapshot, variant} = loop.state.shown;
	screen.ask(
		{label: `Name for ${variant}`, submit: (text) => store.name(snapshot.id, text.trim())},
		store.variant(snapshot.id)?.name,
	);
}

/** The labels that the case could have instead. */
export function labelOptions({project}: WatchView, result: CaseResult): (Option & {readonly value: LabelChoice})[] {
	const {skills} = project.snapshot;
	return labelChoices.flatMap((value) => {
		const label = labelAfter(result, value, skills);
		if ('refusal' in label || (value !== 'confirm' && isSameExpectation(label, result.item))) return [];
		const words = {
			confirm: 'The guess is right',
			fired: `Expect ${labelText({...label, forbid: []}, skills)}`,
			both: `Accept ${labelText({...label, forbid: []}, skills)}`,
			negative: 'Expect no skill',
		};
		return [{value, label: words[value]}];
	});
}

export function askLabel(context: KeyContext): void {
	const {loop, screen} = context;
	const result = latestResult(requireCase(context));
	const options = labelOptions(screen.view, result);
	const submit = (value: string): void => {
		const chosen = options.find((option) => option.value === value);
		return chosen ? correctLabel(loop, result, chosen.value) : loop.attempt(() => editCase(context));
	};
	screen.ask({label: 'Label', options: [...options, {value: 'edit', label: 'Edit the case in $EDITOR'}], submit});
}

/** Whether the listing is too full for the skill in focus, or for any if none is. No wording can then help. */
export function needsFit(view: WatchView, focus: Focus): boolean {
	const unsent = view.health?.budget?.unsent ?? [];
	const skill = focus.page === 'listing' ? undefined : focusedSkill(view, focus);
	return skill === undefined ? unsent.length > 0 : unsent.includes(skill);
}

export function fix(context: KeyContext): Promise<void> {
	return author(context, needsFit(context.screen.view, context.screen.focus) ? 'fit' : 'suggest');
}
