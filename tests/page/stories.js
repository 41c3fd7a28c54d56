/** What a person does on the page. The working directory is the repository that it shows. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

/** @import { Locator, Page } from "playwright-core" */

/** The same text as in desktop_page.rs. */
const MARKUP = "<img src=x onerror=alert(1)><b>&amp;";

/**
 * @param {Page | Locator} within
 * @param {string} text
 */
const sees = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();

/** @param {Page} page */
const holdsNoMarkup = async (page) => assert.equal(await page.locator("img[src=x], b").count(), 0);

/** @param {Locator} control */
const isFocused = async (control) => assert(await control.evaluate((it) => it === document.activeElement));

/** @param {Page} page */
const openCheckout = (page) => page.getByRole("link", { name: "Checkout" }).click();

/** @param {Page} page */
export async function scoreAndWithdraw(page) {
  await sees(page, "No session has been scored yet");
  await page.getByLabel("Range").fill("nowhere..main");
  await page.keyboard.press("Enter");
  await sees(page.getByRole("alert"), "cannot read the range nowhere..main");
  await page.getByLabel("Range").fill("start..main");
  await page.keyboard.press("Enter");
  await sees(page, "3 commits, 2 newly scored");
  await sees(page, `Add ${MARKUP}`);
  await sees(page, "uncovered");

  await sees(page.getByRole("article"), `${MARKUP}.rs`);
  assert.deepEqual(await page.getByRole("heading", { level: 3 }).allTextContents(), [`sinner${MARKUP}`, "keeper"]);
  await page.getByRole("button", { name: "Withdraw charge" }).press("Enter");
  await page.keyboard.type(" \n");
  await sees(page.getByRole("dialog"), "needs a reason");
  await page.keyboard.press("Backspace");
  await page.keyboard.type(`Because ${MARKUP}\n`);
  await sees(page.getByRole("status"), `sinner${MARKUP} stands at 0 and is free to work`);
  await page.getByRole("button", { name: "Withdraw charge" }).waitFor({ state: "detached" });
  await holdsNoMarkup(page);
}

/** @param {Page} page */
export async function recoverFromTrouble(page) {
  await sees(page.getByRole("article"), "Blocked");
  await page.context().setOffline(true);
  await sees(page.getByRole("alert"), "tama desktop does not answer");
  await sees(page.getByRole("article"), "Blocked");
  await page.context().setOffline(false);
  await page.getByText("tama desktop does not answer").waitFor({ state: "detached" });

  await openCheckout(page);
  await sees(page, "tama is not installed here");
  await sees(page, "No session runs here");
  await page.getByRole("textbox", { name: "Repository" }).fill("../home");
  await page.keyboard.press("Enter");
  await sees(page.getByRole("alert"), "is in no Git checkout");
}

/** @param {Page} page */
export async function handOver(page) {
  await openCheckout(page);
  await sees(page.getByRole("article").filter({ hasText: "Ended" }), "wanted by second");
  await sees(page, "Refused");
  await sees(page, "Deadlock: second waits for bystander's own.txt");
  const handOver = page.getByRole("button", { name: /^Hand over ./ });
  assert.equal(await handOver.count(), 3, "a running session's files are not the page's to hand over");

  const field = page.getByRole("textbox", { name: "Repository" });
  await field.fill("/half/typed");
  writeFileSync("saved-while-typing.txt", "");
  await sees(page, "saved-while-typing.txt");
  await isFocused(field);
  assert.equal(await field.inputValue(), "/half/typed");

  await handOver.first().focus();
  writeFileSync("saved-while-focused.txt", "");
  await sees(page, "saved-while-focused.txt");
  await page.keyboard.press("Enter");
  await sees(page.getByRole("dialog"), `${MARKUP}.txt`);
  assert.equal(await page.getByLabel("To session").inputValue(), "second", "the waiting session is offered first");
  await page.getByRole("dialog").getByRole("button", { name: "Hand over" }).press("Enter");
  await sees(page.getByRole("status"), "to second");
  await sees(page.getByRole("article").filter({ hasNotText: "Ended" }), `${MARKUP}.txt`);

  await page.getByRole("button", { name: "Hand all over" }).click();
  await page.getByLabel("To session").selectOption("bystander");
  await page.getByRole("dialog").getByRole("button", { name: "Hand over" }).click();
  await sees(page.getByRole("status"), "Handed 2 files to bystander");
  await page.getByText("Ended", { exact: true }).waitFor({ state: "detached" });
  await holdsNoMarkup(page);
}

/**
 * Also saves pictures of both screens, into the folder that `TAMA_SCREENSHOTS` names.
 * @param {Page} page
 */
export async function lookAround(page) {
  const tidy = (/** @type {string} */ text) => text.replaceAll(process.cwd(), "/home/dev/src/sums");
  await page.route("**/request/**", async (route) => {
    const response = await route.fetch({ headers: await route.request().allHeaders() });
    await route.fulfill({ response, body: tidy(await response.text()) });
  });
  await page.reload();
  await page.getByLabel("Range").fill("main~3..main");
  for (const field of await page.locator("[name=repository]").all()) {
    await field.evaluate((it, path) => Object.assign(it, { value: path }), tidy(process.cwd()));
  }
  for (const [name, link] of Object.entries({ standing: "Commit standing", checkout: "Checkout" })) {
    await page.getByRole("link", { name: link }).click();
    await page.getByRole("article").first().waitFor();
    const backgrounds = new Set();
    for (const [colorScheme, width] of /** @type {const} */ ([
      ["light", 1000],
      ["dark", 1000],
      ["light", 380],
    ])) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 720 });
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor));
      assert(
        await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
        `${name} overflows ${width}`,
      );
      const folder = process.env.TAMA_SCREENSHOTS;
      if (folder) await page.screenshot({ path: `${folder}/${name}-${colorScheme}-${width}.png`, fullPage: true });
    }
    assert.equal(backgrounds.size, 2);
  }
  await page.unrouteAll({ behavior: "ignoreErrors" });
}
