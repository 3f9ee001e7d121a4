import * as z from 'zod';
import {wantedSkills, type Case} from '../../core/case.ts';
import {hashOf} from '../../core/hash.ts';
import {UserError} from '../../core/problem.ts';
import {count, oneLine} from '../../core/text.ts';
import {budgetOf, excessOf} from '../../diagnose/listing-budget.ts';
import {Unfinished} from '../../engine/consult.ts';
import {withWholeListing} from '../../engine/plugin-arms.ts';
import {isListed} from '../../project/skills/skill-file.ts';
import {mainTakerOf} from '../../stats/compare.ts';
import {currentArm, probe, type ProjectContext} from '../authoring/context.ts';
import {labelsOf, storedOr} from '../authoring/workflow.ts';
import {listedLength} from './cuts.ts';
import {casesFor, Fitter, margin, type TestedCuts} from './fitter.ts';

const caseSchema = z.object({id: z.string(), skill: z.string().nullable(), takenBy: z.string().optional()});

const fittingSchema = z.object({
	/** Whether every description is then sent, within `--max-chars`. */
	fits: z.boolean(),
	/** The characters that had to go, and those that do. */
	excess: z.number(),
	saved: z.number(),
	/** The skills whose descriptions are not sent now, and those that would still not be. */
	unsent: z.array(z.string()),
	stillUnsent: z.array(z.string()),
	/** `checked` counts the cases of the skill that were run with it. */
	skills: z.array(z.object({name: z.string(), before: z.string(), description: z.string(), checked: z.number()})),
	/** A win rests on one shot in each arm. A loss is retested. */
	won: z.array(caseSchema),
	lost: z.array(caseSchema),
	/** Also lost with the uncut descriptions once all are sent, so by no cut. */
	displaced: z.array(caseSchema),
	cases: z.object({checked: z.number(), unseen: z.number(), drafted: z.number()}),
});

export type Fitting = z.infer<typeof fittingSchema>;

export function fitOutline({writer}: ProjectContext): string {
	const how = writer === 'none' ? 'Remove clauses' : `Remove repeated clauses, and have ${writer} shorten the rest,`;
	return `${how} until the listing fits. Then test all cuts together.`;
}

function fittingOf(
	{measurer: {results}, project, cases}: ProjectContext,
	tested: TestedCuts,
): Omit<Fitting, 'fits' | 'excess' | 'unsent'> {
	const {current, whole, arm, texts, run, lost, isUnseen} = tested;
	const {skills} = project.snapshot;
	const entryOf = (item: Case): Fitting['won'][number] => ({id: item.id, skill: wantedSkills(item)[0] ?? null});
	const losses = (isDisplaced: boolean): Fitting['lost'] =>
		lost
			.filter(({item}) => (results.of(whole, item).rate === 0) === isDisplaced)
			.map(({item, after}) => ({...entryOf(item), takenBy: mainTakerOf(after)}));
	const drafted = run.filter((item) => !cases.includes(item)).length;
	return {
		saved: listedLength(skills) - listedLength(skills, texts),
		stillUnsent: [...(budgetOf(project, results.observe(arm))?.unsent ?? [])],
		skills: skills.flatMap(({name, description: before}) => {
			const [description, checked] = [texts.get(name), casesFor(run, [name]).length];
			return description === undefined ? [] : [{name, before: oneLine(before), description, checked}];
		}),
		won: run.filter((item) => results.of(arm, item).rate === 1 && results.of(current, item).rate === 0).map(entryOf),
		lost: losses(false),
		displaced: losses(true),
		cases: {checked: run.length, unseen: run.filter(isUnseen).length, drafted},
	};
}

/** Shortens descriptions in memory until all are sent. `maxChars` limits their length together. */
export async function fitListing(given: ProjectContext, maxChars?: number, onStart?: () => void): Promise<Fitting> {
	const context: ProjectContext = {...given, choice: {...given.choice, plugins: 'all'}};
	const {measurer, project, choice, cases, writer} = context;
	const current = await currentArm(context);
	const observed = measurer.results.observe(current);
	const budget = budgetOf(project, observed);
	if (!budget) throw new Unfinished(`The listing could not be read: ${observed.probeFailure}`);
	const {unsent, limit = 0} = budget;
	const length = listedLength(project.snapshot.skills.filter((skill) => isListed(skill, observed.probe?.listing)));
	const overMax = length - (maxChars ?? length);
	const excess = Math.max(overMax, excessOf(budget));
	const none = {saved: 0, unsent: [], stillUnsent: [], skills: [], won: [], lost: [], displaced: []};
	if (excess <= 0) return {...none, fits: true, excess: 0, cases: {checked: 0, unseen: 0, drafted: 0}};
	if (project.snapshot.plugins.length > 1 && !project.options.plugin?.length && excess > length / 2)
		throw new UserError(
			`${count(project.snapshot.plugins.length, 'plugin')} together cannot fit one listing, and nobody installs them all. Add --plugin <name>.`,
		);
	const inputs = [project.snapshot.id, labelsOf(cases), writer, maxChars, measurer.settings.skill];
	const key = observed.fingerprint && hashOf('fit', observed.fingerprint, ...inputs);
	const {result} = await storedOr(measurer, {key, schema: fittingSchema}, async () => {
		onStart?.();
		const uncut = {...choice, poolKey: 'trial 2', snapshot: withWholeListing(project.snapshot), variant: 'uncut'};
		const whole = unsent.length > 0 ? measurer.arm(uncut) : current;
		await probe(measurer, [whole]);
		const wanted = Math.max(overMax, unsent.length > 0 ? excessOf(budget) + Math.ceil(margin * limit) : 0);
		const found = fittingOf(context, await new Fitter(context, current, whole, wanted).run(unsent));
		return {...found, unsent: [...unsent], excess, fits: found.stillUnsent.length === 0 && found.saved >= overMax};
	});
	return result;
}
