// Brings a node into view, and gives the node to click: itself, or a label that stands for it.
// Or else it says what would keep a click from it.
function () {
  if (!this.isConnected) return "is no longer on the page";
  const elementOf = (node) => (node.nodeType === Node.ELEMENT_NODE ? node : (node.parentElement ?? node.parentNode.host));
  const element = elementOf(this);
  if (element.closest(":disabled, [aria-disabled=true]")) return "is disabled";
  if (element.matches("option") && !element.getClientRects().length) return "is an option: use browser_select";
  // A form's field may be named so, and then hides the property.
  const parentOf = (node) => Reflect.get(Node.prototype, "parentNode", node);
  // Itself and all around it, as they are drawn: through slots and out of shadow roots.
  const outwards = (node) => (node ? [node, ...outwards(node.assignedSlot ?? parentOf(node) ?? (node.nodeType === Node.DOCUMENT_FRAGMENT_NODE && node.host))] : []);
  const holds = (outer, inner) => outwards(inner).includes(outer);
  const closest = (node, selector) => outwards(node).find((it) => it.matches?.(selector));
  const controls = "a[href], button, input, select, textarea, summary, label";
  const roles = ["button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "option"].map((it) => `[role=${it}]`);
  const control = closest(element, `${controls}, ${roles}`);
  // A link around a floated image has no box of its own.
  const hasBox = [...element.getClientRects()].some((it) => it.width && it.height);
  const own = hasBox ? [this] : [this, ...this.childNodes, ...element.querySelectorAll(":scope > * *")].slice(0, 20);
  const labels = [...(element.labels ?? [])];
  const takesClick = (hit, node) =>
    labels.includes(closest(hit, controls)) ||
    (own.includes(node) && holds(element, hit)) ||
    // An icon or a text may leave its clicks to what it is in, but none may miss its control.
    (node === this && holds(hit, element) && (!control || holds(control, hit)));
  const hitAt = (target, { x, y, width, height }) => {
    const root = target.getRootNode();
    const hit = root.elementFromPoint(x + width / 2, y + height / 2);
    // Text in a slot counts as its host's.
    return (hit && hit === root.host && target.querySelector("slot")) || hit;
  };
  const obstacle = (node) => {
    const range = node.ownerDocument.createRange();
    range.selectNode(node);
    const box = [...(node.getClientRects?.() ?? range.getClientRects())].find((it) => it.width && it.height);
    if (!box) return "is not visible";
    const hit = hitAt(elementOf(node), box);
    if (!hit) return "is out of view";
    if (takesClick(hit, node)) return "";
    const tag = hit.cloneNode().outerHTML.slice(0, 200);
    if (getComputedStyle(elementOf(node)).pointerEvents === "none") return `has pointer-events: none, so a click would go to ${tag}`;
    return holds(hit, node) ? `is clipped, or behind ${tag}` : `is covered by ${tag}`;
  };
  // A label's middle may be a link, and a switch's label may have no size of its own.
  // What poses as a button in it may be its face or a help button, and so comes last.
  const poses = (node) => Boolean(node.matches?.("[role=button], [role=link]"));
  const parts = labels.flatMap((label) => [...label.childNodes, label]);
  const nodes = [...own, ...parts.sort((a, b) => poses(a) - poses(b))];
  // A frame cannot tell whether it is in view itself.
  const inView = window === top && nodes.find((node) => !obstacle(node));
  if (inView) return inView;
  const faults = [];
  for (const node of nodes) {
    elementOf(node).scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    faults.push(obstacle(node));
    if (!faults.at(-1)) return node;
  }
  return labels.length ? `${faults[0]}, and its label ${faults.at(-1)}` : faults[0];
}
