import { renameSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { BROWSERS, needsBrowser, openPage, viewing, violationsOn } from "../support/browser.js";
import { quickTask } from "../support/episodes.js";
import { code, provider } from "../support/provider.js";
import { FIXED, folder, ralph, spine, start, until } from "../support/world.js";

const TASKS = 30;
const suite = folder(
  Object.assign({}, ...Array.from({ length: TASKS }, (_, n) => quickTask(`t${n}`, { "prompt.md": `Fix add, ${n}.` }))),
);

/** A provider that answers only as many calls as it is allowed to. */
async function slowProvider(t) {
  let allowed = 0;
  const model = await provider(t, async (_, number) => {
    await until(() => number < allowed);
    return code(FIXED);
  });
  const allow = (calls) => {
    allowed = calls;
  };
  t.teardown(() => allow(Infinity));
  return { ...model, allow };
}

const factOf = (page, name) => page.locator(`#standing dt:text-is("${name}") + dd`);
const heading = (page, name) => page.getByRole("heading", { name, level: 1 }).waitFor();

for (const browser of BROWSERS) {
  t.test(
    `${browser}: the view follows an experiment from before its start, through a kill, to its end`,
    needsBrowser(browser),
    async (t) => {
      const cwd = folder({ ".git/HEAD": "" });
      const { origin, stop } = await viewing(t, [], { cwd });
      const { page, trouble } = await openPage(t, origin, { origin, browser, viewport: { width: 1000, height: 600 } });
      await page.getByText("There is none yet").waitFor();

      const model = await slowProvider(t);
      const flags = [...model.flags, "--price", "1,1", "--max-usd", 4, "--jobs", 3, "--out", ".ralph/live"];
      const running = start("ralph", ["eval", suite, ...flags], { cwd });
      t.teardown(() => running.child.kill("SIGKILL"));
      await page.getByRole("row", { name: /live eval running/ }).waitFor();
      t.same(await violationsOn(page), []);
      await page.getByRole("link", { name: "live" }).click();
      await heading(page, "Running");

      const untilDone = async (runs) => {
        model.allow(runs);
        await factOf(page, "runs").getByText(`${runs} of at most ${TASKS} done`).waitFor();
      };
      await untilDone(22);
      await factOf(page, "reserved").getByText("3 calls under way").waitFor();
      t.match(await factOf(page, "spent").textContent(), /^\$0.0026, .* 22 calls$/);
      t.match(await factOf(page, "cap").textContent(), "$4.00");
      t.match(await factOf(page, "time left").textContent(), /about \d+ min/);
      t.match(await page.locator(".working").textContent(), /(eval\/t\d+\/0 the agent waits for the model){3}/);
      t.same([await page.getByRole("alert").count(), await page.locator("#faults").count()], [0, 0]);
      t.same(await violationsOn(page), []);

      const filter = page.locator("#runs .table input");
      await filter.fill("eval");
      await filter.press("ArrowLeft");
      const whereItIs = () =>
        filter.evaluate((input) => [
          input === document.activeElement,
          input.selectionStart,
          Math.round(input.getBoundingClientRect().top / 4),
        ]);
      const before = await whereItIs();
      await untilDone(23);
      t.same(await whereItIs(), before, "the caret and the page stay where they were");

      await factOf(page, "runs").evaluate((node) => getSelection().selectAllChildren(node));
      model.allow(24);
      await page.getByRole("status").getByText("paused").waitFor();
      t.match(await page.evaluate("String(getSelection())"), "23 of at most");
      await page.evaluate("getSelection().removeAllRanges()");
      await untilDone(24);

      await page.locator(".working a").first().click();
      const prompt = page.locator(".scene.prompt").first();
      await prompt.locator("summary").click();
      const wasOpen = await prompt.evaluate((scene) => scene.open);
      const prompts = await page.locator(".scene.prompt").count();
      model.allow(27);
      await page.locator(".verdict.green").waitFor();
      t.same(
        [await prompt.evaluate((scene) => scene.open), await page.locator(".scene.prompt").count()],
        [wasOpen, prompts],
      );
      await page.keyboard.press("Escape");

      running.child.kill("SIGKILL");
      await heading(page, /^Dead/);
      t.equal(await page.locator("#standing code").textContent(), "spine replay .ralph/live --resume");

      await stop();
      await page.getByRole("status").getByText("Not connected").waitFor();
      t.equal((await viewing(t, [], { cwd })).url, page.url().split("#")[0], "a restart keeps the address");
      model.allow(Infinity);
      await spine(["replay", "--resume"], { cwd });
      await heading(page, `${TASKS} of ${TASKS} runs green`);

      renameSync(join(cwd, ".ralph/live"), join(cwd, "away"));
      await heading(page, /moved or deleted/);
      renameSync(join(cwd, "away"), join(cwd, ".ralph/live"));
      await heading(page, `${TASKS} of ${TASKS} runs green`);
      t.same(trouble, []);
    },
  );
}

t.test(
  "an experiment at its cap is stopped, and the home page finds it in a folder of its own",
  needsBrowser(),
  async (t) => {
    const cwd = folder({ ".git/HEAD": "" });
    const model = await provider(t, () => code(FIXED));
    await ralph(["eval", suite, ...model.flags, "--price", "1,1", "--max-usd", 0.0001, "--out", ".ralph/demo/capped"], {
      cwd,
    });
    const { origin } = await viewing(t, [], { cwd });
    const { page } = await openPage(t, origin, { origin });
    await page
      .getByRole("row", { name: /stopped/ })
      .getByRole("link", { name: "demo/capped" })
      .click();
    await heading(page, "Stopped");
    t.match(await page.locator("#standing code").textContent(), /--resume --max-usd \d/);
  },
);

t.test(
  "an open transcript and a search follow a probe's arm, which leaves its head as it is",
  needsBrowser(),
  async (t) => {
    const model = await slowProvider(t);
    const probe = {
      question: "Is add fixed?",
      tasks: suite,
      ids: ["t0"],
      channels: ["The prompt."],
      arms: { one: { role: "control", trials: 2 }, two: { role: "falsifier" } },
      predictions: [
        { says: "The first arm passes.", arm: "one", atLeast: 0.5 },
        { says: "The second arm fails.", arm: "two", atMost: 0.5 },
      ],
    };
    const cwd = folder({ ".git/HEAD": "", "probe.json": probe });
    const running = start("ralph", ["probe", "probe.json", ...model.flags, "--jobs", 1], { cwd });
    t.teardown(() => running.child.kill("SIGKILL"));
    await until(() => model.requests.length > 0);
    const { origin, url } = await viewing(t, [], { cwd });
    const { page } = await openPage(t, `${url}#text=green%3A&run=one/eval/t0/0`, { origin });
    await page.locator(".scene.prompt").first().waitFor();
    await page.locator("#list").getByText("0 runs").waitFor();
    const head = () => page.locator('main dt:text-is("Head") + dd').textContent();
    const before = await head();

    model.allow(1);
    await page.locator(".verdict.green").waitFor();
    await page.locator("#list").getByText("1 run", { exact: true }).waitFor();
    t.equal(await head(), before);
  },
);
