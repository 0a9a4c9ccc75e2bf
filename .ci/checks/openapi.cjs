// Holds the exchanges that the fake GitHub recorded in a folder to GitHub's OpenAPI description:
// the path, method, query and body of each request, and the status and body of each reply.
const fs = require("fs");
const path = require("path");
const readline = require("readline");
const Ajv = require("ajv");
const api = require("@octokit/openapi/generated/api.github.com.json");

// GraphQL has a schema of its own, and job logs are served from outside the API.
const UNDESCRIBED = ["/graphql", "/repos/o/r/log-storage"];

// OpenAPI 3.0 says `nullable` where JSON Schema takes null as one more choice.
function toJsonSchema(node) {
  if (Array.isArray(node)) return node.map(toJsonSchema);
  if (node === null || typeof node !== "object") return node;
  const { nullable, discriminator, example, examples, ...rest } = node;
  const schema = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, toJsonSchema(value)]));
  return nullable === true ? { anyOf: [{ type: "null" }, schema] } : schema;
}

const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false });
ajv.addSchema({ $id: "api", components: { schemas: toJsonSchema(api.components.schemas) } });
const validators = new Map();

function faultIn(value, schema) {
  if (!validators.has(schema)) {
    const text = JSON.stringify(toJsonSchema(schema)).replaceAll('"#/components/', '"api#/components/');
    validators.set(schema, ajv.compile(JSON.parse(text)));
  }
  const validate = validators.get(schema);
  return validate(value) ? null : ajv.errorsText(validate.errors.slice(0, 6));
}

const follow = (node) => node.$ref?.split("/").slice(1).reduce((at, key) => at[key], api) ?? node;
const jsonOf = (part) => part && follow(part).content?.["application/json"]?.schema;

// Of several templates that fit, the one with the fewest parameters is meant.
const templates = Object.keys(api.paths)
  .sort((a, b) => a.split("{").length - b.split("{").length)
  .map((template) => [template, new RegExp(`^${template.replace(/\{[^}]+\}/g, "[^/]+")}$`)]);

function* faults(operation, { query, sent, status, reply }) {
  const parameters = (operation.parameters ?? []).map(follow).filter((it) => it.in === "query");
  for (const [name, text] of Object.entries(query)) {
    const schema = parameters.find((it) => it.name === name)?.schema;
    yield schema ? faultIn(schema.type === "integer" ? Number(text) : text, schema) : `no parameter ${name}`;
  }
  const body = jsonOf(operation.requestBody);
  if (sent !== null) yield body ? faultIn(sent, body) : "it takes no body";
  // Any operation answers 404 for something that is gone, though not all say so.
  if (!operation.responses[status] && status !== 404) yield `no status ${status}`;
  const answer = jsonOf(operation.responses[status]);
  if (answer) yield faultIn(reply, answer);
}

async function main(folder) {
  const [problems, operations] = [new Set(), new Set()];
  let count = 0;
  for (const file of fs.readdirSync(folder)) {
    for await (const line of readline.createInterface({ input: fs.createReadStream(path.join(folder, file)) })) {
      const exchange = JSON.parse(line);
      if (UNDESCRIBED.includes(exchange.path)) continue;
      const method = exchange.method.toLowerCase();
      const [template] = templates.find(([it, shape]) => api.paths[it][method] && shape.test(exchange.path)) ?? [];
      const name = `${exchange.method} ${template ?? exchange.path}`;
      const found = template ? faults(api.paths[template][method], exchange) : ["no such operation"];
      for (const fault of found) if (fault) problems.add(`${name}: ${fault}`);
      operations.add(name);
      count += 1;
    }
  }
  problems.forEach((problem) => console.error(problem));
  console.log(`${count} exchanges of ${operations.size} operations checked, ${problems.size} faults`);
  process.exitCode = problems.size > 0 || count === 0 ? 1 : 0;
}

main(process.argv[2]);
