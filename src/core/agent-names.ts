/** What `--agent` takes. Each is also the name of the agent's command. */
export const agentNames = ['claude', 'codex', 'gemini', 'opencode'] as const;

export type AgentName = (typeof agentNames)[number];

/** These ids are stored, so Claude Code's is not its name. */
export type AgentId = 'claude-code' | 'openai-compatible' | Exclude<AgentName, 'claude'>;

export const agentTitles: Readonly<Record<AgentId, string>> = {
	'claude-code': 'Claude Code',
	'openai-compatible': 'the endpoint',
	codex: 'Codex',
	gemini: 'Gemini CLI',
	opencode: 'OpenCode',
};

/** A command that shows whether the agent works at all. */
export const helloCommands: Readonly<Record<AgentId, string>> = {
	'claude-code': 'claude -p hello',
	'openai-compatible': 'curl <endpoint>/models',
	codex: 'codex exec hello',
	gemini: 'gemini -p hello',
	opencode: 'opencode run hello',
};

/** `sessions` includes contexts. `claudeFiles` is Claude Code's plugins, commands and skill fields. */
export type Capability = 'hooks' | 'histories' | 'sessions' | 'tasks' | 'claudeFiles';

const capabilities: Readonly<Partial<Record<AgentId, readonly Capability[]>>> = {
	'claude-code': ['hooks', 'histories', 'sessions', 'tasks', 'claudeFiles'],
	'openai-compatible': ['tasks', 'claudeFiles'],
};

/** What an agent can do beyond one prompt and its first reply. Code outside `agents/` asks this, and not for a name. */
export function supports(agent: AgentId | AgentName, capability: Capability): boolean {
	return capabilities[agentIdOf(agent)]?.includes(capability) ?? false;
}

export function agentIdOf(name: AgentName | AgentId): AgentId {
	return name === 'claude' ? 'claude-code' : name;
}

/** As flags and the JSON spell it. */
export function agentNameOf(id: AgentId): AgentName | 'endpoint' {
	if (id === 'openai-compatible') return 'endpoint';
	return id === 'claude-code' ? 'claude' : id;
}

/** Whether it is one of the agents that `--agent` chooses in place of Claude Code. */
export function isOtherAgent(id: AgentId): id is Exclude<AgentName, 'claude'> {
	return id !== 'claude-code' && id !== 'openai-compatible';
}
