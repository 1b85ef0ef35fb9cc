// Keeps the page in step with the service: its status by polling, its alerts by server-sent events.

import { json, request } from "./api.js";
import { emit } from "./events.js";
import { renewKnown } from "./known.js";

const POLL_MS = 1500;
const RENEW_MS = 10_000; // while busy: any sooner, and the page would move under its reader
const PATIENCE_MS = 15_000;
const KEPT_RATES = 200;

export const service = { status: null, error: null, rates: [] };

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function visible() {
  while (document.hidden)
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

const progress = (status) =>
  [status.documents, status.replaced, status.deleted, status.rejected, status.model_version, status.idle].join();

export async function watchStatus() {
  let shown = null;
  let last = null;
  for (; ; await sleep(POLL_MS), await visible()) {
    const wasAway = service.error !== null;
    try {
      service.status = await json("status", {}, { signal: AbortSignal.timeout(PATIENCE_MS) });
      service.error = null;
    } catch (error) {
      service.error = error;
      emit("status");
      continue;
    }
    const { status } = service;
    const now = {
      time: Date.now(),
      documents: status.documents,
      progress: progress(status),
      version: status.model_version,
    };
    if (last) {
      const rate = Math.max(0, (1000 * (now.documents - last.documents)) / (now.time - last.time));
      service.rates = [...service.rates.slice(1 - KEPT_RATES), { start: last.time, end: now.time, value: rate }];
    }
    last = now;
    shown ??= now;
    emit("status");
    const due = status.idle || !shown.version || now.time - shown.time > RENEW_MS;
    if (wasAway || (due && now.progress !== shown.progress)) {
      shown = now;
      await renewKnown();
      emit("grown");
    }
  }
}

/** Through fetch, since EventSource cannot send a token. */
export async function watchAlerts() {
  let lastId = null;
  for (; ; await sleep(POLL_MS), await visible()) {
    // A browser has six connections to a host, so a hidden tab gives its own up.
    const hiding = new AbortController();
    document.addEventListener("visibilitychange", () => hiding.abort(), { signal: hiding.signal });
    try {
      lastId ??= (await json("alerts", { order: "newest", limit: 1 })).alerts[0]?.id ?? "0";
      const options = { headers: { "Last-Event-ID": lastId }, signal: hiding.signal };
      for await (const line of lines(await request("alerts/stream", { history: true }, options))) {
        if (!line.startsWith("data:")) continue;
        const alert = JSON.parse(line.slice("data:".length));
        lastId = alert.id;
        emit("alert", alert);
      }
    } catch {
      // The status says what is wrong, and the next round resumes after the last alert.
    }
    hiding.abort();
  }
}

async function* lines(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done;) {
    const whole = (rest + part.value).split("\n");
    rest = whole.pop();
    yield* whole;
  }
}
