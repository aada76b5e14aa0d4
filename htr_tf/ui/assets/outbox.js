// Sends changes in the order in which they were made, and holds on to them while the server cannot take them.
// It outlives each editor. Unsent typing also outlives the tab, and goes out when the app is next opened.

import { guarded, insist } from "./server.js";

const KEPT = "htr-tf-unsent-";

const waiting = [];
const listeners = new Map();
let sending = null;
let drained = Promise.resolve();

export function newId() {
  return [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join("");
}

/** The listener has `version`, `onAnswer(answer, change)` and `onDelay(cause)`. */
export function listen(url, listener) {
  listeners.set(url, listener);
}

export function send(url, change) {
  const last = waiting.at(-1)?.change;
  if (change.kind === "text" && last?.kind === "text" && last.step === change.step && last.id === change.after[0]) {
    forget(waiting.pop());
    change.after = last.after;
  }
  const item = { url, change, time: performance.timeOrigin + performance.now() };
  waiting.push(item);
  if (change.kind === "text") keep(item);
  if (!sending) drained = guarded(sendAll);
}

export function isWaiting(url) {
  return [sending, ...waiting].some((item) => item?.url === url);
}

export function whenSent() {
  return drained;
}

async function sendAll() {
  while ((sending = waiting.shift())) {
    const { url, change } = sending;
    if (change.kind === "undo") change.version = listeners.get(url).version;
    const options = { body: JSON.stringify(change), keepalive: change.kind === "text" };
    const answer = await insist(`${url}/changes`, options, (cause) => listeners.get(url)?.onDelay(cause));
    forget(sending);
    sending = { url: null };
    try {
      listeners.get(url)?.onAnswer(answer, change);
    } catch (error) {
      reportError(error); // a fault in showing must not stop the saving
    }
  }
}

function keep(item) {
  try {
    localStorage.setItem(KEPT + item.change.id, JSON.stringify(item));
  } catch {
    // The browser's storage is full; the tab still has it.
  }
}

function forget({ change }) {
  localStorage.removeItem(KEPT + change.id);
}

const left = Object.keys(localStorage).filter((key) => key.startsWith(KEPT));
waiting.push(...left.map((key) => JSON.parse(localStorage.getItem(key))).sort((a, b) => a.time - b.time));
drained = guarded(sendAll);
