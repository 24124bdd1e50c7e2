import { chromium } from "playwright-core";
import root from "tap";
import { findProgram } from "../../shell/toolchains.js";
import { needs } from "./world.js";

const program = findProgram("chromium");
export const needsBrowser = () => needs("chromium", program);

let browser;

/** A page with the network off, unless `origin` is our own server. `trouble` has its errors, dialogs and requests. */
export async function openPage(t, url, { origin = undefined, ...options } = {}) {
  if (!browser) {
    browser = await chromium.launch({ executablePath: program });
    root.teardown(() => browser.close());
  }
  const context = await browser.newContext({ offline: !origin, ...options });
  t.teardown(() => context.close());
  const page = await context.newPage();
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => trouble.push(`dialog ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(origin ?? url.split("#")[0]) || trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble };
}
