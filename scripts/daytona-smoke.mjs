// Opt-in, and it spends: one Daytona sandbox for a few minutes, and four Haiku shots.
//   DAYTONA_API_KEY=… ANTHROPIC_API_KEY=… npm run smoke:daytona -- --yes
import {fileURLToPath} from 'node:url';
import {execa} from 'execa';

if (!process.argv.includes('--yes') || !process.env.DAYTONA_API_KEY) {
	console.error(
		'This makes a real Daytona sandbox and takes four paid shots. Set DAYTONA_API_KEY and ANTHROPIC_API_KEY, and add --yes.',
	);
	process.exit(2);
}

const cwd = fileURLToPath(new URL('..', import.meta.url));
const flags = 'run --sandbox daytona --tag smoke --shots 1 --fresh --hook simple -j 2 --max-cost 0.5 --json'.split(' ');
const {stdout} = await execa(process.execPath, ['dist/cli.js', ...flags], {cwd, stderr: 'inherit', reject: false});
const report = stdout === '' ? undefined : JSON.parse(stdout);
const shots = report?.arms[0].cases.flatMap((item) => item.shots) ?? [];
const checks = {
	'every shot was measured': report?.complete === true,
	'the hook ran there and was delivered':
		shots.length > 0 && shots.every(({hooks}) => hooks[0]?.delivery === 'delivered'),
};
for (const [name, holds] of Object.entries(checks)) console.log(`${holds ? 'ok    ' : 'FAILED'} ${name}`);
console.log('"skillwatch clean" should now find no sandbox of this run.');
process.exitCode = Object.values(checks).every(Boolean) ? 0 : 1;
