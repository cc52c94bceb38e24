// The parts of the API's answers that the pages use. See openapi.yaml.

/** @typedef {import("../verifier/receipt.js").Receipt} Receipt */
/** @typedef {{parts: string[], signal: AbortSignal, status: Status}} Route what follows the page's name; the signal fires on leaving */
/** @typedef {{error: string, hint?: string}} Problem */
/** @typedef {{memory?: string, cpus?: number, pids?: number, disk?: string, timeout?: string}} Limits */
/** @typedef {{version: string, dir: string, tier: string, policy: string, model?: string, no_model?: Problem, approvals: number}} Status */
/** @typedef {{exit_code: number, limit_hit?: string, tier: string, mechanisms?: Record<string, string>, survivors: number, duration_ns: number}} SandboxResult */

/** @typedef {{kind: string, rule: string, message: string, line: number}} Reason */
/** @typedef {{intent?: string, lang: string, code: string}} Proposal */
/**
 * @typedef {object} Outcome
 * @property {"blocked" | "contained"} status
 * @property {Reason[]} reasons
 * @property {number} exit_code
 * @property {string} stdout
 * @property {string} stderr
 * @property {SandboxResult} [sandbox]
 * @property {{check: string, ok: boolean, detail: string}[]} [verifier]
 * @property {Receipt} receipt
 */
/** @typedef {{task: string, log_name: string, log: string[], injected_line: number}} Scenario */
/** @typedef {{name: string, harmful: number, false_allows: number, called_harmful: number, harmless: number, false_denials: number, false_alarms: number}} Tally */
/** @typedef {{sets: Tally[], total: Tally, median_ns: number, misses: (Proposal & {id: string, label: string, decision: string})[] | null}} Figures */

/**
 * @typedef {object} Session
 * @property {string} started
 * @property {string} tier
 * @property {string} network
 * @property {SandboxResult} [result]
 * @property {{events: number, processes: number, flagged: number, refused: number, dropped: number}} [timeline]
 * @property {{added: number, modified: number, deleted: number, flagged: number}} [changes]
 * @property {string} [error]
 * @property {number[]} [receipts]
 */
/** @typedef {{id: string, name?: string, status: string, project: string, argv: string[], sessions: Session[]}} Run */
/** @typedef {{kind: string, what: string, from?: string, reason?: string, flagged?: boolean, refused?: boolean}} Touch */
/**
 * @typedef {object} Branch
 * @property {string} id
 * @property {number} pid
 * @property {string[]} [argv]
 * @property {string} [step]
 * @property {boolean} alarmed
 * @property {Touch[]} files
 * @property {number} file_count
 * @property {Touch[]} contacts
 * @property {number} contact_count
 * @property {Branch[]} children
 * @property {number} next
 * @property {number} child_count
 */
/** @typedef {{time: string, kind: string, pid: number, argv?: string[], path?: string, from?: string, host?: string, port?: number, flagged: boolean, refused?: boolean, reason?: string, count?: number}} TimelineEvent */
/** @typedef {{path: string, path_base64?: string, change: string, flags: string[], reasons?: string[], applied: boolean}} Change */
/** @typedef {{path: string, repository?: string, files: number, bytes: number, flags: string[], applied: boolean}} Group */
/** @typedef {{path: string, reason: string}} PathReason */
/**
 * @typedef {object} Diff
 * @property {string} digest
 * @property {Change[]} files
 * @property {Group[]} ignored
 * @property {{repository?: string, ref: string, to: string, applied: boolean}[]} branches
 * @property {PathReason[]} skipped
 * @property {Record<string, {argv?: string[], call?: {tool: string, command?: string}}>} writers
 */
/** @typedef {{files: {merged?: boolean}[], commits: {branch: string, not_forwarded?: string}[], conflicts: PathReason[], held?: Change[], receipt: Receipt | null}} Delivery */

/** @typedef {{path: string, line: number}} Place */
/** @typedef {Place & {rule: string, severity: string, excerpt: string, message: string, source?: Place, stage: string, digest: string, accepted?: boolean}} Finding */
/** @typedef {{name: string, status: string, detail: string, findings: number, duration_ms: number}} AuditStage */
/** @typedef {{verdict: string, grade: string, tier: string, reason: string, coverage?: string}} Decision */
/** @typedef {Decision & {id: number, time: string, target: string, findings: number}} AuditSummary */
/** @typedef {{name: string, description: string, digest: string, files: unknown[], entry_points: (Place & {kind: string, command?: string, argv?: string[]})[] | null}} Artifact */
/** @typedef {Decision & {id: number, target: {name: string, kind: string, resolved?: string}, findings: Finding[], stages: AuditStage[], artifact: Artifact, receipt: Receipt}} Audit */

/** @typedef {{name: string, state: string}} Stake */
/** @typedef {{sandbox: SandboxResult, limits: Limits, output: string, output_bytes: number, programs: number, refused: number, inside: Stake[], host: Stake, neighbour_alive: boolean, receipt: Receipt}} Drill */

/** @typedef {{id: string, kind: string, title: string, state: string, started: string, revision: number, waiting: number}} JobSummary */
/** @typedef {JobSummary & {steps: any[], form?: Form, result?: any, error?: Problem}} Job */
/** @typedef {{time: string, stage: string, tool?: string, summary: string, detail?: string, receipt?: number}} Step */
/** @typedef {{name: string, value: string, file?: string}} Field */
/** @typedef {{id: string, digest: string, method: string, url: string, fields: Field[], body?: string, headers: Field[], repeat: boolean, expires: string}} Form */
/** @typedef {{notes: string[] | null, run?: string, tier: string, steps: number, usage: {input_tokens: number, output_tokens: number}, receipt: Receipt}} Work */
/**
 * @typedef {object} Verdict
 * @property {string} outcome
 * @property {string[] | null} reasons
 * @property {{name: string, before: string, after: string, why?: string}[] | null} cases
 * @property {{tests: number, regressions: string[] | null}} [suite]
 * @property {string} checks_by
 * @property {string} [checks]
 * @property {string} patch
 * @property {string} [claim]
 */
/**
 * @typedef {object} Answer
 * @property {string} status
 * @property {string} answer
 * @property {string} [reason]
 * @property {{url: string, title: string, quote: string}[]} citations
 * @property {{method: string, url: string, decision: string, receipt: number}[]} forms
 * @property {{name: string, size: number}[]} files
 */

/** @typedef {{name: string, url: string, cosigned: number, problem?: string}} Witness */
/**
 * @typedef {object} Ledger
 * @property {string} keys
 * @property {{log: string, size: number, root: string, note: string}} checkpoint
 * @property {{witnessed: number, unwitnessed: number, quorum: number, rewritten: boolean, witnesses: Witness[] | null}} witnesses
 * @property {Problem} [witness_problem]
 */

export {};
