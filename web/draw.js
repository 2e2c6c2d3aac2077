// DOM and chart helpers of the reports and the station's dashboard. Strings are only ever inserted
// as text nodes, so data cannot inject markup.
/* global Chart */
/* exported createElement, formatPercent, formatNumber, formatColumnName, renderTable, renderTiles,
   renderChartGrid, renderScatterPlot, renderBarChart, createLineDataset, createPointDataset,
   createBandDatasets, renderHeatmap, renderSection, renderHint, COLORS */
"use strict";

// The Okabe-Ito palette, which is distinguishable with color vision deficiency
const COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444"];

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.devicePixelRatio = 2;
Chart.defaults.color = "#46515e";
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;

// Example: createElement("p.hint", "text", child, [children]). Falsy children except 0 are skipped.
function createElement(selector, ...children) {
  const [tag, ...classNames] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classNames);
  element.append(...children.flat(3).filter((child) => child || child === 0));
  return element;
}

const isDefined = (value) => value !== null && value !== undefined;
const formatPercent = (fraction) => (isDefined(fraction) ? `${(100 * fraction).toFixed(1)}%` : "–");
const formatNumber = (value, significantDigits = 4) =>
  isDefined(value)
    ? String(Number(value.toPrecision(Number.isInteger(value) ? 15 : significantDigits)))
    : "–";
const formatColumnName = ({ name, unit }) => (unit ? `${name} (${unit})` : name);
const renderHint = (text) => createElement("p.hint", text);

// Returns false if `children` has no content other than hints.
function renderSection(title, ...children) {
  const elements = children.flat(3).filter(Boolean);
  return (
    elements.some((element) => !element.matches(".hint")) &&
    createElement("section", createElement("h2", title), elements)
  );
}

// A column is [header, key or accessor function, formatter]. Columns without a value are omitted.
function renderTable(rows, columns) {
  if (!rows || !rows.length) return null;
  const getValue = (row, key) => (typeof key === "function" ? key(row) : row[key]);
  const visibleColumns = columns.filter(([, key]) =>
    rows.some((row) => isDefined(getValue(row, key))),
  );
  const classSuffixes = visibleColumns.map(([, key]) =>
    rows.some((row) => typeof getValue(row, key) === "number") ? ".number" : "",
  );
  const renderCell = (row, [, key, formatValue], columnIndex) => {
    const value = getValue(row, key);
    return createElement(
      `td${classSuffixes[columnIndex]}`,
      typeof value === "number" ? (formatValue || formatNumber)(value) : value,
    );
  };
  const headers = visibleColumns.map(([header], i) =>
    createElement(`th${classSuffixes[i]}`, header),
  );
  const bodyRows = rows.map((row) =>
    createElement(
      "tr",
      visibleColumns.map((column, i) => renderCell(row, column, i)),
    ),
  );
  return createElement(
    "div.scroll",
    createElement(
      "table",
      createElement("thead", createElement("tr", headers)),
      createElement("tbody", bodyRows),
    ),
  );
}

// A tile is [label, value, formatter]. Tiles without a value are omitted.
function renderTiles(tiles) {
  return createElement(
    "div.tiles",
    tiles
      .filter((tile) => tile && isDefined(tile[1]))
      .map(([label, value, formatValue]) =>
        createElement(
          "div.tile",
          createElement("b", (formatValue || formatNumber)(value)),
          createElement("span", label),
        ),
      ),
  );
}

function renderChartGrid(charts, isCompact) {
  const elements = charts.flat().filter(Boolean);
  if (!elements.length) return null;
  return createElement(isCompact ? "div.charts.small" : "div.charts", elements);
}

// Chart.js measures the canvas, so drawing is deferred until the figure is in the document.
function renderChart(title, chartConfig) {
  const canvas = createElement("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", title);
  Promise.resolve().then(() => new Chart(canvas, chartConfig));
  return createElement(
    "figure",
    createElement("figcaption", title),
    createElement("div.frame", canvas),
  );
}

// `axis` is a title, or an object with `name` and Chart.js scale options.
function createAxisConfig(axis) {
  const { name, ...options } = typeof axis === "string" ? { name: axis } : axis;
  return { title: { display: Boolean(name), text: name }, grid: { color: "#eceff3" }, ...options };
}

const createLegendConfig = (datasets) => ({
  display: datasets.filter((dataset) => dataset.label).length > 1,
  position: "bottom",
  labels: { boxWidth: 14, boxHeight: 6, filter: (item) => item.text },
});

const convertToPoints = (pairs) => pairs.map(([x, y]) => ({ x, y }));
const createLineDataset = (label, pairs, color, overrides) => ({
  label,
  data: convertToPoints(pairs),
  showLine: true,
  pointRadius: 0,
  borderWidth: 2,
  borderColor: color,
  backgroundColor: color,
  ...overrides,
});
const createPointDataset = (label, pairs, color, overrides) => ({
  label,
  data: convertToPoints(pairs),
  pointRadius: 2.5,
  borderWidth: 0,
  backgroundColor: `${color}88`,
  ...overrides,
});
const createBandDatasets = (label, lowerPairs, upperPairs, color) => [
  createLineDataset("", lowerPairs, "transparent", { order: 9 }),
  createLineDataset(label, upperPairs, "transparent", {
    fill: "-1",
    backgroundColor: `${color}30`,
    order: 9,
  }),
];

function renderScatterPlot(title, xAxis, yAxis, nestedDatasets) {
  const datasets = nestedDatasets.flat(2).filter(Boolean);
  return renderChart(title, {
    type: "scatter",
    data: { datasets },
    options: {
      scales: { x: createAxisConfig(xAxis), y: createAxisConfig(yAxis) },
      plugins: { legend: createLegendConfig(datasets) },
    },
  });
}

// `series` maps a name to one value per label. Bars are horizontal unless `xTitle` is specified.
function renderBarChart(title, labels, valueTitle, series, { xTitle, stacked } = {}) {
  const datasets = Object.entries(series).map(([label, data], i) => ({
    label,
    data,
    maxBarThickness: 46,
    backgroundColor: COLORS[i % COLORS.length] + (i < COLORS.length ? "" : "70"),
  }));
  const valueAxis = createAxisConfig({ name: valueTitle, stacked });
  const categoryAxis = createAxisConfig({
    name: xTitle,
    stacked,
    grid: { display: false },
    ticks: { autoSkip: false },
  });
  const chart = renderChart(title, {
    type: "bar",
    data: { labels, datasets },
    options: {
      indexAxis: xTitle ? "x" : "y",
      scales: xTitle ? { x: categoryAxis, y: valueAxis } : { x: valueAxis, y: categoryAxis },
      plugins: { legend: createLegendConfig(datasets) },
    },
  });
  const rowHeight = stacked ? 30 : 10 + 8 * datasets.length;
  if (!xTitle) chart.lastChild.style.height = `${Math.max(170, 95 + rowHeight * labels.length)}px`;
  return chart;
}

// `matrix` is indexed [x][y]; larger values are darker. Without `yLabels`, both axes count steps.
function renderHeatmap(title, xTitle, yTitle, matrix, yLabels) {
  const maxValue = Math.max(...matrix.map((values) => Math.max(...values)));
  const minValue = Math.min(...matrix.map((values) => Math.min(...values)));
  const rowCount = matrix[0].length;
  const cellPlugin = {
    id: "cells",
    beforeDatasetsDraw({ ctx, chartArea: area }) {
      const [width, height] = [area.width / matrix.length, area.height / rowCount];
      matrix.forEach((values, x) =>
        values.forEach((value, y) => {
          const lightness = 97 - (72 * (value - minValue)) / (maxValue - minValue || 1);
          ctx.fillStyle = `hsl(204, 75%, ${lightness}%)`;
          ctx.fillRect(area.left + x * width, area.top + y * height, width + 0.6, height + 0.6);
        }),
      );
    },
  };
  const createStepAxis = (name, stepCount) =>
    createAxisConfig({ name, type: "linear", min: -stepCount, max: 0 });
  const yAxis = yLabels
    ? createAxisConfig({
        name: yTitle,
        type: "category",
        labels: yLabels,
        offset: true,
        ticks: { autoSkip: rowCount > 20, font: { size: 10 } },
      })
    : { ...createStepAxis(yTitle, rowCount), reverse: true };
  const range = `lightest ${formatPercent(minValue)}, darkest ${formatPercent(maxValue)}`;
  return renderChart(`${title} (${range})`, {
    type: "scatter",
    data: { datasets: [] },
    options: { scales: { x: createStepAxis(xTitle, matrix.length), y: yAxis } },
    plugins: [cellPlugin],
  });
}
