// The GPU section: each kernel's copy and kernel times, and its position on the roofline.

function rooflineChart(width, {gpu, kernels}) {
  const points = (secondsKey, mark) =>
      kernels
          .filter(
              kernel =>
                  kernel.kernel_flops > 0 && kernel.kernel_bytes > 0 && kernel[secondsKey] > 0)
          .map(kernel => {
            const x = kernel.kernel_flops / kernel.kernel_bytes;
            const y = kernel.kernel_flops / kernel[secondsKey];
            return {
              x,
              y,
              mark,
              tip: `${kernel.name}\n${x.toPrecision(3)} flop/B: ${formatRate(y, 'flop/s')}`
            };
          });
  const predicted = points('kernel_seconds', 'rehearsed');
  const measured = points('measured_kernel_seconds', 'measured');
  const intensities = predicted.map(({x}) => x);
  const roof =
      peak => [Math.min(0.1, ...intensities), peak / gpu.bandwidth, Math.max(100, ...intensities)]
                  .map(x => ({x, y: Math.min(peak, x * gpu.bandwidth)}));
  return [
    lineChart(
        width, {name: 'flops for each byte', format: formatExact, base: 10},
        {name: 'rate', format: rate => formatRate(rate, ''), base: 10},
        [
          {colour: 'line-2', points: roof(gpu.fp32), dash: '4 3'},
          {colour: 'line-1', points: roof(gpu.fp64)},
          {colour: 'ink', isUnjoined: true, points: [...predicted, ...measured]},
        ]),
    legend([
      {key: 'line-1', name: 'double'}, {key: 'line-2', name: 'single'},
      {name: `${MARKS.rehearsed.sign} predicted`},
      ...(measured.length > 0 ? [{name: `${MARKS.measured.sign} measured`}] : [])
    ]),
  ];
}

function kernelTable(prediction) {
  const columns = [
    {name: 'launches', key: 'launches', format: formatCount},
    {name: 'H2D', key: 'h2d_seconds', format: formatSeconds},
    {name: 'kernel', key: 'kernel_seconds', format: formatSeconds},
    {name: 'D2H', key: 'd2h_seconds', format: formatSeconds},
    {name: 'measured', key: 'measured_gpu_seconds', format: formatSeconds},
    {name: 'occupancy', key: 'occupancy', format: formatShare},
    {name: 'bound', key: 'bound', format: bound => bound ?? '-'},
  ].filter(({key}) => prediction.kernels.some(kernel => key in kernel));
  const rowOf = (name, cost) => element(
      'tr', {}, element('td', {class: 'text'}, name),
      columns.map(
          ({key, format}) =>
              element('td', {'data-key': key, 'data-value': cost[key]}, format(cost[key]))));
  return element(
      'div', {class: 'scroll'},
      element(
          'table', {},
          element(
              'thead', {},
              element(
                  'tr', {}, element('th', {class: 'text'}, 'name'),
                  columns.map(({name}) => element('th', {}, name)))),
          element('tbody', {}, prediction.kernels.map(kernel => rowOf(kernel.name, kernel))),
          element('tfoot', {}, rowOf('All kernels', prediction))));
}

function showGpu({on_machine: {prediction}}) {
  const parent = show('gpu');
  parent.parentElement.hidden = !(prediction.kernels?.length > 0);
  if (parent.parentElement.hidden) return;
  const {name, measured} = prediction.gpu;
  addCharts(parent, [
    {title: `Roofline of the ${name}, in flop/s`, draw: width => rooflineChart(width, prediction)},
    {title: 't_H2D + t_kernel + t_D2H', draw: () => kernelTable(prediction)},
  ]);
  parent.append(note(
      `The card's figures are ${measured ? 'measured' : 'quoted'}. A copy counts for the kernel ` +
      'that needs its data, or made it. Each superstep counts with its slowest GPU.'));
}
