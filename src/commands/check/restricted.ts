import type {Problem} from '../../core/problem.ts';
import {defaultModel} from '../../core/settings.ts';
import {currentEnv, fromWorkingFolder, withEnvironment} from '../../platform/environment.ts';
import {providerConfigOf, readUserSettings} from '../../project/claude-settings.ts';
import {Disk} from '../../project/files/disk.ts';
import {withoutSettingItems} from '../../project/trust/config-items.ts';
import {withoutPluginItems} from '../../project/trust/items.ts';
import {tell, type Host} from '../../session/host.ts';
import type {Opened} from '../../session/open-project.ts';
import {Trust} from '../../session/trust.ts';

/**
 * For `check`, which asks nothing. An untrusted project is given to `work` without all that needs trust, and with a
 * warning for each such thing among its problems.
 */
export function withoutUntrusted<Request extends Opened, Result>(
	request: Request,
	host: Host,
	work: (request: Request) => Promise<Result>,
): Promise<Result> {
	const items = new Trust(request).missingAtStart();
	if (items.length === 0) return work(request);
	const {project} = request;
	const {root, others} = project.options;
	tell(host, 'This project is not trusted, so it is checked without its hooks, programs and endpoints.', 'warning');
	const problems = items.map(({file, text}): Problem => ({
		id: 'needs-trust',
		severity: 'warning',
		file,
		message: text,
	}));
	const safe = withoutSettingItems(root, request.settings);
	// A model that was chosen for the project's endpoint means nothing to Claude Code.
	const isForEndpoint = safe.endpoint !== request.settings.endpoint && safe.config?.names.includes('model');
	const model = isForEndpoint ? defaultModel : safe.model;
	const safeOthers = others && safe.with.length > 0 ? withoutPluginItems(root, others) : undefined;
	const restricted = {
		...request,
		isTrustSettled: true,
		settings: {...safe, model, hook: 'none', mute: safe.mute.filter((id) => id !== 'needs-trust')},
		project: {
			...project,
			options: {...project.options, others: safeOthers},
			snapshot: withoutPluginItems(root, project.snapshot),
			access: {...providerConfigOf(readUserSettings(new Disk(root)), []), model: project.access.model},
			problems: [...problems, ...project.problems],
		},
	};
	const env = {...currentEnv(), OPENCODE_DISABLE_PROJECT_CONFIG: '1'};
	return withEnvironment({env, cwd: fromWorkingFolder()}, () => work(restricted));
}
