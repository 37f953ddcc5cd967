// The communication matrix, as a heat map of the bytes by sender and receiver.

function showHeatMap({run}) {
  const parent = show('heat-map', element('h3', {}, 'Who sends to whom'));
  const most = run.traffic?.bytes.reduce((a, b) => Math.max(a, b), 0);
  if (!(most > 0)) {
    parent.append(note(
        run.traffic ? 'No rank sent anything to another.' :
                      'This needs a recorded run that finished.'));
    return;
  }
  const {side, bytes, ranks_per_cell: perCell} = run.traffic;
  const margin = 44;
  const size = Math.max(200, Math.min(320, parent.clientWidth));
  const cell = (size - margin) / side;
  const ranksOf = i => {
    const last = Math.min(run.p, (i + 1) * perCell) - 1;
    return last === i * perCell ? `rank ${last}` : `ranks ${i * perCell} to ${last}`;
  };
  const canvas = element('canvas', {
    role: 'img',
    'aria-label': 'Bytes by sender and receiver',
    ...tooltip(event => {
      const [x, y] = pointerIn(canvas, event);
      const [from, to] = [Math.floor(y / cell), Math.floor((x - margin) / cell)];
      if (to < 0 || to >= side || from < 0 || from >= side) return null;
      return `From ${ranksOf(from)}\nto ${ranksOf(to)}\n${formatBytes(bytes[from * side + to])}`;
    })
  });

  const context = prepareCanvas(canvas, size, size - 10);
  context.fillStyle = colourOf('page');
  context.fillRect(margin, 0, size - margin, size - margin);
  context.fillStyle = colourOf('communication');
  const edge = i => Math.round(i * cell);
  bytes.forEach((amount, i) => {
    const [from, to] = [Math.floor(i / side), i % side];
    // The square root keeps light traffic visible beside heavy traffic.
    context.globalAlpha = amount > 0 ? 0.08 + 0.92 * Math.sqrt(amount / most) : 0;
    context.fillRect(
        margin + edge(to), edge(from), edge(to + 1) - edge(to), edge(from + 1) - edge(from));
  });
  context.globalAlpha = 1;
  context.fillStyle = colourOf('faint');
  for (let i = 0; i < side; i += Math.ceil(side / (run.p > 99 ? 4 : 8))) {
    context.textAlign = 'right';
    context.fillText(i * perCell, margin - 5, Math.max(6, (i + 0.5) * cell));
    context.textAlign = 'center';
    context.fillText(i * perCell, margin + (i + 0.5) * cell, size - margin + 10);
  }
  context.fillText('rows send, columns receive', (size + margin) / 2, size - margin + 26);
  parent.append(
      canvas,
      note(`Over the whole run. The strongest colour is ${
          formatBytes(most)}; shades go by the square root.`));
}
