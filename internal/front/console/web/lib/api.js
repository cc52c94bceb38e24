// The console's HTTP API, as openapi.yaml describes it.

/** @import { Job, Problem } from "./types.js" */
/** @typedef {Record<string, string | number | boolean | undefined>} Query */

/** An answer that is not a result. */
export class ApiError extends Error {
  /** @param {Problem} problem @param {number} status 0 if the server did not answer */
  constructor({ error, hint }, status) {
    super(error);
    this.hint = hint;
    this.status = status;
  }
}

// The token is kept for this tab and this port. A cookie would also go to every
// other server on loopback.
const TOKEN = "airlock-token";

/** Takes the token out of the link that airlock serve printed. @param {string} link */
export function adoptToken(link) {
  const [, token] = /#token=([\w.~-]+)/.exec(link) ?? [];
  if (token) sessionStorage.setItem(TOKEN, token);
  return Boolean(token);
}

/** Joins a path and the parameters that are set. @param {string} path @param {Query} query */
export function withQuery(path, query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length ? `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(pairs)}` : path;
}

/** @param {string} path @param {RequestInit} [init] */
export async function request(path, init) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(TOKEN) ?? ""}`, "Content-Type": "application/json" };
  const response = await fetch(`/v1${path}`, { ...init, headers }).catch((error) => {
    if (init?.signal?.aborted) throw error;
    throw new ApiError({ error: "the console's server does not answer", hint: "start it again with airlock serve, and open the new link" }, 0);
  });
  if (!response.ok) throw new ApiError(await response.json().catch(() => ({ error: response.statusText })), response.status);
  return response;
}

/** @param {string} path @param {Query} [query] @param {AbortSignal} [signal] @returns {Promise<any>} */
export const get = async (path, query = {}, signal) => (await request(withQuery(path, query), { signal })).json();

/** @param {string} path @param {object} [body] @returns {Promise<any>} */
export const post = async (path, body = {}) => (await request(path, { method: "POST", body: JSON.stringify(body) })).json();

/** Hands the user a file. It is never opened in the console's origin. @param {string} name @param {BlobPart} content */
export function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {string} name @param {string} path */
export const download = async (name, path) => save(name, await (await request(path)).blob());

/**
 * Reports each change of a job, with only the steps that are new, until it ends.
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {(job: Job) => void} changed
 * @returns {Promise<Job>} the job as it ended
 */
export async function followJob(id, signal, changed) {
  for (let seen = 0, from = 0; ; ) {
    /** @type {Job} */
    const job = await get(`/jobs/${encodeURIComponent(id)}`, { seen, from }, signal);
    if (job.revision > seen) changed(job);
    if (job.state !== "running") return job;
    [seen, from] = [job.revision, from + job.steps.length];
  }
}
