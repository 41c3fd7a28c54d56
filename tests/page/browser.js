/** Plays one story in Chromium: node browser.js STORY URL. tests/tama/desktop_page.rs sets the stage. */

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";
import * as stories from "./stories.js";

const [name, url] = process.argv.slice(2);
const story = Object.entries(stories).find(([known]) => known === name)?.[1];
assert(story && url, `usage: browser.js ${Object.keys(stories).join("|")} URL`);

const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage({ viewport: { width: 1000, height: 720 } });
  page.setDefaultTimeout(15_000);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (sent) => sent.url().startsWith(new URL(".", url).href) || faults.push(`asked for ${sent.url()}`));
  page.on("console", (said) => {
    // Chromium logs every refused operation; the stories check those on the page.
    if (said.type() === "error" && !said.location().url.includes("/request/")) faults.push(said.text());
  });
  await page.goto(url);
  await story(page);
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}
