// The section that opens a report on a model: how many nodes to ask for, and what that rests on.

function figureWithInterval(id, caption, value, interval, format) {
  const ends = interval?.every(Number.isFinite) && [...new Set(interval.map(format))];
  return element(
      'div', {}, element('div', {id, class: 'figure', 'data-value': value}, format(value ?? null)),
      note(ends?.length === 2 ? `${caption}, ${ends.join(' to ')}` : caption));
}

function allocationFigures(allocation) {
  const row = allocation.rows.find(({p}) => p === allocation.recommended_ranks);
  if (!row) return null;
  const formatHours = hours => formatExact(Number(hours.toPrecision(3)));
  return element(
      'div', {class: 'figures'},
      figureWithInterval('nodes', 'nodes', row.nodes, allocation.interval_nodes, formatCount),
      figureWithInterval(
          'time', 'time', row.predicted_seconds, row.interval_seconds, formatSeconds),
      figureWithInterval(
          'hours', 'node-hours', row.node_hours, row.interval_node_hours, formatHours),
      figureWithInterval(
          'memory', 'memory a node', row.memory_bytes_per_node, row.interval_memory_bytes_per_node,
          formatBytes),
      row.gpus && [
        figureWithInterval('cards', 'cards', row.gpus, null, formatCount),
        figureWithInterval(
            'cards-needed', 'cards needed to fit', row.gpus_needed, row.interval_gpus_needed,
            formatCount),
        figureWithInterval('on-cpus', 'time on CPUs', row.cpu_seconds, null, formatSeconds),
      ]);
}

function showAllocation({data, machine}) {
  const section = show('allocation');
  section.hidden = !data.allocations;
  if (section.hidden) return;
  const allocation = data.allocations[machine];
  const {name, source} = data.machines[machine];
  const assumptions = [
    `The machine is ${name}${source ? ` (${source})` : ''}`,
    `Nodes are filled in order of rank, ${
        allocation.ranks_per_node} to a node, each rank as full as the fullest`,
    'The laws that the runs show go on holding beyond them',
    ...data.warnings,
    ...allocation.warnings,
  ];
  const figures = allocationFigures(allocation);
  show(
      'allocation', element('p', {class: 'kicker'}, data.laws.problem),
      element('h2', {}, allocation.headline), figures,
      // The first paragraph has the same figures in words.
      allocation.paragraphs.slice(figures ? 1 : 0).map(text => element('p', {}, text)),
      allocation.next_rehearsal &&
          [
            element(
                'p', {}, 'The runs so far leave some figures open. The one that would tell most:'),
            element('pre', {}, allocation.next_rehearsal)
          ],
      element('h3', {}, 'What was assumed'),
      element(
          'ul', {class: 'note'},
          assumptions.map(text => element('li', {}, `${text[0].toUpperCase()}${text.slice(1)}.`))));
}
