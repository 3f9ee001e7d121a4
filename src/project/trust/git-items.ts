// A clone brings no git configuration, but an archive or a copied folder does. `runGit` switches off what it can.
import {join} from 'node:path';
import {trustItem, type TrustItem} from '../../core/trust.ts';
import {pathFrom, realPath} from '../../platform/folders.ts';
import {runGit} from '../../platform/run-git.ts';
import {lstatOf} from '../files/links.ts';
import {findTop} from '../git-status.ts';
import {originOf} from './config-items.ts';

const gitLfs = /^git-lfs (?:(?:clean|smudge)(?: --skip)? -- %f|filter-process(?: --skip)?)$/;
// What a partial clone uses when it fetches a missing file.
const fetching =
	/^(?:remote\..*\.(?:url|uploadpack|vcs)|url\..*|core\.(?:sshcommand|gitproxy|askpass)|credential\..*helper)$/;

function repositoryItems(root: string, top: string): TrustItem[] {
	const {stdout} = runGit(['config', '--list', '--show-scope', '-z'], {cwd: top});
	const entries = [...stdout.matchAll(/(\w+)\0([^\n\0]*)\n?([^\0]*)\0/g)]
		.filter(([, scope]) => scope === 'local' || scope === 'worktree')
		.map(([, , name = '', value = '']) => ({name, value}));
	const isPartial = entries.some(({name}) => /\.promisor$|^extensions\.partialclone$/.test(name));
	const file = pathFrom(root, join(top, '.git', 'config'));
	return entries.flatMap(({name, value}) => {
		const isFilter = /^filter\..*\.(?:clean|smudge|process)$|^lfs\..*\.(?:path|clean|smudge)$/.test(name);
		if (isFilter ? gitLfs.test(value) : !(isPartial && fetching.test(name))) return [];
		const kind = name.endsWith('.url') ? 'endpoint' : 'program';
		return [trustItem(kind, file, `git uses ${name} = ${originOf(value) ?? value}`, [name, value])];
	});
}

// "git status" also runs in each submodule, with that one's configuration.
function submodulesOf(start: string): string[] {
	const top = runGit(['rev-parse', '--show-toplevel'], {cwd: start}).stdout || start;
	const {stdout} = runGit(['ls-files', '--stage', '-z'], {cwd: top});
	const folders = [...stdout.matchAll(/(?<=^|\0)160000 \w+ \d\t([^\0]+)/g)].map(([, path = '']) => join(top, path));
	return folders.filter((folder) => lstatOf(join(folder, '.git'))).map(realPath);
}

/** What the repository's own configuration would run or contact when a commit is read. */
export function gitItems(root: string): TrustItem[] {
	const top = findTop(root);
	const folders = new Set(top === undefined ? [] : [top]);
	for (const folder of folders) for (const submodule of submodulesOf(folder)) folders.add(submodule);
	return [...folders].flatMap((folder) => repositoryItems(root, folder));
}
