// Runs after the report's own script: works its controls, and leaves what it saw in the page.

const find = selector => document.querySelector(selector);
const findAll = selector => [...document.querySelectorAll(selector)];

function valuesIn(row) {
  return Object.fromEntries([...row.querySelectorAll('[data-value]')].map(
      cell => [cell.dataset.key, Number(cell.dataset.value)]));
}

function snapshot() {
  return {
    title: find('#title').textContent,
    bound: find('#verdict').dataset.bound,
    answer: find('#answer').textContent,
    allocation: Object.fromEntries(
        findAll('#allocation .figure').map(figure => [figure.id, Number(figure.dataset.value)])),
    allocation_text: find('#allocation').textContent,
    law_runs: findAll('#laws [data-mark=rehearsed]').length,
    law_legend: find('#laws .legend')?.textContent ?? '',
    footer: find('#footer').textContent,
    predicted: Number(find('#predicted')?.dataset.value),
    total: valuesIn(find('#table tfoot tr')),
    rows: Object.fromEntries(
        findAll('#table tbody tr')
            .map(
                row =>
                    [row.firstChild.querySelector('span:not(.swatch)').textContent,
                     valuesIn(row)])),
    marks: [...new Set(findAll('#scaling [data-mark]').map(mark => mark.dataset.mark))].sort(),
    gpu: find('#gpu').textContent,
    probe_marks: findAll('#machine-charts [data-mark=measured]').length,
    overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
    has_bad_number: /NaN|undefined|Infinity/.test(find('main').innerHTML),
  };
}

function choose(selector, value) {
  find(selector).value = value;
  find(selector).dispatchEvent(new Event('change'));
}

function tipAt(selector, x, y) {
  const box = find(selector)?.getBoundingClientRect();
  if (!box) return '';
  find(selector).dispatchEvent(
      new PointerEvent('pointermove', {clientX: box.left + x, clientY: box.top + y}));
  return find('#tooltip').hidden ? '' : find('#tooltip').textContent;
}

function countsAfterSorting() {
  find('#table th[data-key=supersteps] button').click();
  return findAll('#table tbody tr').map(row => valuesIn(row).supersteps);
}

function lengthAfter(selector) {
  find(selector)?.click();
  const view = find('#timeline canvas')?.dataset;
  return view && view.to - view.from;
}

const seen = snapshot();
seen.sorted = [countsAfterSorting(), countsAfterSorting()];
findAll('#table tbody tr').at(-1)?.click();
seen.formula = find('#formula').textContent;
seen.lengths = ['#zoom-reset', '#zoom-in', '#zoom-in', '#zoom-out', '#zoom-reset'].map(lengthAfter);
seen.timeline_tip = tipAt('#timeline canvas', 200, 40);
seen.heat_map_tip = tipAt('#heat-map canvas', 46, 2);
seen.views = [];
for (const run of findAll('#run option')) {
  for (const machine of findAll('#machine option')) {
    choose('#run', run.value);
    choose('#machine', machine.value);
    seen.views.push(snapshot());
  }
}
seen.requests = performance.getEntriesByType('resource').length;
seen.is_hijacked = 'hijacked' in window || findAll('img').length > 0;
document.body.textContent = `SEEN:${encodeURIComponent(JSON.stringify(seen))}:END`;
