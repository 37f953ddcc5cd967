// Draws the chosen run on the chosen machine.

function startPage() {
  const data = JSON.parse(document.getElementById('data').textContent);
  const sorting = {key: 'predicted_seconds', direction: -1};
  const offer = (id, options, chosen) => {
    const choice = show(id, options.map(([value, name]) => element('option', {value}, name)));
    choice.value = chosen;
    choice.parentElement.hidden = options.length < 2;
    choice.addEventListener('change', () => draw());
    return choice;
  };
  const nameOf = ({title, origin, partial}) => `${title} (${origin}${partial ? ', partial' : ''})`;
  const runChoice = offer(
      'run', data.series.flatMap(({runs}) => runs.map(place => [place, nameOf(data.runs[place])])),
      data.focus);
  const machineChoice = offer('machine', data.machines.map(({name}, place) => [place, name]), 0);

  let drawnWidth = 0;
  const draw = () => {
    const run = data.runs[runChoice.value];
    const machine = Number(machineChoice.value);
    const on_machine = run.on_machines[machine];
    const view = {
      data,
      run,
      machine,
      on_machine,
      sorting,
      breakdown: run.uses_measured_times ? run.measured : on_machine
    };
    show('title', run.title);
    for (const part
             of [showAllocation, showAnswer, showScaling, showTable, showLaws, showGpu,
                 showTimeline, showHeatMap, showEfficiency, showMachine])
      part(view);
    show(
        'footer',
        run.aggregated.length > 0 &&
            [
              element('h3', {}, 'What was aggregated'),
              run.aggregated.map(text => element('p', {}, text))
            ],
        element('p', {}, `Written by bsp ${data.version}.`));
    drawnWidth = innerWidth;
  };
  document.querySelector('main').hidden = false;
  draw();
  // Redraw only if the width changed: a phone's address bar changes the height on every scroll.
  addEventListener('resize', () => innerWidth !== drawnWidth && draw());
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
}

startPage();
