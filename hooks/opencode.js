// Written by `tama install`, which overwrites it. Passes OpenCode's events to tama, and its answers back.
import { ask, watch } from "./ask.js";

/**
 * @typedef {{tool: string, sessionID: string, callID: string}} Call
 * @typedef {{type: string, text?: string, synthetic?: boolean, callID?: string, state?: {status: string}}} Part
 * @typedef {{type: string, properties: {sessionID?: string, part?: Part, info?: {title?: string}}}} Event
 *
 * @typedef {object} Client
 * @property {{get(request: {path: {id: string}}): Promise<{data?: {parentID?: string}}>}} session
 * @property {{showToast(request: {body: {message: string, variant: string, duration: number}}): Promise<unknown>}} tui
 */

const EDIT_TOOLS = ["write", "edit", "apply_patch"];
/** tama need not hear of the end of these tools' calls. */
const READ_TOOLS = ["read", "glob", "grep", "list", "webfetch", "websearch", "todowrite", "todoread"];
const TOAST_MS = 30_000;

/**
 * For each folder, the copy of this plugin that serves it. OpenCode loads both the user's and the checkout's.
 * @type {Map<string, string>}
 */
const serving = Reflect.get(globalThis, Symbol.for("tama")) ?? new Map();
Reflect.set(globalThis, Symbol.for("tama"), serving);

/** @param {{directory: string, client: Client}} host */
export const Tama = async ({ directory, client }) => {
  if ((serving.get(directory) ?? import.meta.url) !== import.meta.url) return {};
  serving.set(directory, import.meta.url);
  /** @type {Map<string, Promise<string>>} */
  const roots = new Map();
  /**
   * Each root session's opening note, once it has been asked for.
   * @type {Map<string, Promise<string | undefined>>}
   */
  const openings = new Map();
  /**
   * Admitted calls, with what tama told before each.
   * @type {Map<string, string | undefined>}
   */
  const open = new Map();
  /**
   * By session, the ends of edits that tama has been told. Each gives a note that no result has carried yet.
   * @type {Map<string, Promise<string | undefined>[]>}
   */
  const endedEdits = new Map();
  /**
   * The title that tama was last told for each root session.
   * @type {Map<string, string>}
   */
  const titles = new Map();

  /**
   * A sub-agent acts as its root session.
   * @param {string} id
   * @returns {Promise<string>}
   */
  function rootOf(id) {
    const root =
      roots.get(id) ??
      client.session.get({ path: { id } }).then(({ data }) => (data?.parentID ? rootOf(data.parentID) : id));
    roots.set(id, root);
    root.catch(() => roots.delete(id));
    return root;
  }

  /**
   * @param {string} hook
   * @param {string} sessionID
   * @param {object} [fields]
   * @returns {Promise<import("./ask.js").Reply>}
   */
  async function send(hook, sessionID, fields) {
    const reply = await ask("opencode", { hook, directory, sessionID, rootID: await rootOf(sessionID), ...fields });
    if (reply.forOperator) {
      await client.tui.showToast({ body: { message: reply.forOperator, variant: "warning", duration: TOAST_MS } });
    }
    // An exception in a watcher would end OpenCode.
    watch(reply, () => send("file_changed", sessionID).catch(() => {}));
    return reply;
  }

  /**
   * Starts the root session of `sessionID` once, and returns its opening note.
   * @param {string} sessionID
   */
  async function start(sessionID) {
    const root = await rootOf(sessionID);
    const opening = openings.get(root) ?? send("start", root).then(({ note }) => note);
    openings.set(root, opening);
    return opening;
  }

  return {
    /** @type {(input: {sessionID?: string}, output: {system: string[]}) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const note = sessionID && (await start(sessionID));
      if (note) system.push(note);
    },
    /** @type {(input: {sessionID: string}, output: {parts: Part[]}) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      await start(sessionID);
      await send("prompt", sessionID, { prompt: parts.find((part) => part.type === "text" && !part.synthetic)?.text });
    },
    /** @type {(call: Call, output: {args: unknown}) => Promise<void>} */
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const earlier = await Promise.all(endedEdits.get(sessionID)?.splice(0) ?? []);
      const reply = await send("before", sessionID, { tool, callID, args });
      const note = [...earlier, reply.note].filter(Boolean).join("\n");
      if (reply.refusal) throw new Error([reply.refusal, note].filter(Boolean).join("\n"));
      open.set(callID, note);
    },
    /** @type {(call: Call, result: {output: string}) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID, callID }, result) => {
      const notes = [open.get(callID)];
      // Later plugins may still format an edited file, so an edit's end is sent when its part is complete.
      if (!EDIT_TOOLS.includes(tool)) open.delete(callID);
      if (!EDIT_TOOLS.includes(tool) && !READ_TOOLS.includes(tool)) {
        const output = tool === "bash" ? result.output : undefined;
        notes.push((await send("after", sessionID, { callID, output })).note);
      }
      if (notes.some(Boolean)) result.output = [result.output, ...notes.filter(Boolean)].join("\n");
    },
    /** @type {(call: {sessionID?: string}, output: {env: Record<string, string>}) => Promise<void>} */
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) Object.assign(env, { TAMA_SESSION: await rootOf(sessionID), TAMA_SUBAGENT: sessionID });
    },
    /** @type {(input: {event: Event}) => Promise<void>} */
    event: async ({ event: { type, properties } }) => {
      const { sessionID, part, info } = properties;
      if (!sessionID) return;
      if (type === "session.idle") await send("idle", sessionID);
      if (type === "session.updated" && info?.title && openings.has(sessionID) && titles.get(sessionID) !== info.title) {
        titles.set(sessionID, info.title);
        await send("title", sessionID, { title: info.title });
      }
      if (part?.callID && part.state?.status === "completed" && open.delete(part.callID)) {
        const note = send("after", sessionID, { callID: part.callID }).then((reply) => reply.note);
        endedEdits.set(sessionID, [...(endedEdits.get(sessionID) ?? []), note]);
      }
      // The only end of a call that was denied or failed.
      if (part?.callID && part.state?.status === "error" && open.delete(part.callID)) {
        await send("failed", sessionID, { callID: part.callID });
      }
    },
  };
};
