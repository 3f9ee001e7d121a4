// Each pattern starts only at the start of a word or at a fixed text, and cannot fail after a long scan that another start
// would repeat. That keeps the time linear.

const providerTokens = [
	// Anthropic, OpenAI, OpenRouter and others. The digit tells a key from a name such as "sk-learn-model-selection".
	/sk-ant-[\w-]{8,}/,
	/sk-(?=[\w-]{0,200}?[A-Z\d][A-Za-z\d]{7})[\w-]{20,}/,
	// Stripe
	/(?:[sr]k_(?:live|test|prod)|whsec)_[A-Za-z\d]{16,}/,
	// GitHub and GitLab
	/(?:gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}|gl(?:pat|dt|rt|ptt|oas)-[\w-]{20,})/,
	// AWS and Google
	/(?:AKIA|ASIA|ABIA|ACCA)[A-Z\d]{16}\b/,
	/(?:ABSK[A-Za-z\d+/]{60,}=*|AIza[\w-]{35,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,})/,
	// Slack, SendGrid and Telegram
	/(?:xox[abeoprs]|xapp)-\d[\w-]{10,}/,
	/SG\.[\w-]{16,32}\.[\w-]{30,}/,
	/\d{8,10}:AA[\w-]{32,}/,
	// PyPI, Vault, age and Supabase
	/(?:pypi-AgE|hv[sbr]\.|AGE-SECRET-KEY-1|sb_secret_)[\w-]{20,}/,
	// npm, Hugging Face, Groq, xAI, Replicate, Perplexity, Daytona, DigitalOcean, Shopify, Supabase, Linear and Notion
	/(?:npm_|hf_|gsk_|xai-|r8_|pplx-|dtn_|do[opr]_v1_|shp(?:at|ca|pa|ss)_|sbp_|lin_api_|ntn_)[A-Za-z\d]{30,}/,
	// A JSON Web Token
	/eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
];

export const providerToken = new RegExp(
	String.raw`(?:(?<![\w-])|(?<=\\[nrt]))(?<secret>${providerTokens.map(({source}) => source).join('|')})`,
	'dg',
);

const secretWord =
	/(?:pass(?:word|wd|phrase)|(?<![a-z])pass|[_-]pwd|secret|token|credentials?|[_-]auth|(?:api|access|account|secret|private|signing|encryption|master|license|auth|role)[_-]?key(?:[_-]base)?)/;

const notVariable = String.raw`(?![$<{%]|\[redacted])`;
const secretArgument = String.raw`["']?${notVariable}(?<secret>[^\s"']{4,})`;
const secretName = String.raw`[\w.-]{0,40}?${secretWord.source}`;

// Forms in which no "=" or ":" joins the name and the value.
const unassignedForms = [
	String.raw`\b(?:mysql\w{0,8}|mariadb) [^\n]{0,200}?(?<=\s)-p${secretArgument}`,
	String.raw`\b(?:sshpass|(?:docker|podman|helm registry) login(?: [^\n]{0,200}?)?) -p ?${secretArgument}`,
	String.raw`\bredis-cli(?: [^\n]{0,200}?)? -a ${secretArgument}`,
	String.raw`\b(?:ENV|setenv|setx|(?:configure|config) set) ${secretName} ${secretArgument}`,
	String.raw`\b(?:define|setenv|putenv|setProperty)\( ?["']${secretName}["'], ?["']${notVariable}(?<secret>[^"'\n]{4,300})`,
	String.raw`<${secretName}>${notVariable}(?<secret>[^<\s]{4,300})(?=</)`,
	String.raw`\bname: ?["']?${secretName}["']?\s{1,40}(?:\d{1,6}[\t→]\s{0,40})?value: ?${secretArgument}`,
	// .netrc
	String.raw`\bmachine \S{1,200}\s[^]{0,200}?\bpassword ${secretArgument}`,
];

/** In each, the group `secret` is the credential, and ends the match. */
export const secretShapes: readonly RegExp[] = [
	// A key may be cut short, have line numbers, or have its line breaks escaped.
	/(?<secret>-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----BEGIN )[^]){0,16384}?-----END [A-Z\d ]{0,40}-----|(?:(?:\s|\\[rn]){1,20}(?:\d{1,6}[\t→])?[A-Za-z\d+/=]{16,}){1,500}))/dg,
	providerToken,
	/authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?(?:basic|bearer|token|negotiate|apikey|bot)[ \t]{1,4}(?<secret>[\w.~+/=-]{6,})/dgi,
	/\b(?:bearer |authorization\\?["']?: ?\\?["']?)(?=[\w.~+/=-]{0,40}\d)(?<secret>[\w.~+/=-]{16,})/dgi,
	/\b(?:set-)?cookie: ?(?<secret>[\w.-]{1,80}=[^\r\n"'\\]{8,})/dgi,
	/:\/\/[^\s/@:"']{0,200}:(?![$<{])(?<secret>[^\s/"']{1,300}(?=@[\w[]))/dg,
	/(?:hooks\.slack\.com\/(?:services|workflows)|discord(?:app)?\.com\/api\/webhooks)\/(?<secret>[\w/-]{20,})/dg,
	/\bcurl [^\n]{0,200}?(?<= )(?:-u|--user)[ =]["']?[^\s:"']{1,100}:(?![$<{])(?<secret>[^\s"']+)/dg,
	/[?&](?:sig|signature|x-amz-signature|key)=(?<secret>[\w%+/=-]{20,})/dgi,
	// Flags are case-sensitive: mysql's -P is a port.
	...unassignedForms.map((form) => new RegExp(form, form.includes(secretName) ? 'dgi' : 'dg')),
];

/** Whether a variable of this name holds a credential. */
export function isSecretName(name: string): boolean {
	return new RegExp(`(?:${secretWord.source}|_key|_pat)(?:_?\\d+)?$`, 'i').test(name);
}

/** `NAME=value`, `"name": "value"` and `--name value`, also inside a JSON string. */
export const assignment = new RegExp(
	String.raw`(?<name>${secretWord.source}|_key(?==))(?<sign>\\?["']?[ \t]{0,8}(?::=|=>|[:=])[ \t]{0,8}|(?<=--[\w-]{1,40}) )` +
		String.raw`(?:\\?"(?<double>(?:[^"\\\n]|\\[^"\n]){1,4096})(?=\\?")|'(?<single>[^'\n]{1,4096})(?=')|(?<bare>(?:[^\s"'\x60\\,;&]|[,;&](?![\w-]{1,40}=)(?=[^\s"'])){1,4096}))`,
	'dgi',
);

// A variable, a template, a path, a mask or a keyword stands where the credential would.
const standIn =
	/^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z_\d]+$|[<{[(=]|%\w+%|-|[~.]{0,2}\/[\w.-]+\/[\w./-]*$|[*x.…]+$|(?:true|false|null|none|nil|undefined)$)/i;
// In a file of variables, a generated password can look like anything but a reference.
const reference =
	/^(?:\$[{(]|\$[A-Z_\d]+$|\$[a-z_]+$|[<{]|\[redacted]|%\w+%|[~.]{0,2}\/[\w.-]+\/[\w./-]*$|[*xX.…]+$|(?:true|false|null|none)$|(?:process\.env|os\.|env\b|getenv\b))/;
const code = /^[A-Za-z_$][\w$]*(?:[([<]|\??\.[A-Za-z_][\w.?]*(?:[([]|[!)}]*$))/;

/** Whether what is assigned to a credential's name is a credential, and not code or prose. */
export function isSecretValue(
	value: string,
	{isQuoted, isVariable, isUpperCase}: Readonly<Record<'isQuoted' | 'isVariable' | 'isUpperCase', boolean>>,
): boolean {
	if (value.length < 4) return false;
	if (isVariable && isUpperCase) return !reference.test(value);
	if (standIn.test(value)) return false;
	if (isQuoted) return true;
	if (code.test(value)) return false;
	return isVariable || (value.length >= 6 && /[A-Za-z]/.test(value) && /[\d@#%^+]/.test(value));
}
