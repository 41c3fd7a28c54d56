// Written by `tama install`, which overwrites it. Passes OMP's events to tama, and its answers back.
import { forwardEvents } from "./extension.js";

/** @import { Context, Event, Host } from "./extension.js" */

/**
 * @typedef {object} Details
 * @property {unknown} [async] The background job that a `bash` call has become.
 * @property {{pid?: number}} [service] The service that a `bash` call has started.
 * @property {boolean} [applied]
 * @property {string[]} [files]
 * @property {{inner?: {sourceToolName?: string}}} [xdev] What `xd://resolve` applied or discarded.
 */

/**
 * The process's first session, while it has no transcript by which its sub-agents could be told.
 * OMP may load this module anew for each of them, so the process itself keeps it.
 * @type {{host?: Host, unsaved?: string}}
 */
const first = Reflect.get(globalThis, Symbol.for("tama")) ?? {};
Reflect.set(globalThis, Symbol.for("tama"), first);

/** @param {number} pid */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** @param {Host} host */
export default function tama(host) {
  first.host ??= host;
  /**
   * The files of the newest `ast_edit` preview. The call that applies it names none.
   * @type {string[]}
   */
  let previewed = [];
  /**
   * The processes of the services that the session has started. OMP's list of jobs leaves them out.
   * @type {number[]}
   */
  let services = [];

  /**
   * @param {Event} event
   * @param {Context} ctx
   */
  function moreFields(event, ctx) {
    const details = /** @type {Details | undefined} */ (event.details);
    if (event.type === "tool_result") {
      if (event.toolName === "ast_edit" && !details?.applied) previewed = details?.files ?? [];
      if (details?.xdev?.inner?.sourceToolName === "ast_edit") previewed = [];
      if (details?.service?.pid) services.push(details.service.pid);
    }
    services = services.filter(isRunning);
    const jobs = ctx.getAsyncJobSnapshot?.()?.running.map(({ id }) => id) ?? [];
    const running = [...jobs, ...services.map((pid) => `service-${pid}`)].map((id) => ({ id }));

    const { sessionManager } = ctx;
    const isFirst = first.host === host;
    if (isFirst) first.unsaved = sessionManager.getSessionFile() ? undefined : sessionManager.getSessionId();
    return {
      event: { details: { async: details?.async, service: details?.service } },
      ctx: { previewed, unsavedRoot: isFirst ? undefined : first.unsaved, jobs: { running } },
    };
  }

  forwardEvents(host, { name: "omp", startEvents: ["session_start", "session_switch", "session_branch"], moreFields });
}
