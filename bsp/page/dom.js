// Elements, colours and the tooltip. Text only ever enters the page as a text node.

const PARTS = [
  {key: 'work', name: 'work (w/r)'},
  {key: 'imbalance', name: 'imbalance'},
  {key: 'communication', name: 'communication (g*h)'},
  {key: 'latency', name: 'latency (l)'},
];

/** Only a measured run inside a host application has the last part. */
function partsOf(breakdown) {
  return breakdown.host ? [...PARTS, {key: 'host', name: 'late host'}] : PARTS;
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      node.addEventListener(name, value);
    } else if (value !== undefined) {
      node.setAttribute(name, value);
    }
  }
  node.append(...children.flat(Infinity).filter(child => child || child === 0));
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function show(id, ...children) {
  const node = document.getElementById(id);
  node.replaceChildren();
  return fill(node, {}, children);
}

function note(text) { return element('p', {class: 'note'}, text); }

/** Resolves a CSS colour variable, since a canvas cannot use var(). */
function colourOf(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function legend(entries) {
  return element(
      'div', {class: 'legend'},
      entries.map(
          ({key, name}) => element(
              'span', {},
              key && element('span', {class: 'swatch', style: `background: var(--${key})`}),
              name)));
}

/** Attributes that show `describe(event)` beside the pointer. */
function tooltip(describe) {
  const tip = document.getElementById('tooltip');
  const move = event => {
    tip.textContent = describe(event) ?? '';
    tip.hidden = tip.textContent === '';
    tip.style.left = '0';
    const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, room))}px`;
    tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - 10)}px`;
  };
  return {pointermove: move, pointerdown: move, pointerleave: () => tip.hidden = true};
}

/** Sizes a canvas in CSS pixels, and returns its context. */
function prepareCanvas(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '11px system-ui, sans-serif';
  context.textBaseline = 'middle';
  return context;
}

function pointerIn(node, event) {
  const box = node.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

function rowName(row) { return row.phase ? `${row.phase}/${row.label}` : row.label; }

function totalOf(breakdown) {
  return partsOf(breakdown).reduce((sum, {key}) => sum + breakdown[key], 0);
}
