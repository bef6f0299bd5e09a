// DOM and formatting helpers. Strings are inserted as text nodes, and never parsed as HTML.

export const getElement = (id) => document.getElementById(id);

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function createFaceButton(url, label, detail, onclick) {
  const image = createElement("img", { loading: "lazy", src: url, alt: "" });
  const labelNodes = label.split(/(_)/).flatMap((word) => [word, createElement("wbr")]);
  return createElement("button", { onclick }, image, ...labelNodes, createElement("small", {}, detail));
}

/** Renders `buttons`, the first of `totalCount` items, as one tab stop with arrow key navigation. */
export function renderButtonGrid(grid, buttons, totalCount) {
  const omittedCount = totalCount - buttons.length;
  const footer = omittedCount ? `and ${omittedCount.toLocaleString("en")} more` : totalCount ? "" : "Nobody";
  grid.replaceChildren(...buttons, createElement("small", {}, footer));
  buttons.forEach((button, index) => (button.tabIndex = index ? -1 : 0));
  grid.onkeydown = (event) => {
    const columnCount = buttons.filter((button) => button.offsetTop === buttons[0].offsetTop).length;
    const offset = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: columnCount, ArrowUp: -columnCount }[event.key];
    if (!offset) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target) + offset]?.focus();
  };
}

/** An empty `message` hides the alert. */
export function showError(message) {
  Object.assign(getElement("error"), { textContent: message, hidden: !message });
}

export const formatDistance = (distance) => distance.toFixed(distance < 10 ? 3 : 0);

export const pluralize = (count, singular, plural = `${singular}s`) => `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
