// Brings a node into view. Says what would keep a click from it, if anything.
function () {
  if (!this.isConnected) return "is no longer on the page";
  const element = this.nodeType === Node.ELEMENT_NODE ? this : this.parentElement;
  if (element.closest(":disabled, [aria-disabled=true]")) return "is disabled";
  if (element.matches("option") && !element.getClientRects().length) return "is an option: use browser_select";
  const range = this.ownerDocument.createRange();
  range.selectNode(this);
  const obstacle = () => {
    const box = [...(element === this ? this : range).getClientRects()].find((it) => it.width && it.height);
    if (!box) return "is not visible";
    const hit = element.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    if (!hit) return "is out of view";
    if (element.contains(hit) || hit.contains(element) || hit.closest("label")?.control === element) return "";
    return `is covered by ${hit.cloneNode().outerHTML.slice(0, 200)}`;
  };
  // A frame cannot tell whether it is in view itself.
  if (window === top && !obstacle()) return "";
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return obstacle();
}
