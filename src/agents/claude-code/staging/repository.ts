// A repository that is the same for every project, so that neither the user's commits nor the staged files change a request.
import {createHash} from 'node:crypto';
import {delimiter, join, posix} from 'node:path';
import {deflateSync} from 'node:zlib';
import {workFolder} from '../../../core/snapshot.ts';
import type {StagedFile} from '../../../core/staging.ts';
import {executableAt, isPackageBin} from '../../../platform/find-executable.ts';
import {findTop} from '../../../project/git/status.ts';
import {generatedFile} from '../../shared/staged-files.ts';
import type {Variables} from '../../shared/variables.ts';

/** In a repository Claude Code runs git, which must not be a project's package, nor read the user's configuration. */
export function gitVariables({PATH}: Variables): Variables {
	const hasOwnGit = (folder: string): boolean =>
		isPackageBin(folder) && executableAt(join(folder, 'git')) !== undefined;
	const folders = PATH?.split(delimiter).filter((folder) => !hasOwnGit(folder));
	return {...(folders && {PATH: folders.join(delimiter)}), GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1'};
}

// The commit is empty, so every staged file is untracked. Ignoring them instead would hide them from Grep and Glob.
// Claude Code ignores GIT_CONFIG_GLOBAL when it runs git itself, so whatever it would print of the user's is set here.
const config = `[status]
showUntrackedFiles = no
branch = false
[core]
abbrev = 7
fsmonitor = false
hooksPath = .git/hooks
[user]
name =
email =
[log]
decorate = false
[color]
diff = false
status = false
`;
const author = 'Author <author@example.com> 1700000000 +0000';

function objectOf(type: string, text: string): {id: string; path: string; content: Buffer} {
	const raw = `${type} ${text.length}\0${text}`;
	const id = createHash('sha1').update(raw).digest('hex');
	// Without compression, every version of zlib gives the same bytes.
	return {id, path: `objects/${id.slice(0, 2)}/${id.slice(2)}`, content: deflateSync(raw, {level: 0})};
}

/** None for a project outside git. They are plain files, so a remote sandbox gets them like any other. */
export function repositoryFiles(root: string): StagedFile[] {
	const top = findTop(root);
	if (top === undefined) return [];
	// Claude Code looks for the skills of the folders above only as far as the top of the repository.
	const folder = top === root ? workFolder : '.';
	const tree = objectOf('tree', '');
	const commit = objectOf('commit', `tree ${tree.id}\nauthor ${author}\ncommitter ${author}\n\nInitial commit\n`);
	return [
		tree,
		commit,
		{path: 'HEAD', content: 'ref: refs/heads/main\n'},
		{path: 'refs/heads/main', content: `${commit.id}\n`},
		{path: 'config', content: config},
	].map(({path, content}) => generatedFile(posix.join(folder, '.git', path), content));
}
