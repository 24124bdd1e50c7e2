import { chromium } from "playwright-core";
import { findProgram } from "../../shell/toolchains.js";
import { needs } from "./world.js";

const program = findProgram("chromium");
export const needsBrowser = () => needs("chromium", program);

/** A page with the network off, unless `origin` is our own server. `trouble` has its errors, dialogs and requests. */
export async function openPage(t, url, { origin = undefined, ...options } = {}) {
  const browser = await chromium.launch({ executablePath: program });
  t.teardown(() => browser.close());
  const page = await (await browser.newContext({ offline: !origin, ...options })).newPage();
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => trouble.push(`dialog ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(origin ?? url.split("#")[0]) || trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble };
}
