/** Forms and dialogs. They lie outside the refreshed views, so typing is never disturbed. */

import { find, printable, update } from "./dom.js";
import { causeOf } from "./parts.js";

const TOAST_MS = 6000;
let toastTimer = 0;

/** @typedef {(fields: FormData) => Promise<void>} Action */

/**
 * Runs `action` on submit, once at a time, and shows its failure in the form.
 * @param {HTMLFormElement} form
 * @param {Action} action
 */
export function onSubmit(form, action) {
  const failure = find(".problem", HTMLElement, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    update(failure);
    try {
      await action(new FormData(form));
    } catch (error) {
      update(failure, causeOf(error));
    } finally {
      form.ariaBusy = null;
    }
  };
}

/**
 * Opens `dialog`, and closes it once `action` has succeeded.
 * @param {HTMLDialogElement} dialog
 * @param {import("./dom.js").Child[]} about
 * @param {Action} action
 */
export function ask(dialog, about, action) {
  const form = find("form", HTMLFormElement, dialog);
  form.reset();
  update(find(".about", HTMLElement, form), about);
  update(find(".problem", HTMLElement, form));
  find("[value=cancel]", HTMLButtonElement, form).onclick = () => dialog.close();
  onSubmit(form, async (fields) => {
    await action(fields);
    dialog.close();
    // The button that opened the dialog has gone with what it acted on.
    find("section:not([hidden]) h1", HTMLElement).focus({ preventScroll: true });
  });
  dialog.showModal();
}

/** @param {string} news */
export function announce(news) {
  const toast = find("#toast", HTMLElement);
  toast.textContent = printable(news);
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => toast.replaceChildren(), TOAST_MS);
}
