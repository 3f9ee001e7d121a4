// A plugin with a long name, twelve skills and six guessed cases for each, as public repositories have them.
import {skill, type Files} from './scratch.ts';
import {topics} from './shop.ts';

export const plugin = 'some-long-plugin-name';
const names = topics.slice(0, 12);
const verbs = ['plan', 'check', 'write', 'price', 'count', 'share'];

export const fileOf = (name: string): string => `skills/${name}/SKILL.md`;

function tasksOf(name: string, except: readonly string[] = []): string[] {
	return verbs.filter((verb) => !except.includes(verb)).map((verb) => `${verb} ${name}`);
}

function described(name: string, tasks: readonly string[]): Files {
	return {[fileOf(name)]: skill(`Use it to ${tasks.join(', ')}.`)};
}

/** Under `callByTask`, it wins "count blogs" and "share blogs", and takes "plan brands". */
export function editBlogs(padding = ''): Files {
	return described('blogs', [...tasksOf('blogs'), `${padding}plan brands`]);
}

/** Under `callByTask`, coupons is the worst skill, and ads and banners take three prompts from each other. */
export const marketFiles: Files = Object.assign(
	{'.claude-plugin/plugin.json': {name: plugin, version: '1.0.0', description: 'Skills', author: {name: 'A'}}},
	...names.map((name) => ({
		...described(name, tasksOf(name)),
		[`skills/${name}/evals/evals.json`]: {
			skill_name: name,
			evals: tasksOf(name).map((task, id) => ({id, prompt: `Please ${task}`, expected_output: 'A good answer'})),
		},
	})),
	described('coupons', ['check coupons']),
	described('blogs', tasksOf('blogs', ['count', 'share'])),
	described('ads', [...tasksOf('ads', ['check']), 'plan banners', 'write banners']),
	described('banners', [...tasksOf('banners', ['plan', 'write']), 'check ads']),
) as Files;
