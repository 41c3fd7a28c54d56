/** What both screens are made of. */

import { element } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "bad" | "caution" | "plain"} Tone */

const PATHS_SHOWN = 8;

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} points */
export const signed = (points) => (points > 0 ? `+${points}` : String(points).replace("-", "−"));

/** @param {unknown} error */
export const causeOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const problem = (error) => element("p.problem", causeOf(error));

/** @param {string} text */
export const loading = (text) => element("p.loading", text);

/**
 * @param {string} title
 * @param {string} explanation
 */
export const empty = (title, explanation) => element("div.empty", element("strong", title), element("p", explanation));

/**
 * @param {Tone} tone
 * @param {string} text
 */
export const badge = (tone, text) => element(`span.badge.${tone}`, text);

/** @param {string} text a path or an id, which stays on one line whatever it holds */
export const code = (text) => element("code", text.replaceAll("\n", "\\n"));

/** @param {string} id */
export const objectId = (id) => Object.assign(element("code.faint", id.slice(0, 10)), { title: id });

/** @param {string[]} all */
export function paths(all) {
  const more = all.length > PATHS_SHOWN && element("span.faint", `and ${all.length - PATHS_SHOWN} more`);
  if (more) more.title = all.slice(PATHS_SHOWN).join("\n");
  return element("span.paths", all.slice(0, PATHS_SHOWN).map(code), more);
}

/** @param {number} seconds */
export function span(seconds) {
  if (seconds < 60) return `${Math.max(0, Math.floor(seconds))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

/** @param {string} timestamp */
export function ago(timestamp) {
  const seconds = (Date.now() - Date.parse(timestamp)) / 1000;
  const text = seconds < 60 ? "just now" : `${span(seconds)} ago`;
  return Object.assign(element("time", text), { dateTime: timestamp, title: new Date(timestamp).toLocaleString() });
}

/**
 * Small print, its parts set off by dots.
 * @param {...Child} parts
 */
export const details = (...parts) =>
  element(
    "p.details",
    parts.map((part) => part && element("span", part)),
  );

/**
 * @param {Child} lead
 * @param {Child[]} body
 * @param {Child} [trail]
 */
export const row = (lead, body, trail) => element("li.row", lead, element("div.body", body), trail);

/**
 * The numbers at the top of a screen. One that is not zero takes its tone.
 * @param {...[label: string, value: number, tone: Tone]} all
 */
export function figures(...all) {
  const tiles = all.map(([label, value, tone]) =>
    element(`div.${value ? tone : "plain"}`, element("dt", label), element("dd", String(value))),
  );
  return element("dl.figures", tiles);
}

/**
 * @param {string} label
 * @param {string} subject what it acts on. A refresh keeps a button, and its `action`, while this stays the same
 * @param {() => void} action
 */
export function button(label, subject, action) {
  const made = Object.assign(element("button", label), { type: "button", onclick: action });
  made.ariaLabel = made.dataset.key = `${label} ${subject}`;
  return made;
}
