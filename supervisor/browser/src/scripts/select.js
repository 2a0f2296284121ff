// Chooses options by their labels or values. Says what is wrong, if anything.
function (wanted) {
  if (!this.isConnected) return "is no longer on the page";
  const list = this.closest?.("select");
  if (!list) return "is not a <select>: click it, and then the option";
  if (list.matches(":disabled")) return "is disabled";
  if (!list.multiple && wanted.length !== 1) return "takes one option";
  const options = [...list.options].filter((it) => !it.matches(":disabled"));
  const chosen = wanted.map((name) => options.find((it) => it.label === name) ?? options.find((it) => it.value === name));
  if (chosen.includes(undefined)) return `has only the options ${JSON.stringify(options.map((it) => it.label))}`;
  list.focus();
  list.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true }));
  return "";
}
