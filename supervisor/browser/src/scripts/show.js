// A script's value, in at most `limit` characters.
async function (limit) {
  const value = await this;
  const plain = (_, it) =>
    it instanceof Node ? (it.outerHTML ?? it.textContent)
    : it instanceof Error || typeof it === "function" || typeof it === "bigint" ? String(it)
    : it instanceof Map || it instanceof Set || it instanceof NodeList || it instanceof HTMLCollection ? [...it]
    : it;
  try {
    const top = plain("", value);
    return (typeof top === "string" ? top : String(JSON.stringify(top, plain))).slice(0, limit);
  } catch {
    return String(value).slice(0, limit);
  }
}
