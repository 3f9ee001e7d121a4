export function binFolderOf(name: 'codex' | 'gemini' | 'opencode'): string;
export function setup(): Promise<void>;
