import type {Settings} from '../core/settings.ts';
import type {Project} from '../project/project.ts';
import type {Agent} from './agent.ts';
import type {Driver} from './driver/driver.ts';

// Each is loaded only when it is asked for.
const drivers: Readonly<Record<Driver['id'], () => Promise<{readonly driver: Driver}>>> = {
	codex: () => import('./codex/driver.ts'),
	gemini: () => import('./gemini/driver.ts'),
	opencode: () => import('./opencode/driver.ts'),
};

export async function openOtherAgent(id: Driver['id'], project: Project, settings: Settings): Promise<Agent> {
	const [{DriverAgent}, {driver}] = await Promise.all([import('./driver/driver-agent.ts'), drivers[id]()]);
	return DriverAgent.open(driver, project, settings);
}
