// Ranks against time, with zoom.

const ACTIVITIES = [
  {key: 'work', name: 'compute'},
  {key: 'imbalance', name: 'wait'},
  {key: 'communication', name: 'transfer'},
];
const OVERLAP = {
  key: 'line-2',
  name: 'compute while data is under way'
};

class TimelineView {
  static LEFT = 44;
  static MEAN_LANE = 30;
  static TOP = 38;
  static AXIS = 34;

  constructor(timeline, rows, width) {
    this.rows = rows;
    this.width = width;
    let clock = 0;
    this.slices = timeline.slices.map(
        ([step, count, ...parts]) =>
            ({step, count, parts, start: clock, end: clock += parts[0] + parts[1] + parts[2]}));
    this.spans = timeline.spans.map(([
                                      rank, step, row, start, compute, send, wait, receive,
                                      overlap = 0
                                    ]) => {
      const parts = [compute - overlap, send, overlap, wait, receive];
      return {rank, step, row, start, parts, overlap, end: parts.reduce((a, b) => a + b, start)};
    });
    this.end = this.spans.reduce((latest, span) => Math.max(latest, span.end), clock) || 1e-9;
    const ranks = [...new Set(this.spans.map(span => span.rank))].sort((a, b) => a - b);
    this.lanes = new Map(ranks.map((rank, lane) => [rank, lane]));
    this.laneHeight = Math.max(4, Math.min(30, Math.floor(300 / ranks.length)));
    this.height = TimelineView.TOP + ranks.length * this.laneHeight + TimelineView.AXIS;
    this.canvas = element('canvas', {
      role: 'img',
      'aria-label': 'Ranks against time',
      ...tooltip(event => this.describe(event))
    });
    this.listen();
  }

  /** The runs of consecutive supersteps in the sample. */
  stretches() {
    const all = [];
    for (const {step, start, end} of this.spans) {
      if (all.length === 0 || step > all.at(-1).last + 1) all.push({first: step, start, end});
      const stretch = all.at(-1);
      Object.assign(
          stretch,
          {last: step, start: Math.min(stretch.start, start), end: Math.max(stretch.end, end)});
    }
    return all;
  }

  listen() {
    const on = (name, handler) => this.canvas.addEventListener(name, handler, {passive: false});
    let grabbed = null;
    on('pointerdown', event => grabbed = this.timeAt(event));
    on('pointermove', event => {
      if (grabbed === null || event.buttons === 0) return;
      const shift = grabbed - this.timeAt(event);
      this.setView(this.from + shift, this.to + shift);
    });
    for (const name of ['pointerup', 'pointerleave']) on(name, () => grabbed = null);
    on('dblclick', event => this.zoom(3, this.timeAt(event)));
    on('wheel', event => {
      // A plain turn of the wheel still scrolls the page.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.3 : 1 / 1.3, this.timeAt(event));
    });
  }

  timeAt(event) {
    const share =
        (pointerIn(this.canvas, event)[0] - TimelineView.LEFT) / (this.width - TimelineView.LEFT);
    return this.from + share * (this.to - this.from);
  }

  zoom(factor, centre = (this.from + this.to) / 2) {
    this.setView(centre - (centre - this.from) / factor, centre + (this.to - centre) / factor);
  }

  setView(from, to) {
    const length = Math.min(this.end, Math.max(to - from, this.end * 1e-10));
    this.from = Math.max(0, Math.min(from, this.end - length));
    this.to = this.from + length;
    Object.assign(this.canvas.dataset, {from: this.from, to: this.to});
    this.draw();
  }

  draw() {
    const {LEFT, MEAN_LANE, TOP} = TimelineView;
    const context = prepareCanvas(this.canvas, this.width, this.height);
    const [compute, wait, transfer] = ACTIVITIES.map(({key}) => colourOf(key));
    const overlap = colourOf(OVERLAP.key);
    const toX = time => LEFT +
        Math.max(0, Math.min(1, (time - this.from) / (this.to - this.from))) * (this.width - LEFT);
    const paint = (colour, start, end, y, height) => {
      context.fillStyle = colour;
      context.fillRect(toX(start), y, toX(end) - toX(start), height);
    };
    const isInView = ({start, end}) => end > this.from && start < this.to;
    paint(colourOf('page'), this.from, this.to, TOP, this.lanes.size * this.laneHeight);
    for (const {start, end, parts} of this.slices.filter(isInView)) {
      let y = MEAN_LANE;
      [compute, wait, transfer].forEach((colour, i) => {
        const height = MEAN_LANE * parts[i] / (end - start);
        paint(colour, start, end + (this.to - this.from) / this.width, y -= height, height);
      });
    }
    for (const {rank, start, parts} of this.spans.filter(isInView)) {
      let time = start;
      const y = TOP + this.lanes.get(rank) * this.laneHeight;
      [compute, transfer, overlap, wait, transfer].forEach(
          (colour, i) => paint(colour, time, time += parts[i], y, this.laneHeight - 1));
    }
    this.drawLabels(context);
  }

  drawLabels(context) {
    const {LEFT, MEAN_LANE, TOP, AXIS} = TimelineView;
    context.fillStyle = colourOf('faint');
    context.textAlign = 'right';
    context.fillText('mean', LEFT - 6, MEAN_LANE / 2);
    for (const [rank, lane] of this.lanes) {
      if (lane % Math.ceil(14 / this.laneHeight) === 0)
        context.fillText(rank, LEFT - 6, TOP + (lane + 0.5) * this.laneHeight);
    }
    const length = this.to - this.from;
    const rough = length * 80 / (this.width - LEFT);
    const decade = 10 ** Math.floor(Math.log10(rough));
    const step = decade * [1, 2, 5, 10].find(factor => factor * decade >= rough);
    const y = this.height - AXIS;
    context.textAlign = 'left';
    for (let time = 0; time < length * (1 - 40 / this.width); time += step) {
      const x = LEFT + time / length * (this.width - LEFT);
      context.fillRect(x, y, 1, 14);
      context.fillText(withoutTrailingZeros(formatSeconds(time)), x + 4, y + 10);
    }
    context.fillText(
        `ranks against time${this.from > 0 ? `, from ${formatSeconds(this.from)} on` : ''}`, LEFT,
        y + 26);
  }

  describe(event) {
    const time = this.timeAt(event);
    const y = pointerIn(this.canvas, event)[1];
    const holds = ({start, end}) => start <= time && time < end && time >= this.from;
    const times = parts =>
        ACTIVITIES.map(({name}, i) => `${name} ${formatSeconds(parts[i])}`).join(', ');
    if (y < TimelineView.TOP) {
      const slice = this.slices.find(holds);
      return slice &&
          `Supersteps ${slice.step} to ${slice.step + slice.count - 1}, mean of all ranks\n${
                 times(slice.parts)}`;
    }
    const lane = Math.floor((y - TimelineView.TOP) / this.laneHeight);
    const span = this.spans.find(each => this.lanes.get(each.rank) === lane && holds(each));
    if (!span) return null;
    const [before, send, overlap, wait, receive] = span.parts;
    const row = this.rows[span.row];
    return `Rank ${span.rank}, superstep ${span.step}\n${rowName(row)} ${row.source}\n${times([
      before + overlap, wait, send + receive
    ])}${overlap > 0 ? `\n${OVERLAP.name} ${formatSeconds(overlap)}` : ''}`;
  }
}

function showTimeline({data, run, on_machine, machine}) {
  const timeline = run.measured?.timeline ?? on_machine.timeline;
  if (!timeline) {
    show(
        'timeline', element('h3', {}, 'Timeline'),
        note(run.origin === 'fitted' ? 'A model has no timeline.' : 'There is none for this run.'));
    return;
  }
  const basis =
      run.measured?.timeline ? 'as measured' : `as predicted on ${data.machines[machine].name}`;
  const parent = show('timeline', element('h3', {}, `Timeline, ${basis}`));
  const view = new TimelineView(timeline, run.rows, Math.max(200, parent.clientWidth));
  const stretches = [
    ...view.stretches().map(
        stretch => ({...stretch, name: `supersteps ${stretch.first} to ${stretch.last}`})),
    {start: 0, end: view.end, name: 'the whole run'},
  ];
  const choose = () => view.setView(stretches[choice.value].start, stretches[choice.value].end);
  const choice = element(
      'select', {id: 'stretch', 'aria-label': 'Part of the run', change: choose},
      stretches.map(({name}, value) => element('option', {value}, name)));
  parent.append(
      element(
          'div', {class: 'controls'}, choice,
          element('button', {id: 'zoom-in', click: () => view.zoom(2)}, 'Zoom in'),
          element('button', {id: 'zoom-out', click: () => view.zoom(0.5)}, 'Zoom out'),
          element('button', {id: 'zoom-reset', click: choose}, 'Reset')),
      view.canvas,
      legend(view.spans.some(span => span.overlap > 0) ? [...ACTIVITIES, OVERLAP] : ACTIVITIES),
      note(
          'Drag to move; double-click, or turn the wheel with Ctrl, to zoom. Transfer includes the barrier.'));
  choose();
}
