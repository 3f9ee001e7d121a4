import {expect, test} from 'vitest';
import {redactAndCount} from '../../src/core/redact.ts';
import {withEnvironment} from '../../src/platform/environment.ts';
import {knownSecrets, redactSecrets} from '../../src/session/secrets.ts';

// Built from parts, so that no scanner takes them for real ones.
const body = (length: number): string => 'aB3dE6gH9k'.repeat(20).slice(0, length);
const jwt = ['ey' + 'J' + body(20), 'ey' + 'J' + body(30), body(40)].join('.');
const keyLine = (word: string): string => `-----${word} RSA PRIVATE` + ' KEY-----';

test.each([
	['sk-' + 'ant-api03-', 90],
	['sk-' + 'proj-', 60],
	['sk_' + 'live_', 24],
	['gh' + 'p_', 36],
	['github_' + 'pat_', 80],
	['gl' + 'pat-', 20],
	['AI' + 'za', 35],
	['xo' + 'xb-1234-', 24],
	['np' + 'm_', 36],
	['h' + 'f_', 34],
	['AK' + 'IA' + 'B2'.repeat(8), 0],
	[jwt, 0],
])('hides a token that begins with %s', (prefix, length) => {
	const token = prefix + body(length);
	expect(redactSecrets(`use ${token} now, "a\\n${token}"`, [])).toBe('use [redacted] now, "a\\n[redacted]"');
});

test.each([
	['DB_PASSWORD=@ npm start', 'swordfish'],
	['export STRIPE_KEY="@"', body(12)],
	['{"api_key": "@", "n": 1}', 'two words'],
	['{\\"clientSecret\\":\\"@\\"}', body(12)],
	["password: '@'", 'swordfish'],
	['  password: @\n  user: me', 'hunter22'],
	['aws_secret_access_key = @', `${body(20)}/${body(19)}`],
	['x-api-key: @', body(32)],
	['mysql --password @ -h db', 'hunter22'],
	['Server=db;Password=@;Port=1', 'swordfish'],
	['https://example.com/?access_token=@&page=2', body(20)],
	['//registry.example.com/:_authToken=@', body(20)],
	['-H "Authorization: Basic @"', 'dXNlcjpwYXNz'],
	['{"Authorization": "Bearer @"}', body(12)],
	['Cookie: @\nHost: a', `sid=${body(20)}`],
	['curl -s -u me:@ localhost', 'swordfish'],
	['DB_PASSWORD=@', 'Summer.Time2024'],
	['SMTP_PASSWORD=@', 'Xk9(mP2vL8q'],
	['SECRET_KEY=@', '-9fjA83kdLq0'],
	['ADMIN_PASSWORD=@', '$uperSecret'],
	['aws configure set aws_secret_access_key @', body(40)],
	['mysql -u me -P3306 -p@ shop', 'swordfish'],
	['sshpass -p @ ssh box', 'swordfish'],
	['docker login -u me -p @', 'swordfish'],
	['redis-cli -h db -a @ ping', 'swordfish'],
	['define("DB_PASSWORD", "@");', 'swordfish'],
	['<user>me</user><password>@</password>', 'swordfish'],
	['ENV API_TOKEN @', body(12)],
	['- name: DB_PASSWORD\n  value: @\n', 'swordfish'],
	['machine box\n  login me\n  password @', 'swordfish'],
	['a\n@\nb', `${keyLine('BEGIN')}\n${body(64)}\n${body(8)}\n${keyLine('END')}`],
	['@\nand so on', `${keyLine('BEGIN')}\n${body(64)}\n${body(64)}`],
])('hides the value in %j, and only that', (form, secret) => {
	expect(redactAndCount(form.replace('@', secret), [])).toEqual({text: form.replace('@', '[redacted]'), count: 1});
});

test('hides the password of a URL', () => {
	expect(redactSecrets(['postgres://me:', 'p@ss-1', '@db:5432/app'].join(''), [])).toBe(
		'postgres://me:[redacted]@db:5432/app',
	);
});

test.each([
	'Reset my password: it has expired. The token: missing.',
	'commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 123e4567-e89b-12d3-a456-426614174000',
	'/home/me/src/task-runner-with-a-long-name/sk-learn-model-selection-notes.md',
	'const token = await getToken(user2); password: string; secret = config.oauth2.secret',
	'API_KEY=$API_KEY TOKEN=${TOKEN} PASSWORD=<yours> SECRET=/run/secrets/db max_tokens=4096',
	'sorted(rows, sort_key="name"); if (token === other1) bypass = "always"',
	'http://localhost:3000/@me and git@example.com:me/repo.git, bearer authentication',
	'PASSWORD=[redacted]',
	'TOKEN=process.env.TOKEN mysql -u me -p shop; mkdir -p build; <password>${db}</password>',
])('leaves %j', (text) => {
	expect(redactAndCount(text, [])).toEqual({text, count: 0});
});

test('hides the values of credential variables, and no name or path', () => {
	const env = {MY_TOKEN: 'from the shell', GIT_AUTHOR_NAME: 'Ada Lovelace', APP_CREDENTIALS: '/etc/app/key.json'};
	const text = 'from the shell, from-settings, Ada Lovelace, /etc/app/key.json';
	withEnvironment({env, cwd: '.'}, () => {
		expect(redactSecrets(text)).toBe('[redacted], from-settings, Ada Lovelace, /etc/app/key.json');
		expect(redactSecrets(text, knownSecrets({env: {SERVICE_KEY: 'from-settings'}}))).toBe(
			'[redacted], [redacted], Ada Lovelace, /etc/app/key.json',
		);
	});
});

// In quadratic time, none of these would end.
test.each([
	'a',
	' ',
	'eyJ',
	'eyJaaaaaaaaa-',
	'sk-',
	'://a:',
	'token=',
	'token="',
	'curl ',
	'bearer ',
	'mysql ',
	'machine a ',
	'<',
	'name: ',
	'docker login ',
	keyLine('BEGIN'),
])('finds a token after two megabytes of %j', (unit) => {
	const text = `${unit.repeat(2e6 / unit.length)}\n\n. ${'gh' + 'p_'}${body(36)}`;
	expect(redactSecrets(text, []).slice(-12)).toBe('. [redacted]');
});
