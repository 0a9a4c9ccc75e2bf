// Talks to `squad mcp` with the official TypeScript client, and prints what it got as JSON.
// The argument is `legacy` for the `initialize` handshake, or the revision to use without one.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const revision = process.argv[2];
const mode = revision === "legacy" ? revision : { pin: revision };
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command: "squad", args: ["mcp"] }));

const call = (name, args) => client.callTool({ name, arguments: args });
const { tools } = await client.listTools();
await call("decide", { title: `Money (${revision})`, body: "Store integer cents." });
const found = await call("search", { query: `money ${revision}` });
const refused = await call("brief", { member: "nobody", task: "x" });
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools, found, refused }));
await client.close();
