// The machine section: the probe's measurements, with the curves that the models use.

function superstepChart(width, {g, l, probe}) {
  const points = probe?.points ?? [];
  const mostWords = points.reduce((most, [h]) => Math.max(most, h), 1e6);
  const line =
      Array.from({length: 49}, (_, i) => mostWords ** (i / 48)).map(h => ({x: h, y: g * h + l}));
  return [
    lineChart(
        width, {name: 'h, in words', format: formatCount, base: 10},
        {name: 'time', format: formatSeconds, base: 10},
        [
          {colour: 'line-1', points: line},
          {
            colour: 'ink',
            isUnjoined: true,
            points: points.map(
                ([h, seconds]) => ({
                  x: Math.max(h, 1),
                  y: seconds,
                  mark: 'measured',
                  tip: `h = ${h}: ${formatSeconds(seconds)}\ng*h + l: ${formatSeconds(g * h + l)}`
                }))
          },
        ]),
    legend([
      {key: 'line-1', name: 'g*h + l'},
      ...(probe ? [{name: `${MARKS.measured.sign} probed; h = 0 stands at 1`}] : [])
    ]),
  ];
}

/**
 * A chart of `curves`, each [name, pairs]. It skips those without pairs, and is false if none is
 * left.
 */
function curveChart(title, xName, format, curves, isProbed) {
  const known = curves.filter(([, pairs]) => pairs);
  const lines = known.map(([name, pairs], i) => ({
                            colour: lineColour(i),
                            points: pairs.map(([x, y]) => ({
                                                x,
                                                y,
                                                mark: isProbed ? 'measured' : 'typed',
                                                tip: `${name}\n${formatBytes(x)}: ${format(y)}`
                                              }))
                          }));
  return known.length > 0 && {
    title,
    draw: width =>
        [lineChart(
             width, {name: xName, format: formatBytes, base: 4}, {name: title, format, base: 10},
             lines),
         legend(known.map(([name], i) => ({key: lineColour(i), name}))),
  ]
  };
}

function showMachine({data, machine: place, on_machine, run}) {
  const machine = data.machines[place];
  const {node, inside, between, probe} = machine;
  const {r, g, l} = on_machine.prediction.machine;
  const parent = show(
      'machine-charts',
      element(
          'p', {}, element('strong', {}, machine.name),
          ` at ${run.p} ranks: r = ${formatRate(r, 'flop/s')}, ` +
              `g = ${formatSeconds(g)} a word, l = ${formatSeconds(l)}.`,
          probe ? ` Probed on ${machine.p} ranks.` : '',
          machine.source && ` Source: ${machine.source}.`));
  addCharts(parent, [
    {title: 'A superstep', draw: width => superstepChart(width, probe ? machine : {g, l})},
    curveChart(
        'A message, beyond the barrier', 'its size', formatSeconds,
        [['inside a node', inside?.message], ['between nodes', between?.message]], probe),
    curveChart(
        'Memory bandwidth of a rank', 'working set', rate => formatRate(rate, 'B/s'),
        [['all ranks busy', node?.bandwidth], ['alone', node?.bandwidth_alone]], probe),
  ].filter(Boolean));
  parent.append(...(probe?.not_measured ?? []).map(text => note(`Not measured: ${text}.`)));
  parent.append(...(machine.assumed ?? []).map(text => note(`Assumed ${text}.`)));
}
