// Written by `tama install`, which overwrites it. Passes pi's events to tama, and its answers back.
import { forwardEvents } from "./extension.js";

/** @import { Host } from "./extension.js" */

/**
 * The starts of sessions that a copy of this extension has seen. pi loads both the user's and the checkout's.
 * @type {WeakSet<object>}
 */
const seen = Reflect.get(globalThis, Symbol.for("tama")) ?? new WeakSet();
Reflect.set(globalThis, Symbol.for("tama"), seen);

/** @param {Host} pi */
export default function tama(pi) {
  let isSecondCopy = false;
  pi.on("session_start", (event) => {
    isSecondCopy = seen.has(event);
    seen.add(event);
  });
  /** @type {Host} */
  const host = {
    on: (name, handler) => pi.on(name, (event, ctx) => (isSecondCopy ? undefined : handler(event, ctx))),
    sendMessage: (message, options) => pi.sendMessage(message, options),
  };
  forwardEvents(host, { name: "pi", startEvents: ["session_start"] });
}
