import { classDiagram } from "@mermaid-js/diagram-class";
import { er } from "@mermaid-js/diagram-er";
import { flowchart } from "@mermaid-js/diagram-flowchart";
import { sequence } from "@mermaid-js/diagram-sequence";
import { state } from "@mermaid-js/diagram-state";
import mermaid from "@mermaid-js/mermaid-base";

const ready = mermaid.registerPlugins([flowchart, sequence, classDiagram, state, er]);

/** A diagram as the address of an image, in which a browser runs no script and fetches nothing. */
export async function draw(source: string, isDark: boolean) {
  await ready;
  const config = { theme: isDark ? "dark" : "default" } as const;
  const { svg, width, height } = await mermaid.render("diagram", source, { config });
  return { address: `data:image/svg+xml,${encodeURIComponent(svg)}`, width, height };
}
