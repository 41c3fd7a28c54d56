/** A part of the page that keeps itself current. */

import { element, update } from "./dom.js";
import { loading, problem } from "./parts.js";

const REFRESH_MS = 2000;

export class LiveView {
  #container;
  #load;
  #timer = 0;
  /** Only the newest load may draw: an older one can answer later. */
  #generation = 0;
  #trouble = element("div");
  #content = element("div");

  /**
   * @param {HTMLElement} container
   * @param {() => Promise<import("./dom.js").Child[]>} load
   */
  constructor(container, load) {
    this.#container = container;
    this.#load = load;
    this.#trouble.role = "alert";
    container.append(this.#trouble, this.#content);
    this.reset();
    document.addEventListener("visibilitychange", () => void this.refresh());
  }

  /** Forgets what is shown, for when its subject changes. */
  reset() {
    this.#show(null);
    update(this.#content, loading("Loading…"));
  }

  /** Loads now, and again for as long as the view can be seen. */
  async refresh() {
    clearTimeout(this.#timer);
    if (document.hidden || this.#container.closest("[hidden]")) return;
    const generation = ++this.#generation;
    const [outcome] = await Promise.allSettled([this.#load()]);
    if (generation !== this.#generation) return;
    if (outcome.status === "fulfilled") {
      update(this.#content, outcome.value);
      this.#show(null);
    } else {
      this.#content.querySelector(".loading")?.remove();
      this.#show(problem(outcome.reason));
    }
    this.#timer = window.setTimeout(() => void this.refresh(), REFRESH_MS);
  }

  /** @param {HTMLElement | null} trouble shown above the last good content, which is then dimmed */
  #show(trouble) {
    update(this.#trouble, trouble);
    this.#content.classList.toggle("stale", trouble !== null);
  }
}
