// Readies a field for `text` to be typed over what it holds, or for keys if that is null.
// Says "" if it is ready, "set" if it has taken the text without keys, or else what is wrong.
function (text) {
  if (!this.isConnected) return "is no longer on the page";
  const element = this.nodeType === Node.ELEMENT_NODE ? this : this.parentElement;
  if (element.matches(":disabled")) return "is disabled";
  element.focus();
  if (text === null) return "";
  if (element.isContentEditable) {
    getSelection().selectAllChildren(element);
    return "";
  }
  if (!element.matches("input, textarea") || /^(button|checkbox|file|image|radio|reset|submit)$/.test(element.type)) {
    return "takes no text";
  }
  if (element.readOnly) return "is read-only";
  if (!/^(color|date|datetime-local|month|range|time|week)$/.test(element.type)) {
    element.select();
    return "";
  }
  // Past the setter with which React tells its own changes from the user's.
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(element, text);
  if (element.value !== text) return `does not take that as a ${element.type}`;
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
  return "set";
}
