import {UserError} from '../core/problem.ts';
import {offlineModel, type Runner, type RunConfig} from '../core/runner.ts';
import type {Settings} from '../core/settings.ts';
import {LocalRunner} from '../agents/openai-compatible/agent.ts';
import type {ArmSpec} from '../engine/results.ts';

/** One runner for the engine: a setup with an endpoint goes to that server, and any other to `claude`. */
export function routeByEndpoint(claude: Runner, settings: Settings): Runner {
	const pick = ({endpoint}: RunConfig): Runner =>
		endpoint === undefined ? claude : new LocalRunner(endpoint, settings);
	return {
		identity: (setup) => pick(setup).identity(setup),
		probe: (setup) => pick(setup).probe(setup),
		shoot: (request) => pick(request.setup).shoot(request),
		warm: (setup, processes) => pick(setup).warm(setup, processes),
		stopReuse: (reason) => claude.stopReuse(reason),
		oldShotsProblem: (setup) => pick(setup).oldShotsProblem(setup),
	};
}

/** Refuses what only Claude Code can do. The project's own hooks are left out, and the arm's label says so. */
export function fitToEndpoint(spec: ArmSpec): ArmSpec {
	if (spec.endpoint === undefined) return spec;
	if (spec.model === offlineModel)
		throw new UserError('The offline model needs no --endpoint. Drop it, or name a model of that server.');
	if (spec.hook !== 'project' && spec.hook !== 'none')
		throw new UserError(`Hooks run inside Claude Code, so "${spec.hook}" cannot go with --endpoint. Use --hook none.`);
	return {...spec, hook: 'none'};
}
