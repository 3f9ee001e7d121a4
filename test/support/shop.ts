// A git repository of 40 skills with two cases each, and a model that goes by their words.
import {execaSync} from 'execa';
import type {RunReport} from '../../src/session/json/schemas.ts';
import {runCli, type CliOptions, type Finished} from './cli.ts';
import {environmentFor} from './environment.ts';
import {runReportSchema} from './report-schemas.ts';
import {makeScratch, skill, writeFiles, type Files, type Scratch} from './scratch.ts';
import {startModel, type Script, type ScriptedModel} from './scripted-model.ts';

export const topics =
	`ads audits banners billing blogs brands bundles carts catalogs contracts coupons demos emails events
	forums funnels gifts invoices jobs labels leads logos maps menus orders partners payroll podcasts polls prices quotes
	refunds reviews salaries stock surveys taxes tickets videos webinars`.split(/\s+/);

export const fileOf = (name: string): string => `.claude/skills/${name}/SKILL.md`;

export function describeAs(name: string, tasks = `plan ${name}, check ${name}`, fields = {}): Files {
	return {[fileOf(name)]: skill(`Use it to ${tasks}.`, fields)};
}

export function casesOf(name: string): Files {
	const row = (verb: string): string => `- id: ${verb}-${name}\n  prompt: Please ${verb} ${name}\n  expect: ${name}\n`;
	return {[`cases/${name}.yaml`]: row('plan') + row('check')};
}

export function shopFiles(names: readonly string[] = topics): Files {
	return Object.fromEntries(names.flatMap((name) => Object.entries({...describeAs(name), ...casesOf(name)})));
}

/** Calls the skill with the longest description that has the prompt's task. */
export const callByTask: Script = ({prompt, listing}) => {
	const task = prompt.trim().replace('Please ', '');
	const [best] = [...listing.matchAll(/^- (\S+): Use it to (.*)$/gm)]
		.filter(([, , tasks]) => tasks?.includes(task))
		.sort((a, b) => (b[2]?.length ?? 0) - (a[2]?.length ?? 0));
	return best?.[1] ? {calls: [best[1]]} : {text: 'I can do that myself.'};
};

export type Shop = {
	readonly scratch: Scratch;
	readonly model: ScriptedModel;
	readonly git: (command: string) => string;
	readonly commit: (files?: Files) => void;
	readonly compare: (flags: string, options?: CliOptions) => Promise<Finished>;
};

/** The files are committed on `main`, and the branch `edit` is checked out. */
export async function openShop(files: Files, script = callByTask): Promise<Shop> {
	const [scratch, model] = [makeScratch(), await startModel(script)];
	const git = (command: string): string =>
		execaSync('git', `-c user.name=A -c user.email=a@example.com ${command}`.split(' '), {
			cwd: scratch.project,
			env: environmentFor(scratch, model),
			extendEnv: false,
		}).stdout;
	const commit = (changed: Files = {}): void => {
		writeFiles(scratch.project, changed);
		git('add --all');
		git('commit --allow-empty -m Edit');
	};
	git('init --initial-branch main');
	commit({...files, '.gitignore': 'out\n'});
	git('checkout -b edit');
	const compare: Shop['compare'] = (flags, options) =>
		runCli(scratch, model, ['compare', ...flags.split(' ')], options);
	return {scratch, model, git, commit, compare};
}

export function reportOf({json}: Finished): RunReport {
	return runReportSchema.parse(json);
}
