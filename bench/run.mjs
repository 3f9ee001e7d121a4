// npm run bench [-- <part>…]. Each row sets two things side by side in one run; trust the ratios, not the times.
import {cpus} from 'node:os';
import {agentParts} from './agents.mjs';
import {answer, gate, tryOnce} from './answer.mjs';
import {instant, slow, verification} from './batch.mjs';
import {cache} from './cache.mjs';
import {firstFrame} from './first-frame.mjs';
import {scale} from './scale.mjs';
import {keys} from './screen.mjs';
import {suggest} from './suggest.mjs';
import {usage} from './usage.mjs';
import {endurance, save} from './watch.mjs';

const rounds = Number(process.env.ROUNDS ?? 3);
const parts = {
	answer,
	tryOnce,
	gate,
	suggest,
	instant,
	verification,
	slow,
	cache,
	save,
	firstFrame,
	keys,
	scale,
	usage,
	endurance,
	...agentParts,
};
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
if (wanted.some((name) => !(name in parts))) throw new Error(`The parts are: ${Object.keys(parts).join(', ')}`);

console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}. The model is scripted.\n`);
console.log('| Work | Measured | Ratio | Target | Holds |\n|---|---|---|---|---|');
for (const name of wanted) await parts[name](rounds);
process.exit(0);
