// Time, speed-up and efficiency against the number of ranks.

const ORIGINS = {
  rehearsed: 'predicted from a rehearsal',
  recorded: 'predicted from a real run',
  typed: 'predicted from a ledger without times',
  fitted: 'predicted from fitted laws',
  measured: 'measured',
};

function lineColour(machine) { return `line-${machine % 5}`; }

function scalingPoint(name, values) {
  const {p, mark, time, speedup, efficiency, nodes, node_hours: hours, fits_in_memory: fits} =
      values;
  const tip = [
    `${name}, ${p} ranks: ${ORIGINS[mark]}`,
    `${formatSeconds(time)}, speed-up ${formatCount(speedup ?? NaN)}, efficiency ${
        formatShare(efficiency)}`,
    nodes &&
        `${nodes} node${nodes === 1 ? '' : 's'}, ${
            formatExact(Number(hours?.toPrecision(3)))} node-hours`,
    fits === false && 'does not fit in memory',
  ];
  return {...values, tip: tip.filter(Boolean).join('\n')};
}

/** Keeps the first item for each number of ranks. The items are sorted by p. */
function oncePerCount(items) {
  return items.filter((item, i) => i === 0 || item.p !== items[i - 1].p);
}

function predictedCurves(data, series) {
  return data.machines.flatMap(({name}, machine) => {
    const points = series.runs.map((place, i) => {
      const run = data.runs[place];
      const {predicted_seconds: time, interval_seconds: interval} =
          run.on_machines[machine].prediction;
      const mark = run.origin === 'measured' ? 'recorded' : run.origin;
      return scalingPoint(name, {...series.scalings[machine][i], p: run.p, mark, time, interval});
    });
    const colour = lineColour(machine);
    return [
      {colour, points: points.filter(point => point.mark === 'fitted'), dash: '4 3'},
      {colour, points: oncePerCount(points.filter(point => point.mark !== 'fitted'))},
    ];
  });
}

function measuredCurve(runs, isWeak) {
  const measured = runs.filter(run => run.measured);
  const timeOf = run => run.on_machines[0].prediction.measured_seconds;
  const points = measured.map(run => {
    const gain = measured.length > 1 ? timeOf(measured[0]) / timeOf(run) : NaN;
    const speedup = gain * (isWeak ? run : measured[0]).p;
    return scalingPoint(
        'The real run',
        {p: run.p, mark: 'measured', time: timeOf(run), speedup, efficiency: speedup / run.p});
  });
  return {colour: 'ink', points, isUnjoined: true};
}

function showScaling({data, run, machine}) {
  const series = data.series[run.series];
  const runs = series.runs.map(place => data.runs[place]);
  const ends = [runs[0].p, runs.at(-1).p];
  if (ends[0] === ends[1] && data.machines.length === 1) {
    show(
        'scaling',
        note(
            'There is one rank count only. For scaling, report on the folder that ' +
            '"bsp rehearse --ranks 1..256 -o FOLDER -- PROGRAM" fills, or on a model from "bsp fit".'));
    return;
  }
  const curves = [...predictedCurves(data, series), measuredCurve(runs, series.weak)];
  if (!curves.some(curve => curve.points.some(point => Number.isFinite(point.time)))) {
    show('scaling', note('The time is unknown at every rank count.'));
    return;
  }
  const linesOf = key => curves.map(curve => ({
                                      ...curve,
                                      points: curve.points.map(point => {
                                        const [low, high] = key === 'time' && point.interval || [];
                                        return {...point, x: point.p, y: point[key], low, high};
                                      })
                                    }));
  const guide = y => ({colour: 'faint', dash: '1 3', points: ends.map(x => ({x, y: y(x)}))});
  const ranks = {name: 'ranks', format: formatCount, base: 2};
  const columns = oncePerCount(runs).map(
      each => ({label: formatCount(each.p), breakdown: each.on_machines[machine].breakdown}));

  const parent = show('scaling');
  addCharts(parent, [
    {
      title: 'Time',
      draw: width =>
          lineChart(width, ranks, {name: 'time', format: formatSeconds, base: 10}, linesOf('time'))
    },
    {
      title: series.weak ? 'Scaled speed-up' : 'Speed-up',
      draw: width => lineChart(
          width, ranks, {name: 'speed-up', format: formatCount, base: 2},
          [guide(p => p), ...linesOf('speedup')])
    },
    {
      title: 'Efficiency',
      draw: width => lineChart(
          width, ranks, {name: 'efficiency', format: formatShare, top: 1},
          [guide(() => data.least_efficiency), ...linesOf('efficiency')])
    },
    {
      title: `Shares on ${data.machines[machine].name}`,
      draw: width => [shareChart(width, 'ranks', columns), legend(PARTS)]
    },
  ]);
  const marks = new Set(curves.flatMap(curve => curve.points.map(point => point.mark)));
  parent.append(
      legend([
        ...data.machines.map(({name}, i) => ({key: lineColour(i), name})),
        ...[...marks].map(mark => ({name: `${MARKS[mark].sign} ${ORIGINS[mark]}`})),
      ]),
      note(
          `${
              series.weak ? 'The problem grows with the ranks. ' :
                            ''}Speed-up and efficiency count from the fewest ranks, taken as ` +
          `perfect. Dotted: perfect speed-up, and ${
              formatShare(data.least_efficiency)}. Pale bars: the likely range of a time.`));
}
