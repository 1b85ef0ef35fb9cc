// The public HTTP API, which is all that the page knows of the service.

import { query } from "./address.js";
import { emit, viewSignal } from "./events.js";

const SCOPES = ["read", "write", "admin"];
let scope = null;

export const allowed = (needed) => SCOPES.indexOf(scope) >= SCOPES.indexOf(needed);

export async function askForAccess() {
  ({ scope } = await json("access"));
}

export const hasToken = () => sessionStorage.getItem("token") !== null;

export const setToken = (token) =>
  token ? sessionStorage.setItem("token", token) : sessionStorage.removeItem("token");

/** Fails with the problem's own words, and its `status`: 0 if there was no answer. */
export async function request(path, params, { headers, ...options } = {}) {
  const authorization = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : {};
  const reply = await fetch(`v1/${path}${query(params)}`, {
    headers: { ...authorization, ...headers },
    ...options,
  }).catch((error) => {
    throw error.name === "AbortError" ? error : failure(0, "The service does not answer. Check that it is running.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) emit("locked");
  const problem = await reply.json().catch(() => ({}));
  throw failure(reply.status, problem.detail ?? `The service answered ${reply.status} ${reply.statusText}.`);
}

const failure = (status, message) => Object.assign(new Error(message), { status });

export async function json(path, params, options) {
  const reply = await request(path, params, options);
  return reply.status === 204 ? null : reply.json();
}

/** Given up when the user leaves the view, so that the next one does not queue behind it. */
export const get = (path, params) => json(path, params, { signal: viewSignal() });

export const getOne = (kind, id, params) => get(`${kind}/${encodeURIComponent(id)}`, params);

export const send = (method, path, body, params) =>
  json(path, params, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
