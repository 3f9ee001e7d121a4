// For action.yml: puts a Markdown report in the job summary, and in the one comment that it keeps on a pull request.
import {appendFileSync, existsSync, readFileSync} from 'node:fs';

const {GITHUB_API_URL, GITHUB_REPOSITORY, GITHUB_STEP_SUMMARY, GITHUB_TOKEN, NUMBER} = process.env;
const marker = '<!-- skillwatch compare -->';
const pageSize = 100;

async function request(method, path, body) {
	const response = await fetch(`${GITHUB_API_URL}/repos/${GITHUB_REPOSITORY}/issues/${path}`, {
		method,
		headers: {authorization: `Bearer ${GITHUB_TOKEN}`, accept: 'application/vnd.github+json'},
		...(body === undefined ? {} : {body: JSON.stringify({body})}),
	});
	if (response.ok) return response.json();
	console.error(`The comment failed with HTTP ${response.status}. Give the job "pull-requests: write".`);
	return process.exit(1);
}

async function findComment(page = 1) {
	const comments = await request('GET', `${NUMBER}/comments?per_page=${pageSize}&page=${page}`);
	// A person may quote the report.
	const own = comments.find(({user, body}) => user?.type === 'Bot' && body.includes(marker));
	return own ?? (comments.length === pageSize ? findComment(page + 1) : undefined);
}

// An earlier push's result must not remain.
const report = existsSync(process.argv[2])
	? readFileSync(process.argv[2], 'utf8')
	: `skillwatch stopped before it had a result. See the log.\n\n${marker}\n`;
appendFileSync(GITHUB_STEP_SUMMARY, report);
const earlier = await findComment();
await (earlier ? request('PATCH', `comments/${earlier.id}`, report) : request('POST', `${NUMBER}/comments`, report));
