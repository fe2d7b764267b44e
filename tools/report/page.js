// Draws the page of `inspect --html`. Names come from the model, so they only ever become text nodes.
'use strict';

const rowHeight = 34;
const laneWidth = 12;
const mostLanes = 12;
const mapHeight = 170;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const grouped = (number) => number.toLocaleString('en-US');
const bytes = (number) => `${grouped(number)} bytes`;
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);

function drawTotals(report) {
  const measured = report.measured ?? {};
  const totals = [
    ['Arena', report.arena_bytes, bytes],
    ['State', report.state_bytes || undefined, bytes],
    ['Weights in flash', report.weight_bytes, bytes],
    ['MACs', report.macs, grouped],
    ['Fastest run', measured.min_us, (time) => `${grouped(time)} µs`],
    ['Instructions', measured.instructions, grouped],
    ['Code in flash', measured.flash_code_bytes, bytes],
    ['RAM in all', measured.ram_bytes, bytes],
  ];
  const entries = totals.filter(([, value]) => value !== undefined).map(([name, value, format]) => {
    return html('div', {}, html('dt', {}, name), html('dd', {}, format(value)));
  });
  const title = html('h2', {}, report.target, ' ', html('small', {}, `${report.instruction_set} kernels`));
  return html('section', {class: 'totals'}, title, html('dl', {}, entries));
}

function drawFallbacks(report) {
  const items = report.warnings.map((warning) => html('li', {class: 'fallback'}, warning.text));
  const none = html('small', {}, 'No layer falls back to a later backend.');
  return html('section', {class: 'fallbacks'}, items.length > 0 ? html('ul', {}, items) : none);
}

// Returns the first time at which most bytes are in use. A step's output may overlap its input.
function findPeak(buffers, times) {
  const ends = new Array(times).fill(0);
  const used = new Array(times).fill(0);
  for (const buffer of [...buffers].sort((a, b) => a.offset - b.offset)) {
    for (let time = buffer.first; time <= buffer.last; ++time) {
      const end = Math.max(ends[time], buffer.offset + buffer.bytes);
      used[time] += end - Math.max(ends[time], buffer.offset);
      ends[time] = end;
    }
  }
  const most = largest(used);
  return {time: used.indexOf(most), used: most};
}

// Time runs to the right: the inputs are written, each step runs, and the outputs are read.
function drawRegion(region, stepCount) {
  const times = stepCount + 2;
  const top = 16;
  const across = (time) => `${100 * time / times}%`;
  const up = (count) => mapHeight * count / Math.max(region.bytes, 1);
  const nameOf = (time) => time === 0 ? 'the start' : time > stepCount ? 'the end' : `step ${time - 1}`;

  const boxes = region.buffers.map((buffer) => {
    const about = `${buffer.contents.join(', ')}: ${bytes(buffer.bytes)} at ${grouped(buffer.offset)}, ` +
        `from ${nameOf(buffer.first)} to ${nameOf(buffer.last)}`;
    const place = {
      class: buffer.is_scratch ? 'buffer scratch' : 'buffer',
      x: across(buffer.first),
      width: across(buffer.last - buffer.first + 1),
      y: top + mapHeight - up(buffer.offset + buffer.bytes),
      height: Math.max(up(buffer.bytes), 1),
      'data-first': buffer.first,
      'data-last': buffer.last,
    };
    return svg('rect', place, svg('title', {}, about));
  });
  // An inner picture cuts each name to its box.
  const names = boxes.flatMap((box, index) => {
    const [x, y, width, height] = ['x', 'y', 'width', 'height'].map((name) => box.getAttribute(name));
    const text = svg('text', {x: 3, y: 12}, region.buffers[index].contents.join(', '));
    return height > 14 && parseFloat(width) > 6 ? svg('svg', {class: 'name', x, y, width, height}, text) : [];
  });
  const peak = findPeak(region.buffers, times);
  const isLate = peak.time > times / 2;
  const peakLabel =
      {class: 'peak', x: across(peak.time + isLate), y: top - 5, 'text-anchor': isLate ? 'end' : 'start'};
  const below = top + mapHeight + 13;
  return [
    html(
        'h3', {}, `${region.name}: ${bytes(region.bytes)} `,
        html('small', {}, 'addresses go upwards, and scratch is grey')),
    svg('svg', {class: 'map', height: below + 2},
        svg('rect', {class: 'frame', y: top, width: '100%', height: mapHeight}), boxes, names,
        svg('rect', {class: 'peak', x: across(peak.time), y: top, width: across(1), height: mapHeight}),
        svg('text', peakLabel, `peak: ${bytes(peak.used)} in use at ${nameOf(peak.time)}`),
        svg('text', {y: below}, 'inputs'),
        svg('text', {x: '50%', y: below, 'text-anchor': 'middle'},
            `${stepCount} steps, in the order that they run`),
        svg('text', {x: '100%', y: below, 'text-anchor': 'end'}, 'outputs')),
  ];
}

function drawMemory(report) {
  const none =
      html('p', {}, 'Only a compiler can place the buffers and weights of a model with custom layers.');
  const maps = report.regions.flatMap((region) => drawRegion(region, report.steps.length));
  return html('section', {class: 'memory'}, maps.length > 0 ? maps : none);
}

// The rows stand in the order that they run. A result that skips rows takes a lane beside them.
function drawGraph(edges, rows) {
  const lastReaders = new Map();
  for (const [source, reader] of edges) {
    if (reader > source + 1) lastReaders.set(source, Math.max(lastReaders.get(source) ?? 0, reader));
  }
  const lanes = new Map();
  const busyUntil = [];
  for (const [source, reader] of [...lastReaders].sort((a, b) => a[0] - b[0])) {
    const free = busyUntil.findIndex((row) => row <= source);
    lanes.set(source, free < 0 ? busyUntil.length : free);
    busyUntil[lanes.get(source)] = reader;
  }
  const spacing = laneWidth * Math.min(1, mostLanes / busyUntil.length);
  const x = spacing * busyUntil.length + 6;
  const y = (row) => (row + 1.5) * rowHeight;
  const bend = rowHeight / 2;
  const paths = edges.map(([source, reader]) => {
    const [from, to] = [y(source), y(reader)];
    const lane = x - spacing * (lanes.get(source) + 1);
    const detour = `Q${lane},${from} ${lane},${from + bend} V${to - bend} Q${lane},${to} ${x},${to}`;
    return svg('path', {d: `M${x},${from} ${reader === source + 1 ? `V${to}` : detour}`});
  });
  const dots = rows.map((row, index) => svg('circle', {class: row.className, cx: x, cy: y(index), r: 4}));
  return svg('svg', {class: 'graph', width: x + 6, height: y(rows.length - 0.5)}, paths, dots);
}

function drawSteps(report) {
  const measured = report.measured?.steps ?? [];
  const columns = [
    ['MACs', report.steps.map((step) => step.macs), ''],
    ['µs', measured.map((step) => step.min_us), ''],
    ['instructions', measured.map((step) => step.instructions), ''],
    ['flash bytes', report.steps.map((step) => step.weight_bytes), 'flash'],
  ].filter(([, values]) => values[0] !== undefined);
  const tallest = columns.map(([, values]) => largest(values) || 1);

  const describe = (name, details) => html(
      'td', {title: `${name}\n${details}`}, html('div', {}, name),
      html('div', {}, html('small', {}, details)));
  const portRow = (kind, time) => (port) => html(
      'tr', {class: 'port', 'data-time': time}, html('td', {}),
      describe(port.name, `${kind}: ${port.type}[${port.shape}]`));
  const warned = new Set(report.warnings.map((warning) => warning.node));
  const stepRow = (step, index) => {
    const cells = columns.map(([, values, kind], column) => {
      const style = `--share: ${100 * values[index] / tallest[column]}%`;
      return html(
          'td', {class: `number bar ${kind}`, style}, values[index] > 0 ? grouped(values[index]) : '');
    });
    const name = step.layers.map((layer) => `${layer.name} (${layer.type})`).join(' + ');
    const kind = step.layers.some((layer) => warned.has(layer.name)) ? 'step fallback' : 'step';
    return html(
        'tr', {class: kind, 'data-time': index + 1}, html('td', {class: 'index'}, String(index)),
        describe(name, `${step.outputs.join(' ')}, ${step.backend} ${step.kernel}`), cells);
  };
  const rows = [
    ...report.inputs.map(portRow('input', 0)),
    ...report.steps.map(stepRow),
    ...report.outputs.map(portRow('output', report.steps.length + 1)),
  ];
  const head = html(
      'tr', {}, html('th', {class: 'index'}), html('th', {}, 'layers, result and kernel'),
      columns.map(([name]) => html('th', {class: 'number'}, name)));
  return html(
      'section', {class: 'steps', style: `--row: ${rowHeight}px`}, drawGraph(report.edges, rows),
      html('table', {}, head, rows));
}

// Pointing at a step lights the buffers that are alive in it, and pointing at a buffer lights its steps.
function connect(memory, steps) {
  const parts = [...memory.querySelectorAll('.buffer'), ...steps.querySelectorAll('[data-time]')];
  const spanOf = ({dataset}) => [dataset.first ?? dataset.time, dataset.last ?? dataset.time].map(Number);
  const light = (pointed) => {
    const [first, last] = pointed ? spanOf(pointed) : [0, -1];
    for (const part of parts) {
      const [start, end] = spanOf(part);
      const meets = part.tagName !== pointed?.tagName && start <= last && first <= end;
      part.classList.toggle('lit', meets || part === pointed);
    }
  };
  for (const part of parts) {
    part.addEventListener('pointerenter', () => light(part));
    part.addEventListener('pointerleave', () => light(null));
  }
}

function drawTarget(report) {
  const [memory, steps] = [drawMemory(report), drawSteps(report)];
  connect(memory, steps);
  return [drawTotals(report), drawFallbacks(report), memory, steps];
}

const data = JSON.parse(document.getElementById('data').textContent);
document.title = data.model;
document.body.append(
    html('h1', {}, data.model), html('small', {}, `as ingot ${data.version} runs it`),
    html('main', {}, data.reports.flatMap(drawTarget)));
