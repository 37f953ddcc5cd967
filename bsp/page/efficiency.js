// The POP efficiencies.

const EFFICIENCIES = [
  {
    key: 'parallel',
    name: 'Parallel efficiency',
    depth: 0,
    meaning: 'load balance times communication'
  },
  {
    key: 'load_balance',
    name: 'Load balance',
    depth: 1,
    meaning: 'the ranks\' mean compute time over the largest'
  },
  {
    key: 'communication',
    name: 'Communication',
    depth: 1,
    meaning: 'the largest compute time over the run\'s time'
  },
  {
    key: 'serialisation',
    name: 'Serialisation',
    depth: 2,
    meaning: 'what is left after ranks wait for each other in turn'
  },
  {
    key: 'transfer',
    name: 'Transfer',
    depth: 2,
    meaning: 'the time on a network that costs nothing over the run\'s time'
  },
];

function showEfficiency({data, run, on_machine}) {
  const columns = [
    ['predicted', !run.uses_measured_times && on_machine.efficiencies],
    ['measured', run.measured?.efficiencies]
  ].filter(([, values]) => values);
  if (columns.length === 0) {
    show(
        'efficiency',
        note(
            run.origin === 'fitted' ?
                'A model knows only the slowest rank, so it tells neither these nor imbalance from work. A ledger does.' :
                'The run took no time.'));
    return;
  }
  const cell = (key, value) => element(
      'td', {'data-key': key, 'data-value': value}, formatShare(value),
      element('span', {class: 'bar'}, element('span', {
                style: `width: ${100 * value}%; background: var(--${
                    value < data.least_efficiency ? 'imbalance' : 'work'})`
              })));
  show(
      'efficiency',
      element(
          'div', {class: 'scroll'},
          element(
              'table', {},
              element(
                  'tr', {}, element('th'), element('th', {class: 'wide-only'}),
                  columns.map(([name]) => element('th', {}, name))),
              EFFICIENCIES.map(
                  ({key, name, depth, meaning}) => element(
                      'tr', {},
                      element(
                          'td', {
                            class: 'text',
                            style: `padding-left: ${6 + 14 * depth}px`,
                            title: meaning
                          },
                          name),
                      element('td', {class: 'text note wide-only'}, meaning),
                      columns.map(([, values]) => cell(key, values[key])))))),
      note(`These are the POP metrics. One below ${
          formatShare(data.least_efficiency)} is worth a look.`));
}
