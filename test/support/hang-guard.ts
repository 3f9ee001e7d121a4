import {createContext, Script} from 'node:vm';

const script = new Script('work()');
const context = createContext();

/** Fails where synchronous work would hang the suite. The test runner's own timeout cannot interrupt such work. */
export function withHangGuard<T>(work: () => T): T {
	context.work = work;
	return script.runInContext(context, {timeout: 20_000}) as T;
}
