// Fits to the page whatever is wider than it. Chromium would shrink every page by up to a third,
// and cut off the rest.

const LONG_WORD = /\S{20}/;
const NUMBER = /^\P{L}{1,24}$/u;
// In millimetres.
const PAPERS = {
  a3: [297, 420], a4: [210, 297], a5: [148, 210], b4: [250, 353], b5: [176, 250],
  letter: [216, 279], legal: [216, 356], ledger: [279, 432],
};
const MEDIA = { print: "all", screen: "speech" };
const page = document.documentElement;

// With what sticks out of it.
function widthOf(box) {
  const isCropped = /hidden|clip/.test(getComputedStyle(box).overflowX);
  const spill = isCropped || !box.offsetWidth ? 1 : box.scrollWidth / box.offsetWidth;
  return box.getBoundingClientRect().width * Math.max(1, spill);
}

// An inline parent has none to give, and is fitted as a whole.
function roomFor({ parentElement: parent }) {
  const { paddingLeft, paddingRight } = getComputedStyle(parent);
  return parent.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
}

function isTooWide(box) {
  const { left, right } = box.getBoundingClientRect();
  const [width, room] = [widthOf(box), roomFor(box)];
  const leavesPage = left + width > page.offsetWidth + 1 || right - width < -1;
  return leavesPage && room > 0 && width > room + 1;
}

// All at once, since each change of a class costs a layout of the whole document.
function markCells() {
  for (const cell of document.querySelectorAll("th, td")) {
    const text = cell.textContent.trim();
    if (NUMBER.test(text)) cell.classList.add("stell-number");
    else if (LONG_WORD.test(text)) cell.classList.add("stell-long");
  }
}

function shrink(box) {
  // A width in percent would not follow the zoom.
  Object.assign(box.style, { width: `${widthOf(box)}px`, maxWidth: "none", boxSizing: "border-box" });
  // Type and rules do not scale evenly, so one step may fall short.
  for (let step = 0, zoom = 1; step < 8 && isTooWide(box); step++) {
    zoom *= roomFor(box) / widthOf(box);
    box.style.zoom = zoom;
  }
}

// Makes the rules for print hold already, and gathers what those for every page declare. A sheet that
// the page does not hold was not loaded, and throws if it is read.
function adopt(rules, declared) {
  for (const rule of rules) {
    if (rule.media) rule.media.mediaText = rule.media.mediaText.replace(/screen|print/g, (it) => MEDIA[it]);
    if (rule.media && !matchMedia(rule.media.mediaText).matches) continue;
    if (rule instanceof CSSPageRule && !rule.selectorText) {
      for (const name in declared) declared[name] = rule.style.getPropertyValue(name) || declared[name];
    }
    if (!rule.href || rule.href.startsWith("data:")) adopt(rule.cssRules ?? [], declared);
  }
  return declared;
}

function widthBetweenMargins({ size, "margin-left": left, "margin-right": right }) {
  const words = size.toLowerCase().split(" ");
  const sides = words.map((word) => PAPERS[word]).find(Boolean) ?? PAPERS.letter;
  const paper = /^[a-z]/.test(words[0]) ? `${sides[Number(words.includes("landscape"))]}mm` : words[0];
  const length = (margin) => margin.replace("auto", "0px").replace("%", ` / 100 * ${paper}`);
  return `calc(${paper} - ${length(left)} - ${length(right)})`;
}

// Chromium counts the pages before it tells a script that it is printing, and drops any that are
// added then. So the document is laid out here, at the width of its paper.
addEventListener("load", () => {
  if (getComputedStyle(document.body).writingMode !== "horizontal-tb") return;
  markCells();
  page.style.width = widthBetweenMargins(adopt(document.styleSheets, { size: "", "margin-left": "", "margin-right": "" }));
  // The innermost go first, so that nothing shrinks for the sake of one of its parts.
  for (const box of [...document.querySelectorAll("body, body :not(svg *)")].reverse()) {
    // Margins and addresses give way before the type does, and numbers never.
    if (box instanceof HTMLTableElement && isTooWide(box)) box.classList.add("stell-tight");
    if (isTooWide(box)) shrink(box);
  }
  page.style.width = "";
});
