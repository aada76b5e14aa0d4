// Asks the app's own routes.

import { language, t } from "./texts.js";

const RETRY_MILLISECONDS = 2000;

/** Never throws. `body` has the server's JSON, which names any error in the visitor's language, or a file. */
export async function ask(url, options = {}) {
  try {
    const response = await fetch(url, { ...options, headers: { "Accept-Language": language } });
    const { ok, status, headers } = response;
    const isFile = ok && (headers.has("Content-Disposition") || headers.get("Content-Type")?.startsWith("image/"));
    return { ok, status, headers, body: status === 204 ? null : await (isFile ? response.blob() : response.json()) };
  } catch {
    return { ok: false, status: 503, body: { error: t("the app does not answer") } };
  }
}

/** Until the server has taken or refused it. `onDelay` hears of each try that failed for now. */
export async function insist(url, options, onDelay) {
  for (;;) {
    const answer = await ask(url, { method: "POST", ...options });
    if (answer.status < 500) return answer;
    onDelay(answer.body.error);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  }
}

/** The browser asks before it closes the tab meanwhile. */
export async function guarded(work) {
  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  try {
    return await work();
  } finally {
    removeEventListener("beforeunload", warn);
  }
}
