import * as z from 'zod';

export const loginFile = 'oauth_creds.json';

// Google's library refreshes a token five minutes before it expires.
export const dueTimesSchema = z.object({expiry_date: z.number()}).transform(({expiry_date: at}) => [at - 300_000]);

/**
 * Runs inside Gemini CLI, which saves a refreshed login by renaming a file over it. That would replace our link, and leave
 * the new token in the scratch home. It is synchronous, so that no signal handler runs halfway through.
 */
export const saveThroughLinkScript = String.raw`
const fs = require('node:fs');
const {rename} = fs.promises;
fs.promises.rename = async (from, to) => {
	if (!String(to).endsWith('${loginFile}') || !fs.lstatSync(to, {throwIfNoEntry: false})?.isSymbolicLink())
		return rename(from, to);
	const real = fs.realpathSync(to);
	const beside = real + '.' + require('node:crypto').randomUUID() + '.tmp';
	fs.copyFileSync(from, beside);
	fs.renameSync(beside, real);
	fs.rmSync(from);
};
require('node:module').syncBuiltinESMExports();
`;
