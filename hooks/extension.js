// Written by `tama install`, which overwrites it. What the extensions for pi and OMP have in common.
import { ask, watch } from "./ask.js";

/**
 * @typedef {object} Context
 * @property {string} cwd
 * @property {{notify(message: string, level: string): void}} ui
 * @property {{getSessionId(): string, getSessionFile(): string | undefined}} sessionManager
 * @property {() => {running: {id: string}[]} | null} [getAsyncJobSnapshot] Only OMP has it.
 *
 * @typedef {object} Event
 * @property {string} type
 * @property {string} [toolName]
 * @property {string} [toolCallId]
 * @property {string} [parentToolCallId] The call whose script made this one.
 * @property {unknown} [input]
 * @property {unknown[]} [content]
 * @property {unknown} [details]
 * @property {string} [reason]
 * @property {string} [prompt]
 * @property {boolean} [willContinue]
 *
 * @typedef {object} Host
 * @property {(name: string, handler: (event: Event, ctx: Context) => unknown) => void} on
 * @property {(message: object, options: object) => void} sendMessage
 *
 * @typedef {object} Agent
 * @property {string} name
 * @property {string[]} startEvents The events that start a session.
 * @property {(event: Event, ctx: Context) => {event?: object, ctx?: object}} [moreFields] What else tama is sent.
 */

/** tama need not hear of the end of these tools' calls. */
const READ_TOOLS = new Set(["read", "grep", "glob", "find", "ls", "ast_grep", "web_search"]);

/**
 * Passes the agent's events to tama, and its answers back.
 * @param {Host} host
 * @param {Agent} agent
 */
export function forwardEvents(host, { name, startEvents, moreFields }) {
  const project = process.cwd();
  /**
   * What tama told while no result was there to carry it.
   * @type {string[]}
   */
  const notes = [];
  /**
   * Calls that tama admitted and has yet to be told the end of.
   * @type {Set<string | undefined>}
   */
  const open = new Set();

  /**
   * Sends only the fields that tama reads: results and histories can be very large.
   * @param {Event} event
   * @param {Context} ctx
   */
  async function send(event, ctx) {
    const { type, toolName, toolCallId, input, content, reason, prompt, willContinue } = event;
    const more = moreFields?.(event, ctx);
    const reply = await ask(name, {
      event: {
        type,
        toolName,
        toolCallId,
        reason,
        prompt,
        willContinue,
        input: type === "tool_call" ? input : undefined,
        content: toolName === "bash" ? content : undefined,
        ...more?.event,
      },
      ctx: {
        project,
        cwd: ctx.cwd,
        sessionId: ctx.sessionManager.getSessionId(),
        sessionFile: ctx.sessionManager.getSessionFile(),
        ...more?.ctx,
      },
    });
    if (reply.note) notes.push(reply.note);
    if (reply.forOperator) ctx.ui.notify(reply.forOperator, "warning");
    // An exception in a watcher would end the agent.
    watch(reply, () => send({ type: "file_changed" }, ctx).catch(() => {}));
    return reply;
  }

  host.on("tool_call", async (event, ctx) => {
    const { refusal } = await send(event, ctx);
    if (refusal) return { block: true, reason: [refusal, ...notes.splice(0)].join("\n") };
    if (!READ_TOOLS.has(event.toolName ?? "")) open.add(event.toolCallId);
    return undefined;
  });
  host.on("tool_result", async (event, ctx) => {
    if (open.delete(event.toolCallId) || !READ_TOOLS.has(event.toolName ?? "")) await send(event, ctx);
    // The model does not read what a script's calls return.
    if (notes.length === 0 || event.parentToolCallId) return undefined;
    return { content: [...(event.content ?? []), { type: "text", text: notes.splice(0).join("\n") }] };
  });
  // The only end of a call that another extension refused, or the user denied.
  host.on("tool_execution_end", async (event, ctx) => {
    if (open.delete(event.toolCallId)) await send(event, ctx);
  });
  for (const type of startEvents) {
    host.on(type, async (event, ctx) => {
      await send(event, ctx);
      const content = notes.splice(0).join("\n");
      if (content) host.sendMessage({ customType: "tama", content, display: false }, { deliverAs: "nextTurn" });
    });
  }
  for (const type of ["before_agent_start", "agent_end", "session_shutdown"]) {
    host.on(type, async (event, ctx) => void (await send(event, ctx)));
  }
}
