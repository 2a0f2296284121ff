// Makes the manual's screenshots. Given a folder, it puts every view there, in both themes and widths.
import { join } from "node:path";
import { startShowcase, viewsOf } from "./harness/showcase.ts";
import { DESKTOP, PHONE, settled } from "./harness/world.ts";

const IN_THE_MANUAL = [
  "transcript-desktop-light",
  "agents-desktop-dark",
  "changes-desktop-light",
  "approvals-phone-light",
  "goals-desktop-light",
];
/** For what a view draws once it has loaded, such as colours in code and a shell's prompt. */
const DRAWING_MS = 600;

const [folder, only = ""] = process.argv.slice(2);
const isWanted = (name: string) => (folder ? new RegExp(only).test(name) : IN_THE_MANUAL.includes(name));
const { world, session, asking } = await startShowcase();
try {
  const views = await viewsOf(await world.open(`/sessions/${session}`));
  views.set("question", `/sessions/${asking}`);
  for (const [width, device] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    for (const colorScheme of ["light", "dark"] as const) {
      const page = await world.open("/", { ...device, colorScheme, deviceScaleFactor: folder ? 1 : 1.5 });
      for (const [view, address] of views) {
        const name = `${view}-${width}-${colorScheme}`;
        if (!isWanted(name)) continue;
        await page.goto(address);
        await settled(page);
        if (view === "goals")
          await page.getByRole("main").getByRole("button", { expanded: false }).first().click();
        await page.waitForTimeout(DRAWING_MS);
        const path = join(folder ?? join(import.meta.dirname, "../../../../docs/images"), `web-${name}.png`);
        await page.screenshot({ path });
        console.log(path);
      }
    }
  }
} finally {
  await world.close();
}
