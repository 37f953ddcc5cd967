// Charts of points and lines. An axis is {name, format, base} if logarithmic, and {name, format,
// top} if linear from zero.

const CHART = {
  height: 220,
  left: 58,
  right: 14,
  top: 8,
  bottom: 36
};

const MARKS = {
  rehearsed: {sign: '\u25CF', path: 'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0', isFilled: true},
  typed: {sign: '\u25A0', path: 'M-3.5 -3.5h7v7h-7z', isFilled: true},
  recorded: {sign: '\u25B2', path: 'M0 -5L4.5 3.5H-4.5z', isFilled: true},
  fitted: {sign: '\u25CB', path: 'M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0', isFilled: false},
  measured: {sign: '\u2715', path: 'M-5 -5L5 5M-5 5L5 -5', isFilled: false},
};

function logarithmicScale(values, base, mostTicks) {
  const exponents = values.map(value => Math.log(value) / Math.log(base));
  const low = Math.floor(Math.min(...exponents) + 1e-9);
  const high = Math.max(low + 1, Math.ceil(Math.max(...exponents) - 1e-9));
  const ticks = [];
  for (let i = low; i <= high; i += Math.ceil((high - low + 1) / mostTicks)) ticks.push(base ** i);
  return {ticks, share: value => (Math.log(value) / Math.log(base) - low) / (high - low)};
}

function linearScale(values, top) {
  const step = Math.ceil(Math.max(top, ...values) / top - 0.25) * top / 5;
  const high = Math.max(5 * step, ...values);
  return {ticks: [0, 1, 2, 3, 4, 5].map(i => i * step), share: value => value / high};
}

/** Draws the axes, and returns the picture with the functions that place values in it. */
function frame(width, x, y, xScale, yScale) {
  const right = width - CHART.right;
  const bottom = CHART.height - CHART.bottom;
  const toX = value => CHART.left + xScale.share(value) * (right - CHART.left);
  const toY = value => bottom - yScale.share(value) * (bottom - CHART.top);
  const label = (axis, value) => withoutTrailingZeros(axis.format(value));
  const picture = shape(
      'svg',
      {width, height: CHART.height, role: 'img', 'aria-label': `${y.name} against ${x.name}`},
      yScale.ticks.map(
          tick =>
              [shape(
                   'line',
                   {class: 'grid', x1: CHART.left, x2: right, y1: toY(tick), y2: toY(tick)}),
               shape(
                   'text', {x: CHART.left - 6, y: toY(tick) + 4, 'text-anchor': 'end'},
                   label(y, tick)),
  ]),
      xScale.ticks.map(
          tick => shape(
              'text', {
                x: toX(tick),
                y: bottom + 16,
                'text-anchor': toX(tick) > right - 8 ? 'end' : 'middle'
              },
              label(x, tick))),
      shape(
          'text', {x: (CHART.left + right) / 2, y: CHART.height - 4, 'text-anchor': 'middle'},
          x.name));
  return {picture, toX, toY};
}

/** A line is {colour, points: [{x, y, mark, tip, low, high}], dash, isUnjoined}. */
function lineChart(width, x, y, lines) {
  const fits = (axis, value) => Number.isFinite(value) && (value > 0 || !axis.base);
  const drawn = lines.map(
      line =>
          ({...line, points: line.points.filter(point => fits(x, point.x) && fits(y, point.y))}));
  const all = drawn.flatMap(line => line.points);
  if (all.length === 0) return note('Nothing to draw.');
  const scaleOf = (axis, values, mostTicks) =>
      axis.base ? logarithmicScale(values, axis.base, mostTicks) : linearScale(values, axis.top);
  const heights =
      all.flatMap(point => [point.y, point.low, point.high]).filter(value => fits(y, value));
  const {picture, toX, toY} = frame(
      width, x, y,
      scaleOf(x, all.map(point => point.x), Math.max(2, Math.floor((width - CHART.left) / 44))),
      scaleOf(y, heights, 7));

  for (const {colour, points, dash, isUnjoined} of drawn) {
    const stroke = `var(--${colour})`;
    if (!isUnjoined) {
      picture.append(shape('polyline', {
        fill: 'none',
        stroke,
        'stroke-width': 1.5,
        'stroke-dasharray': dash,
        points: points.map(point => `${toX(point.x)},${toY(point.y)}`).join(' ')
      }));
    }
    for (const point of points.filter(each => each.mark)) {
      if (point.low > 0 && fits(y, point.high)) {
        picture.append(shape('line', {
          stroke,
          opacity: 0.3,
          'stroke-width': 3,
          x1: toX(point.x),
          x2: toX(point.x),
          y1: toY(point.low),
          y2: toY(point.high)
        }));
      }
      const mark = MARKS[point.mark];
      picture.append(shape(
          'g', {
            'data-mark': point.mark,
            transform: `translate(${toX(point.x)} ${toY(point.y)})`,
            ...tooltip(() => point.tip)
          },
          shape('circle', {r: 8, fill: 'transparent'}), shape('path', {
            d: mark.path,
            stroke,
            'stroke-width': 1.5,
            fill: mark.isFilled ? stroke : 'var(--card)'
          })));
    }
  }
  return picture;
}

/** A column is {label, breakdown}. */
function shareChart(width, xName, columns) {
  const every = Math.ceil(columns.length / Math.max(1, Math.floor((width - CHART.left) / 40)));
  const {picture, toX, toY} = frame(
      width, {name: xName, format: i => columns[i].label}, {name: 'share', format: formatShare}, {
        ticks: [...columns.keys()].filter(i => i % every === 0),
        share: i => (i + 0.5) / columns.length
      },
      linearScale([], 1));
  const breadth = Math.min(44, 0.8 * (toX(1) - toX(0)));
  columns.forEach(({label, breakdown}, i) => {
    let below = 0;
    for (const {key, name} of PARTS) {
      const share = breakdown[key] / totalOf(breakdown);
      if (!(share > 0)) continue;
      picture.append(shape('rect', {
        x: toX(i) - breadth / 2,
        width: breadth,
        y: toY(below + share),
        height: toY(0) - toY(share),
        fill: `var(--${key})`,
        ...tooltip(() => `${label} ${xName}\n${name}: ${formatShare(share)}`)
      }));
      below += share;
    }
  });
  return picture;
}

/** Lays out a grid of {title, draw(width)} in `parent`, and draws each once its width is known. */
function addCharts(parent, charts) {
  const cells = charts.map(({title}) => element('div', {}, element('h3', {}, title)));
  parent.append(element('div', {class: 'charts'}, cells));
  cells.forEach((cell, i) => fill(cell, {}, [charts[i].draw(Math.max(200, cell.clientWidth))]));
}
