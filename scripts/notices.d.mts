export function noticesFor(root: string, paths: readonly string[]): string;
