// Random sequences of what users do. After each action the page must show what backlit.js gives for the state that is
// on screen, and every text that was typed and then left must still be a draft.

import { compile } from "../../dist/backlit.js";
import { ARM_TRIPLE, REFUSED, scale } from "./support/programs";
import { expect, type Playground, test } from "./support/playground";

const SEEDS = process.env.SEEDS?.split(",").map(Number) ?? [1, 2];
const ACTIONS_PER_SEED = 40;

/** A tab, and what it must hold. */
interface Tab {
  playground: Playground;
  text: string;
  typed: boolean;
}

function randomNumbers(seed: number): (below: number) => number {
  let state = seed * 7919;
  return (below) => {
    state = (state * 48271) % 0x7fffffff;
    return state % below;
  };
}

const squeezed = (text: string) => text.replaceAll(/\s+/g, "");

async function visibleState({ page }: Playground) {
  const value = async (name: string) => {
    const menu = page.getByRole("combobox", { name });
    return (await menu.count()) > 0 ? (await menu.inputValue()) || undefined : undefined;
  };
  return {
    options: {
      target: await value("Target"),
      cpu: await value("CPU"),
      optLevel: (await value("Level"))?.slice(1),
      disablePass: await page.locator(".aside-note", { hasText: "Switched off" }).locator("code").allTextContents(),
    },
    view: await page.getByRole("tab", { selected: true }).textContent(),
    name: await value("Function"),
    afterPass: await value("After pass"),
  };
}

async function expectOutputOfVisibleState(playground: Playground) {
  const { page, output } = playground;
  const { options, view, name, afterPass } = await visibleState(playground);
  const report = await compile(await playground.text(), options);
  const shown = report.functions.find((found) => found.name === (name ?? found.name));
  const stages = report.stages.filter((stage) => stage.function === shown.name);
  const texts = async (selector: string) => (await output.locator(selector).allTextContents()).map(squeezed);
  const expectLinesOf = async (selector: string, text: string) => {
    for (const line of await texts(selector)) expect(squeezed(text)).toContain(line.replace(/…$/, ""));
  };
  await expect(page.getByRole("alert")).toHaveCount(0);
  if (view === "Code") {
    expect(await output.textContent()).toBe(report.output);
  } else if (view === "Packets") {
    const instructions = report.packets.filter((packet) => packet.function === shown.name).flatMap((packet) => packet.instructions);
    expect((await texts(".instruction > .code")).toSorted()).toEqual(instructions.map(({ text }) => squeezed(text)).toSorted());
  } else if (view === "Graph") {
    const { blocks, text } = stages.find((stage) => stage.pass === afterPass);
    await expect(output.getByRole("listitem")).toHaveCount(blocks.length);
    await expectLinesOf("li > div:not(:has(.comment))", text);
  } else if (view === "Bits" && afterPass) {
    await expectLinesOf(".code", stages.find((stage) => stage.pass === afterPass).text);
  } else if (view === "Remarks") {
    const messages = report.remarks.filter((remark) => remark.function === shown.name).map((remark) => remark.message);
    await expectLinesOf(".remark .message", messages.join("\n").replaceAll("`", ""));
  } else if (view === "Passes") {
    expect(await page.locator(".steps li:not(.off) .name").allTextContents()).toEqual(stages.map((stage) => stage.pass));
    const pass = await page.locator("[aria-current=step] .name").textContent();
    await expect(output.locator("strong").first()).toHaveText(pass);
    const stage = stages.find((found) => found.pass === pass);
    if (stage?.changed) await expectLinesOf("ins, .same", stage.text);
  }
}

for (const seed of SEEDS) {
  test(`random actions from seed ${seed} show the right output and lose no draft`, async ({ playground: first }) => {
    const random = randomNumbers(seed);
    const pick = <T>(choices: T[]) => choices[random(choices.length)];
    const chooseFrom = async (playground: Playground, name: string) => {
      const values = await playground.menu(name).getByRole("option").evaluateAll((all) => all.map((option) => option.value));
      if (values.length > 0) await playground.choose(name, pick(values));
    };
    const tabs: Tab[] = [];
    const left = new Set<string>();
    let serial = 100;
    const program = () => pick(["", "", ARM_TRIPLE]) + pick(["", "", REFUSED]) + scale(++serial, "f") + pick(["", scale(++serial, "g")]);
    const replace = async (tab: Tab, text: string, put: () => Promise<void>) => {
      if (tab.typed) left.add(tab.text);
      await put();
      Object.assign(tab, { text, typed: true });
    };

    const actions: Record<string, (tab: Tab) => Promise<unknown>> = {
      async edit(tab) {
        const added = `; note ${++serial}\n`;
        await tab.playground.append(added);
        // Going on with a text is no loss of it.
        left.delete(tab.text);
        Object.assign(tab, { text: tab.text + added, typed: true });
      },
      paste(tab) {
        const text = program();
        return replace(tab, text, () => tab.playground.paste(text));
      },
      file(tab) {
        const text = program();
        return replace(tab, text, () => tab.playground.openFile("input.ll", text));
      },
      target: ({ playground }) => chooseFrom(playground, "Target"),
      level: ({ playground }) => chooseFrom(playground, "Level"),
      function: ({ playground }) => chooseFrom(playground, "Function"),
      async cpu({ playground }) {
        // Not every GPU takes LLVM IR.
        if ((await playground.menu("Target").inputValue()) !== "amdgpu") await chooseFrom(playground, "CPU");
      },
      view: async ({ playground }) => playground.view(pick(await playground.page.getByRole("tab").allTextContents())),
      async pass({ playground }) {
        await playground.view("Passes");
        await pick(await playground.page.locator(".steps :is(button, input)").all()).click();
      },
      async share({ playground }) {
        await playground.button("Share").click();
        await expect(playground.page).toHaveURL(/#v1\./);
        const reader = await playground.secondTab(new URL(playground.page.url()).hash);
        expect(await visibleState(reader)).toEqual(await visibleState(playground));
        expect(await reader.output.textContent()).toBe(await playground.output.textContent());
        await reader.page.close();
      },
      async reload({ playground }) {
        const before = await visibleState(playground);
        await playground.reload();
        expect(await visibleState(playground)).toEqual(before);
      },
      async secondTab() {
        const playground = await first.secondTab();
        tabs.push({ playground, text: await playground.text(), typed: false });
        if (tabs.length <= 2) return;
        const [closed] = tabs.splice(1, 1);
        await closed.playground.page.close({ runBeforeUnload: true });
      },
    };

    await first.open();
    tabs.push({ playground: first, text: await first.text(), typed: false });
    await actions.paste(tabs[0]);
    for (let step = 0; step < ACTIONS_PER_SEED; step++) {
      const name = pick([...Object.keys(actions), "edit", "view", "view"]);
      const tab = name === "secondTab" ? tabs[0] : pick(tabs);
      await test.step(`${step}: ${name} in tab ${tabs.indexOf(tab)}`, async () => {
        await actions[name](tab);
        await tab.playground.settled();
        for (const { playground, text } of tabs) expect(await playground.text()).toBe(text);
        await expectOutputOfVisibleState(tab.playground);
        // Every other step leaves no time for a save, so that the next action meets unsaved text.
        const typed = step % 2 === 1 ? tabs.filter((open) => open.typed).map((open) => open.text) : [];
        await expect.poll(() => first.savedTexts()).toEqual(expect.arrayContaining([...left, ...typed]));
      });
    }
  });
}
