/** Shows the screen that the address names. */

import * as checkout from "./checkout.js";
import { find } from "./dom.js";
import * as standing from "./standing.js";

function showScreen() {
  const shown = location.hash === "#checkout" ? "checkout" : "standing";
  for (const [name, { view }] of Object.entries({ standing, checkout })) {
    const link = find(`nav [href="#${name}"]`, HTMLAnchorElement);
    link.ariaCurrent = name === shown ? "page" : null;
    find(`#${name}-screen`, HTMLElement).hidden = name !== shown;
    if (name === shown) document.title = `${link.textContent} · tama`;
    void view.refresh();
  }
}

for (const form of ["#score-form", "#repository-form"]) {
  find(`${form} [name=repository]`, HTMLInputElement).value = checkout.repository() ?? "";
}
addEventListener("hashchange", showScreen);
showScreen();
