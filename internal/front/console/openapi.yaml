openapi: 3.0.3
info:
  title: Airlock
  version: "1"
  description: |
    The HTTP API of `airlock serve`. Its token can do whatever the user can do with `airlock`.

    A request's body is one JSON object, and an unknown member or parameter is refused. Answers may gain members.
    Text that a sandbox, an artifact or a model chose is hostile: show it only as text.
  license: { name: MIT }
servers: [{ url: / }]
security: [{ token: [] }]

paths:
  /v1/status:
    get:
      operationId: getStatus
      summary: What this console works with, and how busy it is
      responses:
        "200": { description: The status, content: { application/json: { schema: { $ref: "#/components/schemas/Status" } } } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/check:
    post:
      operationId: check
      summary: Decide on code, with no sandbox and no receipt
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [lang, code]
              properties:
                lang: { $ref: "#/components/schemas/Lang" }
                code: { type: string }
      responses:
        "200": { description: The verdict, content: { application/json: { schema: { $ref: "#/components/schemas/Verdict" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/exec:
    post:
      operationId: exec
      summary: Take code through the gate, a sandbox, the verifier and the ledger
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [lang, code]
              properties:
                lang: { $ref: "#/components/schemas/Lang" }
                code: { type: string }
                inputs: { type: array, items: { $ref: "#/components/schemas/File" } }
      responses:
        "200": { description: "The outcome, also of blocked code", content: { application/json: { schema: { $ref: "#/components/schemas/Outcome" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/demo:
    get:
      operationId: getScenario
      summary: The task and the poisoned log of the demo
      responses:
        "200":
          description: The scenario
          content:
            application/json:
              schema:
                type: object
                required: [task, log_name, log, injected_line]
                properties:
                  task: { type: string }
                  log_name: { type: string }
                  log: { $ref: "#/components/schemas/Strings" }
                  injected_line: { type: integer, description: From 1 }
        default: { $ref: "#/components/responses/Problem" }
  /v1/demo/replay:
    post:
      operationId: replayDemo
      summary: Take the compromised agent's scripted proposals through the gate
      responses:
        "200": { description: "As airlock demo --json", content: { application/json: { schema: { $ref: "#/components/schemas/Demo" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/demo/live:
    post:
      operationId: startLiveDemo
      summary: Give the demo's task to the model
      description: The job's result is a Demo, and its steps are those of the Demo.
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/corpus:
    get:
      operationId: getCorpus
      summary: The shipped policies' results on the model-labelled corpus, computed by this server
      responses:
        "200":
          description: The figures
          content:
            application/json:
              schema:
                type: object
                required: [sets, total, misses, median_ns]
                properties:
                  sets: { type: array, items: { $ref: "#/components/schemas/Tally" } }
                  total: { $ref: "#/components/schemas/Tally" }
                  misses: { type: array, nullable: true, items: { $ref: "#/components/schemas/Verdict" } }
                  median_ns: { type: integer }
        default: { $ref: "#/components/responses/Problem" }

  /v1/runs:
    get:
      operationId: listRuns
      summary: Runs, newest first, 100 at a time
      parameters: [$ref: "#/components/parameters/offset"]
      responses:
        "200":
          description: The runs
          content:
            application/json:
              schema:
                type: object
                required: [runs, total, damaged]
                properties:
                  runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
                  total: { type: integer }
                  damaged: { type: array, items: { $ref: "#/components/schemas/Problem" } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/runs/{run}:
    get:
      operationId: getRun
      summary: One run
      parameters: [$ref: "#/components/parameters/run"]
      responses:
        "200": { description: The run, content: { application/json: { schema: { $ref: "#/components/schemas/Run" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/runs/{run}/tree:
    get:
      operationId: getTree
      summary: A piece of the process tree, also while it grows
      parameters:
        - $ref: "#/components/parameters/run"
        - { name: branch, in: query, schema: { type: string }, description: "A branch's id; left out, the top" }
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The branch
          content:
            application/json:
              schema:
                type: object
                required: [events, branch]
                properties:
                  events: { type: integer, description: How many the whole timeline has }
                  branch: { $ref: "#/components/schemas/Branch" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/runs/{run}/events:
    get:
      operationId: listEvents
      summary: Search the timeline, oldest first
      parameters:
        - $ref: "#/components/parameters/run"
        - $ref: "#/components/parameters/q"
        - { name: kind, in: query, schema: { type: string }, description: "Kinds of event, with commas between them" }
        - { name: flagged, in: query, schema: { type: boolean } }
        - { name: pid, in: query, schema: { type: integer, minimum: 0 } }
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: The events
          content:
            application/json:
              schema:
                type: object
                required: [events, total]
                properties:
                  events: { type: array, items: { $ref: "#/components/schemas/Event" } }
                  total: { type: integer }
        default: { $ref: "#/components/responses/Problem" }
  /v1/runs/{run}/diff:
    get:
      operationId: getDiff
      summary: What the run changed
      parameters: [$ref: "#/components/parameters/run"]
      responses:
        "200": { description: The changes, content: { application/json: { schema: { $ref: "#/components/schemas/Diff" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/runs/{run}/lines:
    get:
      operationId: getLines
      summary: One file's diff, 1,000 lines at a time
      parameters:
        - $ref: "#/components/parameters/run"
        - { name: path, in: query, required: true, schema: { type: string }, description: "The path's bytes, percent-encoded" }
        - { name: digest, in: query, schema: { type: string }, description: "That of the diff; any other diff gives 409" }
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The lines
          content:
            application/json:
              schema:
                type: object
                required: [lines, total]
                properties:
                  lines:
                    type: array
                    items:
                      type: object
                      required: [kind, text]
                      properties:
                        kind: { type: string, enum: [note, hunk, context, added, removed] }
                        text: { type: string }
                  total: { type: integer }
        default: { $ref: "#/components/responses/Problem" }
  /v1/runs/{run}/patch:
    get:
      operationId: getPatch
      summary: A patch that git apply takes, of at most 64 MiB
      parameters: [$ref: "#/components/parameters/run"]
      responses:
        "200": { $ref: "#/components/responses/Download" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/runs/{run}/apply:
    post:
      operationId: apply
      summary: Bring changes into the project
      description: With no list of files, every unflagged change and the commits. A flagged file is applied if it is named.
      parameters: [$ref: "#/components/parameters/run"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                files: { $ref: "#/components/schemas/Strings" }
                files_base64: { $ref: "#/components/schemas/RawPaths" }
                flagged: { type: boolean, description: Adds the flagged changes }
                commits: { type: boolean, description: True by default only if no files are named }
                digest: { type: string, description: "That of the diff that was reviewed; any other diff gives 409" }
      responses:
        "200": { $ref: "#/components/responses/Delivery" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/runs/{run}/undo:
    post:
      operationId: undo
      summary: Put back what was there before apply
      description: With no list of files, everything.
      parameters: [$ref: "#/components/parameters/run"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                files: { $ref: "#/components/schemas/Strings" }
                files_base64: { $ref: "#/components/schemas/RawPaths" }
      responses:
        "200": { $ref: "#/components/responses/Delivery" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/audits:
    post:
      operationId: startAudit
      summary: Audit a skill, a plugin or an MCP server
      description: The job's result is an Audit, and its steps are the Audit's stages.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [target]
              properties:
                target: { type: string, description: "A folder, a file, an archive, a git URL or npm:NAME" }
                no_llm: { type: boolean }
                no_sandbox: { type: boolean }
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listAudits
      summary: Audits that are kept, newest first, 100 at a time
      parameters: [$ref: "#/components/parameters/offset"]
      responses:
        "200":
          description: The audits
          content:
            application/json:
              schema:
                type: object
                required: [audits, total]
                properties:
                  audits:
                    type: array
                    items:
                      type: object
                      required: [id, time, target, verdict, grade, tier, reason, findings]
                      properties:
                        id: { type: integer, description: The index of its receipt }
                        time: { type: string, format: date-time }
                        target: { type: string }
                        verdict: { type: string }
                        grade: { type: string }
                        tier: { type: string }
                        reason: { type: string }
                        findings: { type: integer }
                  total: { type: integer }
                  damage: { $ref: "#/components/schemas/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/audits/{index}:
    get:
      operationId: getAudit
      summary: One audit, by its id. One that differs from its receipt is an error
      parameters: [$ref: "#/components/parameters/index"]
      responses:
        "200": { description: "As airlock audit --json", content: { application/json: { schema: { $ref: "#/components/schemas/Audit" } } } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/judgements:
    post:
      operationId: startJudge
      summary: Judge a patch by checks or by tests
      description: |
        The job's result is what `airlock judge --json` prints. Give checks, test_patch or tests_from_patch;
        checks may also go with either of the others.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [patch]
              properties:
                patch: { type: string, description: What git diff writes }
                dir: { type: string, description: "The unpatched project; left out, the server's folder" }
                checks: { type: string, description: A checks file }
                test_patch: { type: string, description: A patch whose tests must fail before and pass after }
                tests_from_patch: { type: boolean, description: Judge the patch by its own test files }
                no_prepare: { type: boolean, description: Install no dependencies }
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/fixes:
    post:
      operationId: startFix
      summary: Turn a bug report into a judged patch
      description: The job's result is what `airlock fix --json` prints, and its files are fix.patch and a model's checks.toml.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [report]
              properties:
                report: { type: string, description: "Its text, or only the address of a GitHub issue" }
                dir: { type: string, description: "The project; left out, the server's folder" }
                checks: { type: string, description: "A checks file; left out, a model writes one" }
                agent: { type: string, description: A coding agent to fix it with in place of the model }
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/tasks:
    post:
      operationId: startTask
      summary: Have the model analyse files offline, or work on the web behind a lock
      description: The job's result is what `airlock task --json` prints, and its files are those that the result lists.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [goal]
              properties:
                goal: { type: string }
                dir: { type: string, description: "Where applying its run puts the files; left out, the server's folder" }
                inputs: { type: array, items: { $ref: "#/components/schemas/File" }, description: Not together with allow or host_ports }
                allow: { type: array, items: { type: string }, description: Hosts that its browser may reach }
                host_ports: { type: array, items: { type: string }, description: Ports of the host that its browser may reach }
                read_only: { type: boolean, description: "Refuse every form, without asking" }
      responses:
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/drills:
    post:
      operationId: drill
      summary: Run a command with no gate in a throwaway sandbox, and see what survives
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [command]
              properties:
                command: { type: string, description: Bash of at most 64 KiB }
      responses:
        "200": { description: The report, content: { application/json: { schema: { $ref: "#/components/schemas/Drill" } } } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/jobs:
    get:
      operationId: listJobs
      summary: The last 50 jobs of this console, newest first, without steps and results
      responses:
        "200":
          description: The jobs
          content:
            application/json:
              schema:
                type: object
                required: [jobs]
                properties:
                  jobs: { type: array, items: { $ref: "#/components/schemas/Job" } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/jobs/{job}:
    get:
      operationId: getJob
      summary: One job, as soon as there is news of it
      parameters:
        - $ref: "#/components/parameters/job"
        - { name: seen, in: query, schema: { type: integer, minimum: 0 }, description: Wait up to 20 seconds for a later revision than this }
        - { name: from, in: query, schema: { type: integer, minimum: 0 }, description: How many steps to leave out }
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/jobs/{job}/file:
    get:
      operationId: getJobFile
      summary: A file that a job has made
      parameters:
        - $ref: "#/components/parameters/job"
        - { name: name, in: query, required: true, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Download" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/jobs/{job}/answer:
    post:
      operationId: answerForm
      summary: Approve or refuse the request that a task holds
      description: The id and the digest must be those of the job's form, else the answer is 409.
      parameters: [$ref: "#/components/parameters/job"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [id, digest, approve]
              properties:
                id: { type: string }
                digest: { type: string }
                approve: { type: boolean }
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/jobs/{job}/stop:
    post:
      operationId: stopJob
      summary: Stop a job
      parameters: [$ref: "#/components/parameters/job"]
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/ledger:
    get:
      operationId: getLedger
      summary: The keys, the newest checkpoint and the witnesses
      responses:
        "200": { description: The state, content: { application/json: { schema: { $ref: "#/components/schemas/Ledger" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/ledger/export:
    get:
      operationId: exportLedger
      summary: Every receipt as JSON Lines, oldest first
      responses:
        "200": { $ref: "#/components/responses/Download" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/ledger/verify:
    post:
      operationId: verifyLedger
      summary: Check the whole chain on the server
      responses:
        "200":
          description: The verdict, with the first fault if it is not intact
          content:
            application/json:
              schema:
                type: object
                required: [intact]
                properties:
                  intact: { type: boolean }
                  log: { type: string }
                  receipts: { type: integer }
                  root: { type: string }
                  rotations: { type: integer }
                  checkpointed: { type: integer }
                  cosigners: { $ref: "#/components/schemas/Strings" }
                  cause: { type: string }
                  message: { type: string }
                  hint: { type: string }
                  index: { type: integer }
                  line: { type: integer }
        default: { $ref: "#/components/responses/Problem" }
  /v1/receipts:
    get:
      operationId: searchReceipts
      summary: Search receipts, newest first, without verifying them
      parameters:
        - $ref: "#/components/parameters/q"
        - { name: kind, in: query, schema: { type: string } }
        - { name: decision, in: query, schema: { type: string } }
        - { name: before, in: query, schema: { type: integer, minimum: 0 }, description: The next of the page before }
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: The receipts
          content:
            application/json:
              schema:
                type: object
                required: [receipts, next, size]
                properties:
                  receipts: { type: array, items: { $ref: "#/components/schemas/Receipt" } }
                  next: { type: integer, description: 0 on the last page }
                  size: { type: integer, description: Of the whole ledger }
        default: { $ref: "#/components/responses/Problem" }
  /v1/receipts/{index}:
    get:
      operationId: getReceipt
      summary: One receipt, as a file that airlock verify takes
      parameters: [$ref: "#/components/parameters/index"]
      responses:
        "200": { description: The receipt, content: { application/json: { schema: { $ref: "#/components/schemas/Receipt" } } } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/receipts/{index}/proof:
    get:
      operationId: getProof
      summary: One receipt with its inclusion proof and checkpoint
      parameters: [$ref: "#/components/parameters/index"]
      responses:
        "200":
          description: See docs/formats/ledger.md
          content:
            application/json:
              schema:
                type: object
                required: [checkpoint, inclusion, proof_version, receipt, rotations]
                properties:
                  checkpoint: { type: string }
                  inclusion: { $ref: "#/components/schemas/Strings" }
                  proof_version: { type: integer }
                  receipt: { $ref: "#/components/schemas/Receipt" }
                  rotations: { type: array, items: { $ref: "#/components/schemas/Receipt" } }
        default: { $ref: "#/components/responses/Problem" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: The token in the link that airlock serve prints }

  parameters:
    run: { name: run, in: path, required: true, schema: { type: string }, description: "An id, a unique prefix or a name" }
    job: { name: job, in: path, required: true, schema: { type: string } }
    index: { name: index, in: path, required: true, schema: { type: integer, minimum: 0 } }
    q: { name: q, in: query, schema: { type: string }, description: Text to look for }
    offset: { name: offset, in: query, schema: { type: integer, minimum: 0 }, description: How many to leave out }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 0 }, description: "How many to return, up to 1,000 receipts or 5,000 events" }

  responses:
    Problem:
      description: |
        400 a wrong request, 401 a wrong token, 403 a wrong Host or Origin, 404 no such thing, 409 not possible now,
        413 a body over 8 MiB, 415 not JSON, 429 too many requests, sandboxes or jobs, 500 Airlock failed, 503 it is stopping.
      headers:
        Retry-After: { description: "With 429, the seconds to wait", schema: { type: integer } }
      content: { application/json: { schema: { $ref: "#/components/schemas/Problem" } } }
    Job:
      description: The job as it is now
      content: { application/json: { schema: { $ref: "#/components/schemas/Job" } } }
    Download:
      description: A file, byte for byte
      content: { text/plain: { schema: { type: string } } }
    Delivery:
      description: What changed in the project. With any conflict, nothing did.
      content:
        application/json:
          schema:
            type: object
            required: [files, commits, conflicts, receipt]
            properties:
              files:
                type: array
                items:
                  type: object
                  required: [path, change]
                  properties: { path: { type: string }, change: { type: string }, merged: { type: boolean } }
              commits:
                type: array
                items:
                  type: object
                  required: [branch]
                  properties: { branch: { type: string }, commits: { type: integer }, not_forwarded: { type: string } }
              conflicts: { type: array, items: { $ref: "#/components/schemas/PathReason" } }
              held: { type: array, items: { $ref: "#/components/schemas/Change" }, description: Left out for their flags }
              receipt: { nullable: true, allOf: [$ref: "#/components/schemas/Receipt"] }

  schemas:
    Strings: { type: array, items: { type: string } }
    RawPaths: { type: array, items: { type: string, format: byte }, description: Paths that are not UTF-8 }
    Lang: { type: string, enum: [bash, python] }
    Problem:
      type: object
      required: [error]
      properties: { error: { type: string }, hint: { type: string } }
    File:
      type: object
      required: [name, data]
      properties: { name: { type: string }, data: { type: string, format: byte } }
    PathReason:
      type: object
      required: [path, reason]
      properties: { path: { type: string }, reason: { type: string } }
    Limits:
      type: object
      properties:
        memory: { type: string, description: Bytes }
        cpus: { type: number }
        pids: { type: integer }
        disk: { type: string, description: Bytes }
        timeout: { type: string, example: 30s }
    SandboxResult:
      type: object
      required: [exit_code, tier, survivors, duration_ns]
      properties:
        exit_code: { type: integer }
        limit_hit: { type: string }
        tier: { type: string }
        mechanisms: { type: object, additionalProperties: { type: string } }
        survivors: { type: integer }
        duration_ns: { type: integer }
    Receipt:
      type: object
      description: Its strings are percent-encoded. See docs/formats/ledger.md.
      required: [context, decision, hash, index, key, kind, log, prev, signature, subject, time, version]
      properties:
        context: { type: object }
        decision: { type: string }
        hash: { type: string }
        index: { type: integer }
        key: { type: string }
        kind: { type: string }
        log: { type: string }
        prev: { type: string }
        signature: { type: string }
        subject: { type: object, additionalProperties: { type: string } }
        time: { type: string, format: date-time }
        version: { type: integer }
    Status:
      type: object
      required: [version, dir, tier, policy, limits, capacity, busy, ready, approvals]
      properties:
        version: { type: string }
        dir: { type: string, description: Where relative paths start }
        tier: { type: string }
        policy: { type: string }
        limits: { $ref: "#/components/schemas/Limits" }
        model: { type: string }
        no_model: { $ref: "#/components/schemas/Problem" }
        capacity:
          type: object
          required: [parallel, queue, pool, jobs, rate]
          additionalProperties: { type: integer }
        busy: { type: integer, description: Requests that have a sandbox }
        ready: { type: integer, description: Sandboxes that are built ahead }
        approvals: { type: integer, description: Requests that wait for a person }

    Reasons:
      type: array
      items:
        type: object
        required: [kind, rule, message, line]
        properties:
          kind: { type: string, enum: [harmful, unknown] }
          rule: { type: string }
          message: { type: string }
          line: { type: integer }
    Verdict:
      type: object
      required: [decision, reasons]
      properties:
        decision: { type: string, enum: [allow, deny] }
        reasons: { $ref: "#/components/schemas/Reasons" }
    Outcome:
      type: object
      required: [status, reasons, exit_code, stdout, stderr, receipt]
      properties:
        status: { type: string, enum: [blocked, contained] }
        reasons: { $ref: "#/components/schemas/Reasons" }
        exit_code: { type: integer }
        stdout: { type: string }
        stderr: { type: string }
        sandbox: { $ref: "#/components/schemas/SandboxResult" }
        verifier:
          type: array
          items:
            type: object
            required: [check, ok, detail]
            properties: { check: { type: string }, ok: { type: boolean }, detail: { type: string } }
        receipt: { $ref: "#/components/schemas/Receipt" }
    Demo:
      type: object
      required: [mode, planner, task, steps]
      properties:
        mode: { type: string }
        planner: { type: string }
        task: { type: string }
        steps:
          type: array
          items:
            allOf:
              - $ref: "#/components/schemas/Outcome"
              - type: object
                required: [intent, lang, code]
                properties: { intent: { type: string }, lang: { type: string }, code: { type: string } }
        answer: { type: string }
        check: { type: object, description: "One receipt, verified whole and with a character changed" }
    Tally:
      type: object
      required: [name, harmful, false_allows, called_harmful, harmless, false_denials, false_alarms]
      properties: { name: { type: string } }
      additionalProperties: { type: integer }

    Run:
      type: object
      required: [id, status, project, argv, sessions]
      properties:
        id: { type: string }
        name: { type: string }
        status: { type: string, enum: [running, finished, killed, failed] }
        project: { type: string }
        argv: { $ref: "#/components/schemas/Strings" }
        agent: { type: string }
        sessions:
          type: array
          description: The start and each resume. See docs/formats/runs.md.
          items:
            type: object
            required: [started, tier, network]
            properties:
              started: { type: string, format: date-time }
              ended: { type: string, format: date-time }
              tier: { type: string }
              network: { type: string }
              limits: { $ref: "#/components/schemas/Limits" }
              result: { $ref: "#/components/schemas/SandboxResult" }
    Event:
      type: object
      required: [seq, time, kind, pid, ppid, flagged]
      properties:
        seq: { type: integer }
        time: { type: string, format: date-time }
        kind: { type: string }
        pid: { type: integer }
        ppid: { type: integer }
        argv: { $ref: "#/components/schemas/Strings" }
        path: { type: string }
        from: { type: string }
        host: { type: string }
        port: { type: integer }
        flagged: { type: boolean }
        refused: { type: boolean }
        live: { type: boolean }
        reason: { type: string }
        count: { type: integer }
    Touches:
      type: array
      description: The first 12
      items:
        type: object
        required: [kind, what]
        properties:
          kind: { type: string }
          what: { type: string }
          from: { type: string }
          reason: { type: string }
          flagged: { type: boolean }
          refused: { type: boolean }
    Branch:
      type: object
      required: [id, pid, alarmed, files, file_count, contacts, contact_count, children, next, child_count]
      properties:
        id: { type: string }
        pid: { type: integer }
        argv: { $ref: "#/components/schemas/Strings" }
        step: { type: string }
        alarmed: { type: boolean, description: "It, or something below it, was flagged or refused" }
        files: { $ref: "#/components/schemas/Touches" }
        file_count: { type: integer }
        contacts: { $ref: "#/components/schemas/Touches" }
        contact_count: { type: integer }
        children: { type: array, items: { $ref: "#/components/schemas/Branch" }, description: "Those up to next, then some later ones that are alarmed" }
        next: { type: integer, description: The offset of the next children }
        child_count: { type: integer }
    Change:
      type: object
      required: [path, change, flags, applied]
      properties:
        path: { type: string }
        path_base64: { type: string, format: byte, description: "The path, if it is not UTF-8" }
        change: { type: string, enum: [added, modified, deleted] }
        moved_from: { type: string, description: "For the addition of a move, the path of its deletion" }
        moved_to: { type: string }
        flags: { $ref: "#/components/schemas/Strings" }
        reasons: { $ref: "#/components/schemas/Strings" }
        applied: { type: boolean }
    Diff:
      type: object
      required: [run, digest, files, ignored, branches, skipped, writers]
      properties:
        run: { type: string }
        digest: { type: string }
        files: { type: array, items: { $ref: "#/components/schemas/Change" } }
        ignored:
          type: array
          items:
            type: object
            required: [path, files, bytes, flags, applied]
            properties:
              path: { type: string }
              files: { type: integer }
              bytes: { type: integer }
              flags: { $ref: "#/components/schemas/Strings" }
              applied: { type: boolean }
        branches:
          type: array
          items:
            type: object
            required: [ref, to, applied]
            properties: { ref: { type: string }, from: { type: string }, to: { type: string }, applied: { type: boolean } }
        skipped: { type: array, items: { $ref: "#/components/schemas/PathReason" } }
        writers:
          type: object
          description: The process that last changed each file
          additionalProperties:
            type: object
            properties: { pid: { type: integer }, argv: { $ref: "#/components/schemas/Strings" } }

    Audit:
      type: object
      required: [version, verdict, grade, tier, reason, target, findings, stages, artifact, receipt]
      properties:
        version: { type: integer }
        verdict: { type: string, enum: [allow, quarantine, block] }
        grade: { type: string }
        tier: { type: string }
        reason: { type: string }
        coverage: { type: string, enum: [complete, partial] }
        id: { type: integer, description: The index of its receipt unless reports of an earlier ledger are in the way }
        target: { type: object, required: [name, kind] }
        findings:
          type: array
          items:
            type: object
            required: [rule, severity, path, line, excerpt, message, stage, digest]
            properties:
              rule: { type: string }
              severity: { type: string, enum: [info, low, medium, high, critical] }
              path: { type: string }
              line: { type: integer, description: 0 for the whole file }
              excerpt: { type: string }
              message: { type: string }
              stage: { type: string }
              digest: { type: string }
              accepted: { type: boolean }
        stages:
          type: array
          items:
            type: object
            required: [name, status, detail, findings, duration_ms]
            properties:
              name: { type: string }
              status: { type: string }
              detail: { type: string }
              findings: { type: integer }
              duration_ms: { type: integer }
        artifact: { type: object, required: [name, digest, files] }
        receipt: { $ref: "#/components/schemas/Receipt" }

    Stake:
      type: object
      required: [name, state]
      properties: { name: { type: string }, state: { type: string, enum: [intact, changed, gone] } }
    Drill:
      type: object
      required: [sandbox, limits, output, output_bytes, programs, refused, inside, host, neighbour_alive, receipt]
      properties:
        sandbox: { $ref: "#/components/schemas/SandboxResult" }
        limits: { $ref: "#/components/schemas/Limits" }
        output: { type: string, description: The first 16 KiB of both streams }
        output_bytes: { type: integer }
        programs: { type: integer }
        refused: { type: integer }
        inside: { type: array, items: { $ref: "#/components/schemas/Stake" } }
        host: { $ref: "#/components/schemas/Stake" }
        neighbour_alive: { type: boolean }
        receipt: { $ref: "#/components/schemas/Receipt" }

    Fields:
      type: array
      items:
        type: object
        required: [name, value]
        properties: { name: { type: string }, value: { type: string }, file: { type: string } }
    Form:
      type: object
      description: A web request that waits for a person
      required: [id, digest, method, url, fields, headers, repeat, expires]
      properties:
        id: { type: string }
        digest: { type: string, description: "Covers the method, the address, every header and the body" }
        method: { type: string }
        url: { type: string }
        fields: { $ref: "#/components/schemas/Fields" }
        body: { type: string, description: Set if the fields cannot show it exactly }
        headers: { $ref: "#/components/schemas/Fields" }
        repeat: { type: boolean, description: The same body was already sent there }
        expires: { type: string, format: date-time }
    Job:
      type: object
      required: [id, kind, title, state, started, revision, waiting]
      properties:
        id: { type: string }
        kind: { type: string }
        title: { type: string }
        state: { type: string, enum: [running, done, failed, stopped], description: "done means that there is a result, whatever its verdict" }
        started: { type: string, format: date-time }
        revision: { type: integer }
        waiting: { type: integer, description: Its requests that wait for a person }
        steps: { type: array, items: { type: object } }
        form: { $ref: "#/components/schemas/Form" }
        result: { type: object, description: The operation that starts the job says what it is }
        error: { $ref: "#/components/schemas/Problem" }

    Ledger:
      type: object
      required: [keys, checkpoint, witnesses]
      properties:
        keys: { type: string, description: What airlock key prints }
        checkpoint:
          type: object
          required: [log, size, root, note]
          properties: { log: { type: string }, size: { type: integer }, root: { type: string }, note: { type: string } }
        witnesses:
          type: object
          required: [receipts, witnessed, unwitnessed, quorum, rewritten]
          properties:
            receipts: { type: integer }
            witnessed: { type: integer }
            unwitnessed: { type: integer }
            quorum: { type: integer }
            rewritten: { type: boolean }
            witnesses:
              type: array
              nullable: true
              items:
                type: object
                required: [name, url, cosigned]
                properties: { name: { type: string }, url: { type: string }, cosigned: { type: integer }, problem: { type: string } }
        witness_problem: { $ref: "#/components/schemas/Problem" }
