// Each law of a model, drawn against the runs that it was found from.

const LAW_AXES = {
  S: {name: 'supersteps', format: formatCount},
  W: {name: 'flops', format: formatCount},
  H: {name: 'words', format: formatCount},
  compute: {name: 'compute time', format: formatSeconds},
  memory: {name: 'memory', format: formatBytes},
  buffers: {name: 'buffers', format: formatBytes},
  device_memory: {name: 'device memory', format: formatBytes},
  count: {name: 'count', format: formatCount},
  flops: {name: 'flops', format: formatCount},
  bytes: {name: 'bytes', format: formatBytes},
};

function lineNames(seen) { return [...new Set(seen.map(([line]) => line))]; }

function lawLines({name, seen, asked}, axis, names) {
  const {format} = LAW_AXES[name];
  const lines = names.flatMap((line, place) => {
    const runs = seen.filter(([other]) => other === line).sort((a, b) => a[1] - b[1]);
    const colour = lineColour(place);
    const where = x => [`${axis} = ${x}`, line].filter(Boolean).join(', ');
    return [
      {colour, points: runs.map(([, x, , y]) => ({x, y}))},
      {
        colour,
        isUnjoined: true,
        points: runs.map(([, x, y, law]) => ({
                           x,
                           y,
                           mark: 'rehearsed',
                           tip: `${where(x)}\nthe run: ${format(y)}\nthe law: ${format(law)}`
                         }))
      },
    ];
  });
  const points = asked.map(([x, y, low, high]) => ({
                             x,
                             y,
                             low,
                             high,
                             mark: 'fitted',
                             tip: `${axis} = ${x}: ${format(y)}\n${format(low)} to ${format(high)}`
                           }));
  return [...lines, {colour: 'ink', dash: '4 3', points}];
}

function lawCharts(parent, plots, axis) {
  const x = {name: axis === 'p' ? 'ranks' : axis, format: formatCount, base: 2};
  const names = lineNames(plots.flatMap(plot => plot.seen));
  addCharts(
      parent,
      plots.map(
          plot => ({
            title: [plot.name, plot.verdict].filter(Boolean).join(': '),
            draw: width =>
                [lineChart(
                     width, x, {...LAW_AXES[plot.name], base: 10}, lawLines(plot, axis, names)),
                 note(plot.formula)]
          })));
  if (names.length > 1)
    parent.append(legend(names.map((name, place) => ({key: lineColour(place), name}))));
}

function showLaws({data}) {
  const parent = show('laws');
  parent.parentElement.hidden = !data.laws;
  if (!data.laws) return;
  const {axis, groups, left_out: leftOut} = data.laws;
  for (const [place, {title, plots}] of groups.filter(group => group.plots.length > 0).entries()) {
    const details = element('details', {}, element('summary', {}, title));
    // A chart needs its width, which it has only once it is shown.
    const draw = () =>
        details.open && details.children.length === 1 && lawCharts(details, plots, axis);
    details.addEventListener('toggle', draw);
    parent.append(details);
    details.open = place < 4;
    draw();
  }
  parent.append(note(
      'Dots are the runs, and lines the law at each of their sizes. Rings are what was asked about, with ' +
      'its interval; unknown ones are left out. After a name: the error at the largest runs when fitted ' +
      'to the smaller, and +N if N other laws fit as well.' +
      (leftOut > 0 ? ` ${leftOut} lighter labels are left out.` : '')));
}
