/**
 * Hands output to `draw` no faster than that can take it. A WebSocket cannot slow its sender, so of a
 * flood only the last `most` bytes wait: the rest would have scrolled out of reach anyway.
 */
export function paced(
  most: number,
  draw: (bytes: Uint8Array, done: () => void) => void,
): (bytes: Uint8Array) => void {
  const waiting: Uint8Array[] = [];
  let [size, drawing] = [0, 0];
  const flush = () => {
    const batch = waiting.splice(0);
    [size, drawing] = [0, batch.length];
    for (const bytes of batch) draw(bytes, () => --drawing === 0 && flush());
  };
  return (bytes) => {
    waiting.push(bytes);
    size += bytes.length;
    while (size > most && waiting.length > 1) size -= waiting.shift()?.length ?? 0;
    if (drawing === 0) flush();
  };
}
