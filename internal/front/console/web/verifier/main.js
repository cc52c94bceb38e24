// The verifier as a command for Node 20 or later. It needs no Airlock and no network.

import { createReadStream } from "node:fs";
import { parseArgs } from "node:util";

import { decode } from "./lines.js";
import { Fault, MAX_FILE, parseKeys, parsePolicy, verifyChain, verifyFile } from "./verify.js";

const USAGE = `usage: node main.js verify       FILE --key FILE [--witness KEY]... [--quorum K]
       node main.js verify-chain FILE --key FILE [--witness KEY]... [--quorum K] [--checkpoint FILE]
Prints the verdict as JSON. Exits 0 if FILE is intact, 1 if not, and 125 with no verdict.`;

/** @param {string} path "-" is standard input */
const open = (path) => decode(path === "-" ? process.stdin : createReadStream(path));

/** Reads a small file, and of a larger one enough to refuse it. @param {string} path */
async function read(path) {
  let text = "";
  for await (const piece of open(path)) {
    if ((text += piece).length > MAX_FILE) break;
  }
  return text;
}

async function verify() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { key: { type: "string" }, checkpoint: { type: "string" }, witness: { type: "string", multiple: true }, quorum: { type: "string" } },
  });
  const [command, file] = positionals;
  const isKnown = command === "verify-chain" || (command === "verify" && values.checkpoint === undefined);
  if (!isKnown || positionals.length !== 2 || !values.key) throw new Error(USAGE);
  const keys = await parseKeys(await read(values.key));
  const quorum = values.quorum === undefined ? undefined : Number(values.quorum);
  const policy = values.witness || quorum !== undefined ? await parsePolicy(values.witness ?? [], quorum) : undefined;
  if (command === "verify") return verifyFile(await read(file), keys, policy);
  const checkpoint = values.checkpoint === undefined ? undefined : (await read(values.checkpoint)).replaceAll("\r\n", "\n");
  return verifyChain(open(file), { keys, policy, checkpoint });
}

/** Escapes all that could steer a terminal. @param {string} text */
const ascii = (text) => text.replace(/[^\n -~]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

try {
  console.log(ascii(JSON.stringify({ intact: true, ...(await verify()) })));
} catch (error) {
  if (error instanceof Fault) console.log(ascii(JSON.stringify({ intact: false, cause: error.cause, index: error.index, message: error.message })));
  else console.error(ascii(error instanceof Error ? error.message : String(error)));
  process.exitCode = error instanceof Fault ? 1 : 125;
}
