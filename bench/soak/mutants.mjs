/**
 * Deliberate faults in the runner. Each names an expression of the real source, and the one that takes its place.
 * A search for a seed that catches it plays only the histories that match `among`.
 */
const mutant = (name, file, right, wrong, among = /./) => ({ name, file: `src/${file}.ts`, right, wrong, among })

export const mutants = [
  mutant(
    "skips when its own run id is receipted",
    "domain/reconcile",
    "claimsOn(shown, now)",
    'audience === "new" && shown.runs.has(now.own?.runId) ? { owed: [] } : claimsOn(shown, now)',
    /rerun/,
  ),
  mutant(
    "takes a queued steer as delivered",
    "domain/conversation",
    "new Map([...self.queued, [id, add]])",
    "(Object.assign(self.coverage, add(self.coverage)), self.queued)",
    /"steer","fault":"never-consumes/,
  ),
  mutant("trusts an edited receipt", "domain/ledger", "comment.edit === undefined", "true", /edit-receipt/),
  mutant("trusts anyone's receipt", "domain/ledger", "sameLogin(comment.author, logins.job)", "true", /forge-receipt/),
  mutant("retries a write without looking", "programs/post-once", "found === undefined", "true", /lost-answers/),
  mutant(
    "keeps the old result",
    "programs/dialogue",
    "options.discardResult",
    "Effect.void",
    /"steer","fault":"keeps-old/,
  ),
  mutant("accepts a fork's run", "domain/provenance", "run.fromFork", "false", /forge-run/),
  mutant("never marks a result as stale", "domain/state", "decisive.includes(aspect)", "false"),
  mutant(
    "does not look at the head after publishing",
    "programs/conclude",
    "isStale(covers.state, yield* shift.lookout.item)",
    "false",
    /"cue":\["post"/,
  ),
  mutant(
    "does not inherit evicted requests",
    "domain/request",
    "shown.requests.has(key)",
    "shown.requests.has(key) || followUp.evictedAt !== undefined",
  ),
  mutant(
    "runs a request after its last chance",
    "domain/request",
    'lastChance(now, request.followUp) === "past"',
    "false",
    /kill/,
  ),
  mutant(
    "fails a request whose job is still to come",
    "domain/request",
    'lastChance(now, request.followUp) === "ours"',
    "true",
  ),
  mutant(
    "obeys a command that someone else edited",
    "domain/request",
    "sameLogin(comment.edit?.by ?? by, by)",
    "true",
    /instead/,
  ),
  mutant("does not recover a missing receipt", "domain/ledger", "byId.has(receipt.id)", "true", /kill/),
  mutant(
    "passes a failed turn as ended well",
    "domain/conversation",
    "{ ...self, phase: event }",
    '{ ...self, phase: "idle" }',
    /"fails"|poison/,
  ),
  mutant("carries a result over to any diff", "domain/start", "read.fingerprint === diff.fingerprint", "true"),
  mutant(
    "leaves the change out of a warm brief",
    "programs/briefing",
    "moved ? yield* stageChange(desk, { head, mergeBase }, diff) : Option.none()",
    'moved ? Option.some({ files: [], omitted: [], patch: "" }) : Option.none()',
  ),
  mutant(
    "does not defang context",
    "domain/envelope",
    "items.toReversed().map(defang)",
    "items.toReversed()",
    /Instruction from/,
  ),
  mutant(
    "spends on a change that has no run",
    "domain/reconcile",
    "changed.length > 0 && runs.length > 0",
    "changed.length > 0",
  ),
  mutant("approves a fork", "domain/review", "!fork", "true", /"verdicts".*"fork"/),
  mutant("ignores a stop", "domain/reconcile", "stop !== undefined", "false", /fs-cancel/),
  mutant("steers past its cap", "programs/steering", "sent < most", "most > 0", /capped/),
  mutant("ignores its budget", "domain/budget", "usage.usd / cap.usd", "0", /budget/),
]
