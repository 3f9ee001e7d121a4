// How format 1 of the store spells a variant's logical paths. Variant ids and stored manifests depend on this
// spelling, so it must never change, whatever layout an agent uses.
const prefix = 'project/.claude/';
const topFolder = /^(?:skills|commands|agents)(?:\/|$)/;

export function toFormat1Path(path: string): string {
	if (topFolder.test(path)) return prefix + path;
	return path.startsWith('config/') ? prefix + path.slice('config/'.length) : path;
}

export function fromFormat1Path(path: string): string {
	if (!path.startsWith(prefix)) return path;
	const rest = path.slice(prefix.length);
	return topFolder.test(rest) ? rest : `config/${rest}`;
}

/** The order of a variant's files, which is part of its id and of fingerprints. */
export function inFormat1Order<T extends {readonly path: string}>(files: readonly T[]): T[] {
	return files
		.map((file) => ({file, key: toFormat1Path(file.path)}))
		.sort((a, b) => (a.key < b.key ? -1 : 1))
		.map(({file}) => file);
}
