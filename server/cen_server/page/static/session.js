// What the parts of the page share: the calls to the server, and the events by which they reach one another.

import { t } from "./words.js";

export const session = { vault: null, write: false, selected: null, quotes: {} };

/**
 * `open` shows a memory, `changed` follows a write, and `moved` a step that Back should undo. `locked` follows a token
 * that was refused, and `lost` a call that got no answer.
 */
export const emit = (name, detail) => dispatchEvent(new CustomEvent(`cen:${name}`, { detail }));
export const on = (name, handle) => addEventListener(`cen:${name}`, (event) => handle(event.detail));

export async function call(name, body = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.token ?? ""}`, "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify({ vault: session.vault, ...body }) };
  const reply = await fetch(`api/${name}`, request).catch(() => {
    emit("lost");
    throw Object.assign(new Error(t("The server does not answer. Start it again with cen-memory ui.")), {
      isLost: true,
    });
  });
  if (reply.status === 401) emit("locked");
  const data = await reply.json();
  if (!reply.ok) throw Object.assign(new Error(t(data.detail.reason)), { status: reply.status });
  Object.assign(session.quotes, data.quotes);
  return data;
}

/** Returns a `call` that gives null where a later one has begun, so that a slow reply never covers a newer one. */
export function latest() {
  let count = 0;
  return async (...request) => {
    const own = ++count;
    const vault = session.vault;
    const data = await call(...request);
    return own === count && vault === session.vault ? data : null;
  };
}
