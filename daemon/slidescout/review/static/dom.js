// Build elements. Text goes in only as text, so no file's or person's name can become markup.

const SVG = "http://www.w3.org/2000/svg";

export function byId(id) {
  return document.getElementById(id);
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function icon(name) {
  const use = document.createElementNS(SVG, "use");
  use.setAttribute("href", `#i-${name}`);
  const svg = document.createElementNS(SVG, "svg");
  svg.append(use);
  return svg;
}

export function colourOf(layer) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${layer}`);
}
