// Lays a graph out in rows, from top to bottom.

export interface Node {
  key: string;
  after: string[];
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Layout {
  width: number;
  height: number;
  cards: Map<string, Box & { compact: boolean }>;
  /** Each holds cards that have the same edges, which are drawn once, to the frame. */
  frames: Box[];
  /** `ends` are the keys of the cards at either end. */
  edges: { path: string; ends: string[] }[];
}

/** A card or a frame. One with no keys keeps a lane free for edges that pass through its row. */
interface Block extends Box {
  keys: string[];
  row: number;
  above: Block[];
}

const CARD = { least: 100, most: 232, height: 72 };
const CHIP = { least: 136, height: 30, gap: 6 };
const [GAP, ROW_GAP, PADDING, LANE] = [10, 28, 8, 4];

const centre = (box: Box) => box.x + box.width / 2;
const block = (keys: string[], row: number): Block => ({
  keys,
  row,
  above: [],
  x: 0,
  y: 0,
  width: LANE,
  height: 0,
});

/** `room` is the width to aim for. A row that cannot be made to fit is wider. */
export function layOut(nodes: Node[], room: number): Layout {
  const blocks = group(nodes, Math.max(3, Math.floor(room / (CARD.least + 50))));
  const { rows, routes } = route(blocks);
  const layout: Layout = { width: 0, height: 0, cards: new Map(), frames: [], edges: [] };

  for (const row of rows) {
    const lanes = row.filter(({ keys }) => keys.length === 0).length;
    const share = Math.floor((room + GAP - lanes * (LANE + GAP)) / (row.length - lanes) - GAP);
    const cardWidth = Math.max(CARD.least, Math.min(CARD.most, share));
    const frames = row.filter(({ keys }) => keys.length > 1).length;
    const taken = row.reduce(
      (sum, { keys }) => sum + (keys.length > 1 ? 0 : keys.length ? cardWidth : LANE) + GAP,
      -GAP,
    );
    for (const it of row) {
      if (it.keys.length === 1) Object.assign(it, { width: cardWidth, height: CARD.height });
      if (it.keys.length > 1) Object.assign(it, frameSize(it.keys.length, (room - taken) / frames));
    }
    const height = Math.max(...row.map((it) => it.height));
    for (const it of row) Object.assign(it, { y: layout.height }, it.keys.length === 0 && { height });
    layout.height += height + ROW_GAP;
    place(row, room);
  }
  layout.height -= ROW_GAP;

  const all = rows.flat();
  const left = all.reduce((least, it) => Math.min(least, it.x), Infinity);
  for (const it of all) {
    it.x -= left;
    layout.width = Math.max(layout.width, it.x + it.width);
    if (it.keys.length > 1) layout.frames.push(it);
    it.keys.forEach((key, at) => layout.cards.set(key, cardIn(it, at)));
  }
  layout.edges = routes.map((stops) => ({
    path: pathThrough(stops),
    ends: stops.flatMap(({ keys }) => keys),
  }));
  return layout;
}

/** Puts each node one row under the last that it follows, and more than `most` with the same edges in one block. */
function group(nodes: Node[], most: number): Block[] {
  const byKey = new Map(nodes.map((node) => [node.key, node]));
  const followers = new Map(nodes.map((node) => [node.key, [] as string[]]));
  for (const node of nodes) for (const key of node.after) followers.get(key)?.push(node.key);
  const rows = new Map<string, number>();
  const rowOf = (key: string): number => {
    if (!rows.has(key)) {
      // Set first, so that even a cycle in a damaged log ends.
      rows.set(key, 0);
      const known = byKey.get(key)?.after.filter((other) => byKey.has(other)) ?? [];
      rows.set(key, Math.max(-1, ...known.map(rowOf)) + 1);
    }
    return rows.get(key) ?? 0;
  };
  const alike = Map.groupBy(
    nodes,
    ({ key, after }) => `${after.toSorted().join()} ${followers.get(key)?.join()}`,
  );
  const blocks = [...alike.values()]
    .flatMap((twins) => (twins.length > most ? [twins] : twins.map((node) => [node])))
    .map((twins) => twins.map(({ key }) => key))
    .map((keys) => block(keys, rowOf(keys[0] ?? "")));
  const holders = new Map(blocks.flatMap((it) => it.keys.map((key) => [key, it])));
  for (const it of blocks) {
    const above = byKey.get(it.keys[0] ?? "")?.after.flatMap((key) => holders.get(key) ?? []);
    it.above = [...new Set(above)].filter((other) => other.row < it.row);
  }
  return blocks;
}

/** Leads each edge through a lane in every row that it passes. Edges from one block share their lanes. */
function route(blocks: Block[]): { rows: Block[][]; routes: Block[][] } {
  const rows: Block[][] = [];
  const trails = new Map(blocks.map((it) => [it, [it]]));
  const routes: Block[][] = [];
  for (const it of blocks) {
    (rows[it.row] ??= []).push(it);
    it.above = it.above.map((source) => {
      const trail = trails.get(source) ?? [];
      while (source.row + trail.length < it.row) {
        const lane = { ...block([], source.row + trail.length), above: trail.slice(-1) };
        (rows[lane.row] ??= []).push(lane);
        trail.push(lane);
      }
      const stops = trail.slice(0, it.row - source.row);
      routes.push([...stops, it]);
      return stops.at(-1) ?? source;
    });
  }
  return { rows: Array.from(rows, (row) => row ?? []), routes };
}

const columnsIn = (width: number) =>
  Math.max(1, Math.floor((width - 2 * PADDING + CHIP.gap) / (CHIP.least + CHIP.gap)));

function frameSize(count: number, room: number): Pick<Box, "width" | "height"> {
  const width = Math.max(CHIP.least + 2 * PADDING, Math.floor(room));
  return {
    width,
    height: Math.ceil(count / columnsIn(width)) * (CHIP.height + CHIP.gap) - CHIP.gap + 2 * PADDING,
  };
}

function cardIn({ x, y, width, height, keys }: Block, at: number): Box & { compact: boolean } {
  if (keys.length === 1) return { x, y, width, height, compact: false };
  const columns = columnsIn(width);
  const step = (width - 2 * PADDING + CHIP.gap) / columns;
  return {
    x: x + PADDING + (at % columns) * step,
    y: y + PADDING + Math.floor(at / columns) * (CHIP.height + CHIP.gap),
    width: step - CHIP.gap,
    height: CHIP.height,
    compact: true,
  };
}

/** Sets each block as near under those that it follows as its neighbours and the room allow. */
function place(row: Block[], room: number): void {
  const wish = ({ above }: Block) =>
    above.length > 0 ? above.reduce((sum, it) => sum + centre(it), 0) / above.length : room / 2;
  // Neighbours that would overlap move as one run, to the mean of what they wish for.
  const runs: { blocks: Block[]; width: number; x: number }[] = [];
  const inRoom = (x: number, width: number) =>
    width > room ? (room - width) / 2 : Math.max(0, Math.min(x, room - width));
  for (const it of row.toSorted((a, b) => wish(a) - wish(b))) {
    let run = { blocks: [it], width: it.width, x: inRoom(wish(it) - it.width / 2, it.width) };
    for (let last = runs.at(-1); last && last.x + last.width + GAP > run.x; last = runs.at(-1)) {
      runs.pop();
      const blocks = [...last.blocks, ...run.blocks];
      const width = last.width + GAP + run.width;
      const x =
        (last.x * last.blocks.length + (run.x - last.width - GAP) * run.blocks.length) / blocks.length;
      run = { blocks, width, x: inRoom(x, width) };
    }
    runs.push(run);
  }
  for (const run of runs) {
    let x = run.x;
    for (const it of run.blocks) [it.x, x] = [x, x + it.width + GAP];
  }
}

/** Edges bend only between rows, and so never cross a card. */
function pathThrough(stops: Block[]): string {
  const steps = stops.map((to, at) => {
    const from = stops[at - 1];
    if (!from) return `M${centre(to)} ${to.y + to.height}`;
    const [top, middle] = [to.y - ROW_GAP, to.y - ROW_GAP / 2];
    return `V${top}C${centre(from)} ${middle} ${centre(to)} ${middle} ${centre(to)} ${to.y}`;
  });
  return steps.join("");
}
