// The summary section: the run's bottleneck, and the breakdown of its time.

function breakdownBar(breakdown) {
  const total = totalOf(breakdown);
  if (!(total > 0)) return null;
  const parts = partsOf(breakdown);
  return [
    element(
        'div', {class: 'bar'},
        parts.map(({key, name}) => element('div', {
                    style: `width: ${100 * breakdown[key] / total}%; background: var(--${key})`,
                    ...tooltip(() => `${name}: ${formatSeconds(breakdown[key])}`),
                  }))),
    legend(parts.map(
        ({key, name}) => ({key, name: `${name} ${formatShare(breakdown[key] / total)}`}))),
  ];
}

function figure(id, caption, seconds) {
  return element(
      'div', {},
      element('div', {id, class: 'figure', 'data-value': seconds}, formatSeconds(seconds)),
      note(caption));
}

function showAnswer({data, run, on_machine, breakdown}) {
  const {prediction} = on_machine;
  const interval = prediction.interval_seconds?.map(formatSeconds).join(' to ');
  // The allocation lists those of a model's runs.
  const caveats = run.origin === 'fitted' ?
      [] :
      [...data.warnings, ...(run.uses_measured_times ? [] : prediction.warnings)];
  show(
      'answer',
      run.partial &&
          element(
              'p', {class: 'partial'}, element('strong', {}, 'Partial: the run did not finish. '),
              run.error),
      element(
          'div', {class: 'beside'},
          element(
              'div', {},
              element('h2', {id: 'verdict', 'data-bound': breakdown.bound}, on_machine.headline),
              on_machine.answer.map(paragraph => element('p', {}, paragraph))),
          element(
              'div', {},
              element(
                  'div', {class: 'figures'},
                  !run.uses_measured_times && prediction.predicted_seconds !== null &&
                      figure(
                          'predicted', interval ? `predicted, ${interval}` : 'predicted',
                          prediction.predicted_seconds),
                  run.measured && figure('measured', 'measured', prediction.measured_seconds)),
              breakdownBar(breakdown.breakdown))),
      caveats.length > 0 &&
          element('ul', {class: 'note'}, caveats.map(text => element('li', {}, `Note: ${text}.`))));
}
