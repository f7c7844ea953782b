// Drives the pages that testdata/reports/html.txtar writes, in real Chromium.
// Usage: node report.cjs CHROMIUM REPORT GRADE GRADE_OF_COMMITS
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [executablePath, reportFile, gradeFile, commitsFile] = process.argv.slice(2);
const trap = "</script><img src=x onerror=alert(1)>";
const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

async function report(page) {
  const url = pathToFileURL(reportFile).href;
  const text = () => page.locator("main").innerText();
  await page.goto(url);
  assert.match(await text(), /Gate failed[^]*Gaps in the tests[^]*33\.3%[^]*2 runs with these settings/);
  assert.equal(await page.locator(".series.score circle").count(), 2);
  assert.ok((await text()).includes(trap));

  await page.keyboard.press("n");
  await page.keyboard.press("Enter");
  await page.locator(".panel").waitFor();
  assert.match(await page.locator(".panel").innerText(), /survived 2 runs[^]*-gt 5[^]*sh test\.sh[^]*cerebrum recheck \w{12}/);
  assert.ok((await page.locator(".line").first().innerText()).includes(trap));
  assert.ok(await page.locator(".code .ke").count());
  const link = page.url();
  await page.keyboard.press("Escape");
  await page.keyboard.press("n");
  assert.match(page.url(), /#\/mutant\//);
  assert.notEqual(page.url(), link);
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".panel").count(), 0);
  await page.getByRole("button", { name: /Line 5, killed/ }).click();
  assert.match(await page.locator(".panel").innerText(), /\* 8/);

  await page.keyboard.press("/");
  assert.equal(await page.locator(".item").count(), 2);
  await page.keyboard.type("-gt");
  assert.equal(await page.locator(".item").count(), 1);
  await page.reload();
  assert.equal(await page.locator(".item").count(), 1);
  await page.getByLabel("status").selectOption("killed");
  assert.match(await text(), /No mutant matches/);

  await page.goto(`${url}#/mutants?status=lost`);
  assert.match(await text(), /no status “lost”[^]*2 mutants/);
  await page.keyboard.press("n");
  await page.keyboard.press("n");
  const second = page.locator(".item .place").nth(1);
  assert.ok(await second.evaluate((row) => row === document.activeElement));
  await second.click();
  await page.locator(".panel").waitFor();
  await page.goBack();
  assert.ok(await second.evaluate((row) => row === document.activeElement));

  await page.goto(`${url}#/gaps`);
  await page.getByRole("link", { name: /missed bug/ }).first().click();
  await page.getByText(/cerebrum recheck \w{12}/).waitFor();

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.getByRole("button", { name: /light and dark/ }).click();
  assert.equal(await background(), light);

  await page.reload();
  assert.equal(await background(), light);

  await page.setViewportSize({ width: 360, height: 700 });
  await page.goto(`${url}#/`);
  assert.ok((await page.locator(".gap").first().boundingBox()).y < 500);
  for (const address of [`${url}#/`, `${url}#/files`, `${url}#/mutant/%`, link]) {
    await page.goto(address);
    await page.reload();
    assert.ok(!(await overflows(page)), address);
  }
  assert.equal(await page.locator(".panel").count(), 1);
}

async function grade(page) {
  await page.goto(pathToFileURL(gradeFile).href);
  assert.equal(await page.locator(".dot").count(), 1);
  assert.match(await page.locator("main").innerText(), /bug: boundary\s+1\s+0\.0%/);
  await page.locator("summary").click();
  assert.equal(await page.locator("blockquote").first().innerText(), trap);
  assert.ok(!(await overflows(page)));
}

async function gradeOfCommits(page) {
  await page.setViewportSize({ width: 390, height: 720 });
  await page.goto(pathToFileURL(commitsFile).href);
  for (const title of ["Missed", "False alarm", "Error"]) {
    const list = page.locator("details", { hasText: `${title}: 1` }).first();
    await list.locator("summary").click();
    assert.ok((await list.locator("blockquote").innerText()).includes(trap), title);
  }
  const alarm = page.locator("details", { hasText: "False alarm: 1" });
  assert.ok((await alarm.locator(".place").innerText()).endsWith(trap));
  assert.equal(await alarm.locator(".diff .file").innerText(), "price.sh");
  assert.match(await alarm.locator(".diff .add").innerText(), /amount \+ 0.*<img/);
  assert.match(await page.locator("main").innerText(), /cannot tell that from chance on 1 case\. About \d+ cases/);
  assert.ok(await page.locator(".scroll").evaluateAll((all) => all.every((box) => box.scrollWidth <= box.clientWidth)));
  assert.ok(!(await overflows(page)));
}

async function main() {
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage();
    const trouble = [];
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("console", (message) => trouble.push(message.text()));
    page.on("request", (request) => /^(file:.*\.html|data:)/.test(request.url()) || trouble.push(request.url()));
    await report(page);
    for (const visit of [grade, gradeOfCommits]) {
      await visit(page);
      assert.equal(await page.locator("img").count(), 0);
    }
    assert.deepEqual(trouble, []);
  } finally {
    await browser.close();
  }
}

main();
