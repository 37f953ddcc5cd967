// The table of supersteps, and the formula for the chosen row.

function costColumns(on_machine) {
  const columns = [
    {name: 'count', key: 'supersteps', format: formatCount},
    {name: 'W', key: 'W', format: formatCount},
    {name: 'H', key: 'H', format: formatCount},
    {
      name: on_machine.prediction.gpu ? 'w/r + GPU' : 'w/r',
      key: 'compute_seconds',
      format: formatSeconds
    },
    {name: 'g*h', key: 'communication_seconds', format: formatSeconds},
    {name: 'l', key: 'latency_seconds', format: formatSeconds},
    {name: 'predicted', key: 'predicted_seconds', format: formatSeconds},
  ];
  if (on_machine.prediction.measured_seconds === undefined) return columns;
  const error = on_machine.judges_whole_time ? {name: 'error', key: 'error'} :
                                               {name: 'error\u2020', key: 'communication_error'};
  return [
    ...columns, {name: 'measured', key: 'measured_seconds', format: formatSeconds},
    {...error, format: formatError}
  ];
}

function showFormula(name, cost, {prediction, has_groups: hasGroups}, isFitted) {
  if ([cost.W, cost.H, cost.supersteps, cost.predicted_seconds, cost.gpu_seconds].includes(null)) {
    show('formula', element('h3', {}, name), note('The laws leave a figure of this sum unknown.'));
    return;
  }
  const {r, g, l} = prediction.machine;
  const sum = terms => `  = ${terms.map(formatExact).join('\n    + ').replace('+ -', '- ')}\n  = ${
      formatExact(terms.reduce((a, b) => a + b))} s`;
  const onGpu = [cost.classic_gpu_seconds ?? cost.gpu_seconds].filter(seconds => seconds > 0);
  const hidden = [cost.classic_hidden_seconds].filter(seconds => seconds > 0);
  const [W, H, S, rate, word, barrier] =
      [cost.W, cost.H, cost.supersteps, r, g, l].map(formatExact);
  show(
      'formula', element('h3', {}, name),
      element(
          'pre', {}, 'T = W/r + g*H + l*S', onGpu.map(() => ' + t_GPU'),
          hidden.map(() => ' - overlap'),
          `\n  = ${W} / ${rate}\n    + ${word} * ${H}\n    + ${barrier} * ${S}\n`,
          onGpu.map(seconds => `    + ${formatExact(seconds)}\n`),
          hidden.map(seconds => `    - ${formatExact(seconds)}\n`), sum([
            cost.W / r, g * cost.H, l * cost.supersteps, ...onGpu,
            ...hidden.map(seconds => -seconds)
          ])),
      prediction.model === 'refined' &&
          [
            element(
                'pre', {}, 'Refined, as in the table:\n',
                sum([cost.compute_seconds, cost.communication_seconds, cost.latency_seconds])),
            note(
                'The refined model prices compute by its time or its memory traffic, and messages by their size and route.'),
          ],
      prediction.w_source === 'timed' &&
          note('The program declares no work on the host, so W is its timed compute times r.'),
      hasGroups &&
          note(
              'Groups and neighbours run side by side, so the total is the longest chain of supersteps. ' +
              (isFitted ?
                   'A row is its part of that chain.' :
                   'In the table a row counts by its share of the ranks and holds their wait for other groups.')));
}

function showTable({run, on_machine, breakdown, sorting}) {
  const columns = costColumns(on_machine);
  const rowOf = (name, source, cost) => {
    const choose = () => {
      document.querySelector('#table .chosen')?.classList.remove('chosen');
      row.classList.add('chosen');
      showFormula(name, cost, on_machine, run.origin === 'fitted');
    };
    const row = element(
        'tr', {tabindex: 0, click: choose, focus: choose},
        element(
            'td', {class: 'text'}, element('span', {}, name),
            source && element('small', {}, source)),
        columns.map(
            ({key, format}) =>
                element('td', {'data-key': key, 'data-value': cost[key]}, format(cost[key]))));
    return {row, choose, values: {...cost, name}};
  };
  const rows = run.rows.map(
      (names, i) => rowOf(
          rowName(names), names.source === names.label ? '' : names.source, on_machine.rows[i]));
  if (breakdown.culprit !== undefined) {
    rows[breakdown.culprit].row.firstChild.prepend(element('span', {
      class: 'swatch',
      style: `background: var(--${breakdown.bound})`,
      title: 'Most of what bounds the run is here'
    }));
  }
  const total = rowOf('The whole run', '', on_machine.prediction);

  const body = element('tbody');
  const headings = [{name: 'superstep', key: 'name'}, ...columns].map(
      ({name, key}) => element(
          'th', {class: key === 'name' ? 'text' : undefined, 'data-key': key},
          element(
              'button', {
                click: () => {
                  sorting.direction = sorting.key === key ? -sorting.direction :
                      key === 'name'                      ? 1 :
                                                            -1;
                  sorting.key = key;
                  sort();
                }
              },
              name)));
  const sort = () => {
    const {key, direction} = sorting;
    const compare = (a, b) => key === 'name' ? a.localeCompare(b) : (a ?? 0) - (b ?? 0);
    body.append(...[...rows]
                    .sort((a, b) => direction * compare(a.values[key], b.values[key]))
                    .map(({row}) => row));
    for (const heading of headings) {
      const order = direction > 0 ? 'ascending' : 'descending';
      heading.setAttribute('aria-sort', heading.dataset.key === key ? order : 'none');
    }
  };
  show(
      'table',
      element(
          'div', {class: 'beside'},
          element(
              'div', {},
              element(
                  'div', {class: 'scroll'},
                  element(
                      'table', {}, element('thead', {}, element('tr', {}, headings)), body,
                      element('tfoot', {}, total.row))),
              note(`W (flops), H (words) and the times are sums over a row's supersteps, on ${
                  on_machine.prediction.machine.name ||
                  'the given machine'}. Choose a row for its formula.`),
              columns.at(-1).key === 'communication_error' &&
                  note(
                      '\u2020 Of g*h + l alone: compute is priced by this run\'s own times, and cannot be judged by them.')),
          element('div', {id: 'formula'})));
  sort();
  total.choose();
}
