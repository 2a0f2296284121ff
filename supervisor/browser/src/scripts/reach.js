// Brings a node into view, and gives the node to click: itself, or a label that stands for it.
// Or else it says what would keep a click from it.
function () {
  if (!this.isConnected) return "is no longer on the page";
  const elementOf = (node) => (node.nodeType === Node.ELEMENT_NODE ? node : (node.parentElement ?? node.parentNode.host));
  const element = elementOf(this);
  if (element.closest(":disabled, [aria-disabled=true]")) return "is disabled";
  if (element.matches("option") && !element.getClientRects().length) return "is an option: use browser_select";
  const roles = ["button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "option"].map((it) => `[role=${it}]`);
  const controlOf = (it) => it.closest(`a[href], button, input, select, textarea, summary, label, ${roles}`);
  const labels = [...(element.labels ?? [])];
  const takesClick = (hit, node) =>
    labels.includes(controlOf(hit)) ||
    (node === this && element.contains(hit)) ||
    // An icon or a text may leave its clicks to what it is in, but none may miss its control.
    (node === this && hit.contains(element) && (controlOf(element)?.contains(hit) ?? true));
  const obstacle = (node) => {
    const range = node.ownerDocument.createRange();
    range.selectNode(node);
    const box = [...(node.getClientRects?.() ?? range.getClientRects())].find((it) => it.width && it.height);
    if (!box) return "is not visible";
    const hit = elementOf(node).getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    if (!hit) return "is out of view";
    if (takesClick(hit, node)) return "";
    const tag = hit.cloneNode().outerHTML.slice(0, 200);
    if (getComputedStyle(elementOf(node)).pointerEvents === "none") return `has pointer-events: none, so a click would go to ${tag}`;
    return hit.contains(node) ? `is clipped, or behind ${tag}` : `is covered by ${tag}`;
  };
  // A label's middle may be a link, and a switch's label may have no size of its own.
  const nodes = [this, ...labels.flatMap((label) => [label, ...label.childNodes])];
  // A frame cannot tell whether it is in view itself.
  const inView = window === top && nodes.find((node) => !obstacle(node));
  if (inView) return inView;
  const faults = [];
  for (const node of nodes) {
    elementOf(node).scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    faults.push(obstacle(node));
    if (!faults.at(-1)) return node;
  }
  return faults.slice(0, 2).join(", and its label ");
}
