import {listingLength} from '../../core/listing.ts';
import {groupBy, sum} from '../../core/lists.ts';
import {bareName} from '../../core/names.ts';
import {didYouMean, UserError} from '../../core/problem.ts';
import {indexTexts} from '../../core/relevance.ts';
import {writtenText, type Skill} from '../../core/snapshot.ts';
import {clip, count, present, quoteForShell} from '../../core/text.ts';
import {budgetOf, figure, longestEntry, tokenLength, type ListingBudget} from '../../diagnose/listing-budget.ts';
import type {Observed} from '../../engine/results.ts';
import type {Project} from '../../project/project.ts';
import {readInstalled} from '../../project/skills/installed.ts';
import {sections, styled, wrap, type Line} from '../../report/text/line.ts';
import {table, type Column} from '../../report/text/table.ts';
import type {Flags} from '../../session/host.ts';
import {openProject, readOptions, type Opened} from '../../session/open-project.ts';
import {isSlashOnly, totalUses, type Totals} from './counts.ts';

// What the user has installed, what it adds to each prompt, and how much it is used.

type Row = {
	name: string;
	characters: number;
	/** Unknown to `usage`, which starts no process. */
	sent?: boolean;
	uses: number;
	slashOnly: boolean;
	rival?: string;
};

/** `name` is a plugin's, `personal` or `synced`. `tokens` are what its skills add to each prompt. */
type Group = {name: string; id?: string; tokens: number; skills: Row[]};

export type Audit = {readonly sessions: number; readonly groups: readonly Group[]; readonly actions: readonly string[]};

const mostActions = 3;
// With more, each plugin's unused skills share a row.
const mostRows = 12;

/** `--user --plugin` selects among the installed plugins, and is no filter on the project. */
export function openForAudit(flags: Flags): Opened & {readonly only: readonly string[]} {
	const {options, settings} = readOptions(flags);
	if (!options.user) return {...openProject(flags), only: []};
	const context =
		settings.context === 'default' && settings.agent === 'claude' && !settings.endpoint ? 'personal' : flags.context;
	const opened = openProject({...flags, plugin: [], context});
	const names = readInstalled(opened.project).plugins.map(({name}) => name);
	const only = settings.plugin.map((name) => name.replace(/@.*/, ''));
	const missing = only.find((name) => !names.includes(name));
	if (missing !== undefined)
		throw new UserError(`--plugin "${missing}" is not installed and enabled.${didYouMean(missing, names)}`, {
			code: 'NOT_FOUND',
		});
	return {...opened, only};
}

/** The project, with the installed plugins' skills as its own. It is for counting, and cannot be staged. */
export function withInstalled(project: Project): Project {
	const {snapshot, options} = project;
	return options.user
		? {...project, snapshot: {...snapshot, skills: [...snapshot.skills, ...readInstalled(project).skills]}}
		: project;
}

function actionsOf(groups: readonly Group[], sessions: number, budget: ListingBudget | undefined): string[] {
	const idle = groups.filter(
		({id, skills}) => id !== undefined && sessions > 0 && skills.every(({uses}) => uses === 0),
	);
	const byHand = groups.flatMap(({id, skills}) =>
		id === undefined ? skills.filter(({slashOnly, characters}) => slashOnly && characters > 0) : [],
	);
	const overrides = JSON.stringify(Object.fromEntries(byHand.map(({name}) => [name, 'user-invocable-only'])));
	const disables = idle.map(
		({id = '', tokens}) => `Unused, saves ${figure(tokens)} tokens: claude plugin disable ${quoteForShell(id)}`,
	);
	const settings = present(
		byHand.length > 0 && `Only called by slash: "skillOverrides": ${overrides} in ~/.claude/settings.json`,
		Boolean(budget?.unsent.length) &&
			budget?.fraction !== undefined &&
			`To send every description: "skillListingBudgetFraction": ${budget.fraction} in ~/.claude/settings.json`,
	);
	return [...disables.slice(0, Math.max(1, mostActions - settings.length)), ...settings];
}

export function auditOf(project: Project, usage: Totals, only: readonly string[], observed?: Observed): Audit {
	const {skills} = withInstalled(project).snapshot;
	const {plugins} = readInstalled(project);
	const probe = observed?.probe;
	const search = indexTexts(skills.map(writtenText));
	const rowOf = (skill: Skill): Row => {
		const used = usage.skills.find(({name}) => name === skill.name);
		const entry = probe?.listing.find(({name}) => name === skill.name);
		const [rival] = search(writtenText(skill)).flatMap(({index, terms}) =>
			skills[index] === skill || terms.length < 2 ? [] : (skills[index]?.name ?? []),
		);
		const characters = skill.hidden ? 0 : Math.min(longestEntry, writtenText(skill).length);
		return {
			name: skill.name,
			characters,
			sent: probe && typeof entry?.description === 'string',
			uses: used ? totalUses(used) : 0,
			slashOnly: used !== undefined && isSlashOnly(used),
			rival,
		};
	};
	const ownerOf = ({name, file}: Skill): string[] => [
		plugins.find((plugin) => name.startsWith(`${plugin.name}:`))?.name ??
			(file.includes('skills/synced/') ? 'synced' : 'personal'),
	];
	const groups = [...groupBy(skills, ownerOf)]
		.filter(([name]) => only.length === 0 || only.includes(name))
		.map(([name, own]): Group => {
			const written = own.flatMap((skill) =>
				skill.hidden ? [] : [{...skill, description: writtenText(skill).slice(0, longestEntry)}],
			);
			const listed = probe?.listing.filter((entry) => own.some((skill) => skill.name === entry.name)) ?? written;
			const tokens = Math.round(listingLength(listed) / (probe ? tokenLength(probe) : 4));
			const rows = own.map(rowOf).sort((a, b) => b.uses - a.uses || b.characters - a.characters);
			return {name, id: plugins.find((plugin) => plugin.name === name)?.id, tokens, skills: rows};
		})
		.sort((a, b) => b.tokens - a.tokens);
	const {sessions} = usage;
	return {sessions, groups, actions: actionsOf(groups, sessions, observed && budgetOf(project, observed))};
}

function isUnsent({sent, characters}: Row): boolean {
	return sent === false && characters > 0;
}

function groupCells({name, tokens, skills}: Group): Line[] {
	const sent = `${skills.filter((row) => row.sent).length}/${skills.length}`;
	return [
		[styled('strong', name)],
		[figure(sum(skills.map(({characters}) => characters)))],
		[styled(skills.some(isUnsent) ? 'warn' : undefined, sent)],
		[String(sum(skills.map(({uses}) => uses)))],
		[styled('dim', `${figure(tokens)} tokens a prompt`)],
	];
}

function rowCells({name, characters, sent, uses, rival}: Row): Line[] {
	return [
		['  ', bareName(name)],
		[figure(characters)],
		[characters === 0 ? 'hidden' : sent ? 'yes' : styled('warn', 'no')],
		[String(uses)],
		[clip(rival ?? '', 30)],
	];
}

export function auditText({sessions, groups, actions}: Audit, width: number, inFull: boolean): Line[] {
	const all = groups.flatMap(({skills}) => skills);
	const isWhole = inFull || groups.length === 1 || all.length <= mostRows;
	const hasRow = ({uses}: Row): boolean => isWhole || uses > 0;
	const keeps = (_cell: unknown, index: number): boolean => index !== 2 || all.some(({sent}) => sent !== undefined);
	const figures = ['chars', 'sent', 'uses'].map((title): Column => ({title, align: 'right'}));
	const columns = [{title: 'Installed'}, ...figures, {title: 'nearest rival', spare: 1}];
	const idleUnder = new Map<number, Line[]>();
	const rows: Line[][] = [];
	for (const group of groups) {
		rows.push(...[groupCells(group), ...group.skills.filter(hasRow).map(rowCells)].map((row) => row.filter(keeps)));
		const idle = group.skills.flatMap((row) =>
			hasRow(row) ? [] : bareName(row.name) + (isUnsent(row) ? ' (not sent)' : ''),
		);
		const line = ['  ', styled('warn', sessions > 0 ? 'unused: ' : ''), idle.join(', ')];
		if (idle.length > 0) idleUnder.set(rows.length - 1, wrap(line, width, '    '));
	}
	const body = table(columns.filter(keeps), rows, width, (row) => idleUnder.get(row) ?? []);
	const unsent = all.filter(isUnsent).length;
	const facts = present(
		sessions > 0
			? `${all.filter(({uses}) => uses === 0).length} of ${count(all.length, 'skill')} had no use in ${count(sessions, 'session')}. A skill may be rightly idle.`
			: 'No session was found, so the uses are not known.',
		unsent > 0 && `${count(unsent, 'description is', 'descriptions are')} not sent.`,
		!isWhole && '--plugin <name> shows each skill.',
	);
	return sections(body, [
		...wrap([facts.join(' ')], width),
		...actions.flatMap((text) => wrap(['  ', styled('accent', text)], width, '    ')),
	]);
}
