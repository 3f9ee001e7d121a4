import {existsSync, mkdirSync, symlinkSync, writeFileSync} from 'node:fs';
import {delimiter, join} from 'node:path';

const tools = `awk base64 basename bash cat chmod cp curl cut date dd dirname echo env false find git grep gzip head id
	kill ln ls mkdir mkfifo mktemp mv nohup pgrep printenv printf ps pwd readlink realpath rm rmdir sed seq setsid sh
	sha256sum sleep sort stat tail tar tee test timeout touch tr true uname wc which xargs zsh`.split(/\s+/);

export function findTool(name: string): string | undefined {
	const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/bin', '/bin'];
	return folders.map((folder) => join(folder, name)).find((path) => path.startsWith('/') && existsSync(path));
}

export const shell = findTool('zsh') ?? findTool('bash') ?? '/bin/bash';

export function quote(text: string): string {
	return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

function npmScript(claude: string, failureFlag: string): string {
	return `#!/bin/sh
fail() { echo "npm error $1" >&2; exit 1; }
usage='only: npm install --prefix <dir> [flags] @anthropic-ai/claude-code@<version>'
[ $# -ge 4 ] && [ "$1" = install ] && [ "$2" = --prefix ] || fail "$usage"
prefix=$3
shift 3
while [ $# -gt 1 ]; do
	case $1 in -*) shift ;; *) fail "$usage" ;; esac
done
case $1 in @anthropic-ai/claude-code@?*) ;; *) fail "$usage" ;; esac
[ -e ${quote(failureFlag)} ] && fail 'network request to the registry failed'
real=$(${quote(claude)} --version </dev/null)
[ "$1" = "@anthropic-ai/claude-code@\${real%% *}" ] || fail "notarget No matching version found for $1."
mkdir -p "$prefix/node_modules/.bin" && ln -sf ${quote(claude)} "$prefix/node_modules/.bin/claude" || exit 1
echo 'added 2 packages'
`;
}

/** Links to single programs, since any whole folder of the machine's might hold a real `npm` or `claude`. */
export function fillBin(bin: string, claude: string, npmFailureFlag: string): void {
	mkdirSync(bin, {recursive: true});
	symlinkSync(process.execPath, join(bin, 'node'));
	for (const tool of tools) {
		const path = findTool(tool);
		if (path) symlinkSync(path, join(bin, tool));
	}
	writeFileSync(join(bin, 'claude'), '#!/bin/sh\necho "2.1.19 (Claude Code)"\n', {mode: 0o755});
	writeFileSync(join(bin, 'npm'), npmScript(claude, npmFailureFlag), {mode: 0o755});
}
