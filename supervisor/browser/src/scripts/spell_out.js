// A logged object in about `room` characters. `preview` has its first values as they were then.
function (preview, room) {
  const spend = (words) => ((room -= words.length + 2), words);
  const quote = (text) => JSON.stringify(text.length > 300 ? `${text.slice(0, 300)}…` : text);
  const list = (items, path, show) => {
    // What is nested leaves room for the keys that follow it.
    const reserve = path.length ? room / 3 : 0;
    const shown = [];
    for (const item of items) {
      if (room <= reserve) return [...shown, "…"].join(", ");
      room -= 2;
      shown.push(show(item));
    }
    return shown.join(", ");
  };
  const member = (owner, key, path) => {
    const then = path.length === 1 && preview?.find((it) => it.name === String(key));
    if (then && /^(number|boolean|undefined)$/.test(then.type)) return spend(then.value);
    if (then?.type === "string" && !then.value.includes("…")) return spend(quote(then.value));
    try {
      return show(owner[key], path);
    } catch {
      return spend("(unreadable)");
    }
  };
  const show = (it, path) => {
    if (typeof it === "string") return spend(quote(it));
    if (typeof it === "function") return spend("function");
    if (Object(it) !== it || it instanceof Error || it instanceof RegExp || it instanceof URL) return spend(String(it).slice(0, 300));
    if (it instanceof Date) return spend(String(it.toJSON()));
    if (path.includes(it)) return spend("(circular)");
    if (path.length === 6 || it instanceof Node || it instanceof Window) return spend(it.constructor?.name ?? "Object");
    const inner = [...path, it];
    if (Array.isArray(it) || ArrayBuffer.isView(it)) return `[${list(it.keys(), path, (index) => member(it, index, inner))}]`;
    if (it instanceof Set) return `Set {${list(it, path, (item) => show(item, inner))}}`;
    if (it instanceof Map) return `Map {${list(it, path, ([key, item]) => `${show(key, inner)} => ${show(item, inner)}`)}}`;
    // What a Response or an Event holds is inherited, beside its methods and constants.
    const keys = [];
    for (const key in it) if (Object.hasOwn(it, key) || !(/^[A-Z_]+$/.test(key) || typeof it[key] === "function")) keys.push(key);
    return `{${list(keys, path, (key) => `${spend(key.slice(0, 100))}: ${member(it, key, inner)}`)}}`;
  };
  return show(this, []);
}
