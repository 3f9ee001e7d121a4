// The build makes this a module of its own, which is read only when a server is asked.
export {Client} from '@modelcontextprotocol/sdk/client/index.js';
export {SSEClientTransport} from '@modelcontextprotocol/sdk/client/sse.js';
export {StreamableHTTPClientTransport} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
export {JSONRPCMessageSchema} from '@modelcontextprotocol/sdk/types.js';
