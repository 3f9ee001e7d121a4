import {agentNameOf, isOtherAgent} from '../../core/agent-names.ts';
import type {Case} from '../../core/case.ts';
import {quoteForShell} from '../../core/text.ts';
import type {WatchView} from '../../watch/selectors.ts';

/** The `run` command that takes new shots of a case under the conditions on screen. */
export function reproduceCommand(view: WatchView, item: Case): string {
	const {settings, shown, live, project, choice} = view;
	const flags = [
		project.options.root !== process.cwd() && ['-C', project.options.root],
		settings.user && ['--user'],
		...settings.cases.map((path) => ['--cases', path]),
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
