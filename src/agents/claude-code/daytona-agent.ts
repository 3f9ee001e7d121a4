// Bundled as dist/agent.cjs, and uploaded to each Daytona sandbox.
import {runAgent} from '../../sandbox/daytona/agent.ts';
import {summarizeLogFile} from './verify/request-summary.ts';

runAgent(summarizeLogFile);
