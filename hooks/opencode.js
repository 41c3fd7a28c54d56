// Written by `tama install`, which overwrites it. Passes OpenCode's events to tama, and its answers back.
import { ask } from "./ask.js";

/**
 * @typedef {{tool: string, sessionID: string, callID: string}} Call
 * @typedef {{type: string, callID?: string, state?: {status: string}}} Part
 * @typedef {{type: string, properties: {sessionID?: string, part?: Part}}} Event
 * @typedef {{session: {get(request: {path: {id: string}}): Promise<{data?: {parentID?: string}}>}}} Client
 */

/** @param {{directory: string, client: Client}} host */
export const Tama = async ({ directory, client }) => {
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
   */
  async function send(hook, sessionID, fields) {
    return ask("opencode", { hook, directory, sessionID, rootID: await rootOf(sessionID), ...fields });
  }

  return {
    /** @type {(input: {sessionID?: string}, output: {system: string[]}) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      const root = await rootOf(sessionID);
      const opening = openings.get(root) ?? send("start", root).then(({ note }) => note);
      openings.set(root, opening);
      const note = await opening;
      if (note) system.push(note);
    },
    /** @type {(call: Call, output: {args: unknown}) => Promise<void>} */
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const { refusal, note } = await send("before", sessionID, { tool, callID, args });
      if (refusal) throw new Error([refusal, note].filter(Boolean).join("\n"));
      open.set(callID, note);
    },
    /** @type {(call: Call, result: {output: string}) => Promise<void>} */
    "tool.execute.after": async ({ sessionID, callID }, result) => {
      const earlier = open.get(callID);
      open.delete(callID);
      const notes = [earlier, (await send("after", sessionID, { callID })).note].filter(Boolean);
      if (notes.length > 0) result.output = [result.output, ...notes].join("\n");
    },
    /** @type {(call: {sessionID?: string}, output: {env: Record<string, string>}) => Promise<void>} */
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.TAMA_SESSION = await rootOf(sessionID);
    },
    /** @type {(input: {event: Event}) => Promise<void>} */
    event: async ({ event: { type, properties } }) => {
      const { sessionID, part } = properties;
      if (!sessionID) return;
      if (type === "session.idle") await send("idle", sessionID);
      // The only end of a call that was denied or failed.
      if (part?.callID && part.state?.status === "error" && open.delete(part.callID)) {
        await send("failed", sessionID, { callID: part.callID });
      }
    },
  };
};
