/** What a person does on the Commit standing screen. */

import assert from "node:assert/strict";
import { MARKUP, button, card, confirm, isInView, loses, sees } from "./steps.js";

/** @import { Page } from "playwright-core" */

/**
 * @param {Page} page
 * @param {string} range
 */
async function score(page, range) {
  await button(page, "Score earlier commits").click();
  await page.getByLabel("Range").fill(range);
  await page.keyboard.press("Enter");
}

/** @param {Page} page */
export async function scoreAndWithdraw(page) {
  const dialog = page.getByRole("dialog");
  await sees(page, "No session has been scored yet");
  await score(page, "HEAD~20..HEAD");
  await sees(dialog, /The charges are real.*formatters/);
  await sees(dialog.getByRole("alert"), "HEAD~20 names no commit. For the whole history, give the range HEAD");
  await page.getByLabel("Range").fill("start..main");
  await page.keyboard.press("Enter");
  await sees(dialog, "3 commits, 2 newly scored");
  await sees(dialog, "uncovered");
  await sees(dialog, "with Claude Code, Codex, Copilot CLI and pi ticked");
  assert.doesNotMatch(await dialog.innerText(), /--agent/);
  await page.keyboard.press("Escape");

  const sinner = card(page, `sinner${MARKUP}`);
  for (const text of [`Add ${MARKUP}`, `${MARKUP}.rs`, /^made .*2023/, /^[0-9a-f]{10}$/]) await sees(sinner, text);
  assert.deepEqual(await page.getByRole("heading", { level: 3 }).allTextContents(), [`sinner${MARKUP}`, "keeper"]);
  await score(page, "start..main");
  await sees(dialog, "3 commits, 0 newly scored");
  assert.deepEqual(await dialog.locator(".badge").allTextContents(), ["Lost", "Earned", "Not scored"]);
  await page.keyboard.press("Escape");

  await button(page, "Withdraw charge").press("Enter");
  await page.keyboard.type(" \n");
  await sees(dialog, "needs a reason");
  await page.keyboard.press("Backspace");
  await page.keyboard.type(`Because ${MARKUP}\n`);
  await sees(page.getByRole("status"), `sinner${MARKUP} stands at 0 and is free to work`);
  await sees(sinner, `Withdrawn just now: Because ${MARKUP}`);
  assert.equal(await button(page, "Withdraw charge").count(), 0);
}

/** @param {Page} page */
export async function scoreALongHistory(page) {
  page.setDefaultTimeout(120_000);
  await score(page, "start..main");
  await isInView(await sees(page, "120 commits, 120 newly scored"));
  await page.keyboard.press("Escape");
  await sees(page, "Blocked if resumed");
  await isInView(await sees(card(page, "running"), "Blocked"));
  assert.equal(await page.getByRole("heading", { level: 3 }).first().innerText(), "running");
  assert.equal(await page.getByText("Blocked", { exact: true }).count(), 1);
  assert.doesNotMatch(await page.getByRole("article").last().innerText(), /just now/);
  await button(page, "Show more (20 left)").click();
  await page.getByRole("article").nth(30).waitFor();
}

/** @param {Page} page */
export async function scoreIntoADamagedRegister(page) {
  await sees(page, /One session's scores are left out: .*\.jsonl/);
  await score(page, "start..main");
  await sees(page.getByRole("dialog").getByRole("alert"), /\.jsonl[^]*keep their scores/);
  await button(page, "Close").click();
  await sees(card(page, "keeper"), "1 earned");
}

/** @param {Page} page */
export async function suspendTheServer(page) {
  const server = Number(process.env.TAMA_SERVER_PID);
  const [a, b] = [card(page, "sinner-a"), card(page, "sinner-b")];
  await page.setViewportSize({ width: 1000, height: 400 });
  await button(b, "Withdraw").scrollIntoViewIfNeeded();
  process.kill(server, "SIGSTOP");
  try {
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    assert((await page.evaluate(() => scrollY)) > 100);
    await isInView(await sees(page.getByRole("alert"), /is not answering[^]*What you see is from/));

    await button(a, "Withdraw").click();
    await page.keyboard.type("First\n");
    await sees(page.getByRole("dialog"), "Closing this does not stop it");
    await button(page.getByRole("dialog"), "Close").click();
    await button(b, "Withdraw").click();
    await page.keyboard.type("Second\n");
  } finally {
    process.kill(server, "SIGCONT");
  }
  await sees(page.getByRole("status"), "sinner-a stands at 0");
  await sees(page.getByRole("status"), "sinner-b stands at 0");
  await sees(a, "just now: First");
  await sees(b, "just now: Second");
  await loses(page, "is not answering");

  await page.context().setOffline(true);
  await sees(page.getByRole("alert"), "tama desktop does not answer");
  await sees(a, "just now: First");
  await page.context().setOffline(false);
  await loses(page, "does not answer");
}

/** @param {Page} page */
export async function actAsASession(page) {
  await button(page, "Withdraw charge").click();
  await page.keyboard.type("Mine\n");
  await sees(page.getByRole("dialog").getByRole("alert"), "operator");
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "Checkout" }).click();
  await sees(page, "Session friend started this page");
  assert.deepEqual(await card(page, "other").getByRole("button").allTextContents(), ["other.txt", "Show diff"]);
  await button(page, "Commit for friend").click();
  await page.getByLabel("Message").fill("Mine");
  await confirm(page, "Committed 1 file");
}
