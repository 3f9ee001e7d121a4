// A Claude Code project keeps its skills and hooks in `.claude`, and its hook commands name files by that path.
const topFolder = /^(?:skills|commands|agents)(?:\/|$)/;

/** The logical path for a path relative to the project, such as `config/hooks/a.sh` for `.claude/hooks/a.sh`. */
export function toLogicalPath(projectPath: string): string {
	if (!projectPath.startsWith('.claude/')) return `project/${projectPath}`;
	const rest = projectPath.slice('.claude/'.length);
	return topFolder.test(rest) ? rest : `config/${rest}`;
}

/** The reverse of `toLogicalPath`. A plugin's files are outside the project, so for them it is undefined. */
export function toProjectPath(path: string): string | undefined {
	if (topFolder.test(path)) return `.claude/${path}`;
	if (path.startsWith('config/')) return `.claude/${path.slice('config/'.length)}`;
	return path.startsWith('project/') ? path.slice('project/'.length) : undefined;
}
