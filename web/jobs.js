// The charts and tables of each job. `chartData` is built by src/analysis/chart_data.c.
/* global createElement, formatPercent, formatNumber, formatColumnName, renderTable, renderTiles,
   renderChartGrid, renderScatterPlot, renderBarChart, createLineDataset, createPointDataset,
   createBandDatasets, renderHeatmap, renderSection, renderHint, COLORS */
/* exported JOB_RENDERERS, getCurvePoints, renderFeatureRanking, renderAssemblySections,
   renderRetrievalSections, formatExact, renderVerdict */
"use strict";

const formatExact = (value) => formatNumber(value, 9);
const renderVerdict = (verdict) =>
  verdict &&
  createElement(["pass", "fail", "unsure"].includes(verdict) ? `span.${verdict}` : "span", verdict);

// Returns the [sample number, value] pairs of one channel of a downsampled curve.
const getCurvePoints = (curve, channelIndex) =>
  curve.values[channelIndex].map((value, i, values) => [
    1 + (i * (curve.steps - 1)) / Math.max(values.length - 1, 1),
    value,
  ]);
const getCurveClass = (curve) => curve.label || curve.prediction;

// The 5th to 95th percentile of the conforming curves, up to the 80th percentile of their lengths.
function createConformingBand(chartData, channelIndex) {
  const curves = chartData.curves.filter((curve) => getCurveClass(curve) === chartData.ok);
  const lengths = curves.map((curve) => curve.steps).sort((a, b) => a - b);
  if (curves.length < 10) return [];
  const positions = Array.from(
    { length: 100 },
    (_, i) => (i * lengths[(lengths.length * 0.8) | 0]) / 100,
  );
  const sortedValues = positions.map((position) =>
    curves
      .filter((curve) => position < curve.steps)
      .map(
        ({ values: { [channelIndex]: samples }, steps }) =>
          samples[((samples.length * position) / steps) | 0],
      )
      .filter((value) => value !== null)
      .sort((a, b) => a - b),
  );
  const getQuantilePoints = (quantile) =>
    sortedValues.map((values, i) => [positions[i] + 1, values[(values.length * quantile) | 0]]);
  return createBandDatasets(
    `90% of ${chartData.ok}`,
    getQuantilePoints(0.05),
    getQuantilePoints(0.95),
    COLORS[0],
  );
}

function renderCurvesByClass(chartData) {
  const { ok, curves, columns } = chartData;
  const classNames = [...new Set([ok, ...curves.map(getCurveClass)].filter(Boolean))];
  return curves[0].values.map((_, channelIndex) => {
    const lines = classNames.flatMap((className, classIndex) =>
      curves
        .filter((curve) => getCurveClass(curve) === className)
        .slice(0, classNames.length > 4 ? 2 : 4)
        .map((curve, curveIndex) =>
          createLineDataset(
            curveIndex ? "" : className,
            getCurvePoints(curve, channelIndex),
            COLORS[classIndex % COLORS.length],
            { borderWidth: 1.2, borderDash: classIndex < COLORS.length ? [] : [4, 3] },
          ),
        ),
    );
    const input = columns.inputs[channelIndex];
    return renderScatterPlot(input.name, "sample", formatColumnName(input), [
      createConformingBand(chartData, channelIndex),
      lines,
    ]);
  });
}

function renderLowConfidenceCurve(chartData, curve) {
  const { inputs } = chartData.columns;
  const { channel, from_sample: firstSample, to_sample: lastSample } = curve.why;
  const explainedIndex = inputs.findIndex((input) => input.name === channel);
  const isPlotted = explainedIndex >= 0 && explainedIndex < curve.values.length;
  const channelIndex = isPlotted ? explainedIndex : 0;
  const points = getCurvePoints(curve, channelIndex);
  const segment = points.filter(([x]) => isPlotted && x >= firstSample - 1 && x <= lastSample + 1);
  const labelText = curve.label ? `label ${curve.label}, ` : "";
  return renderScatterPlot(
    `${curve.id}: ${labelText}predicted ${curve.prediction} (${formatPercent(curve.probability)})`,
    "sample",
    formatColumnName(inputs[channelIndex]),
    [
      createConformingBand(chartData, channelIndex).map((dataset) => ({ ...dataset, label: "" })),
      createLineDataset("", segment, COLORS[1], { borderWidth: 3.5 }),
      createLineDataset("", points, COLORS[6], { borderWidth: 1.2 }),
    ],
  );
}

function renderConfusionMatrix({ classes }) {
  if (!classes) return null;
  const renderCount = (row, predictedIndex) => {
    const cell = createElement("div", row.predicted[predictedIndex] || "·");
    const fraction = row.predicted[predictedIndex] / row.examples;
    const rgb = classes[predictedIndex] === row ? "0,114,178" : "213,94,0";
    cell.style.background = fraction ? `rgba(${rgb},${0.1 + fraction / 3})` : "";
    cell.style.padding = "0 8px";
    return cell;
  };
  return renderSection(
    "Confusion matrix",
    renderTable(classes, [
      ["true class", "name"],
      ["examples", "examples"],
      ["recall", "accuracy", formatPercent],
      ["predicted conforming", "passed_as_ok", formatPercent],
      ...classes[0].predicted.map((_, i) => [
        `predicted ${classes[i].name}`,
        (row) => renderCount(row, i),
      ]),
    ]),
  );
}

function renderTradeOffChart({ trade_off: points }, { verdicts }) {
  if (!points || !verdicts) return null;
  const threshold = Math.max(verdicts.threshold, 0.5);
  const getPercentages = (column) => points.map((point) => [point[0], 100 * point[column]]);
  // Point 40 is at the threshold 0.5.
  const yMax = Math.ceil(
    Math.max(
      5,
      ...[1, 2].map((column) => 4 * getPercentages(column)[40][1]),
      200 * verdicts.false_rejects.share,
    ),
  );
  return renderScatterPlot(
    "Escape rate and false reject rate",
    "pass threshold",
    { name: "rate (%)", min: 0, max: Math.min(100, yMax) },
    [
      createLineDataset("escapes", getPercentages(1), COLORS[1]),
      createLineDataset("false rejects", getPercentages(2), COLORS[0]),
      createLineDataset(
        "selected threshold",
        [0, 100].map((y) => [threshold, y]),
        COLORS[6],
        { borderDash: [5, 4], borderWidth: 1 },
      ),
    ],
  );
}

function renderEscapeRates({ trade_off: points }) {
  return renderSection(
    "Trade-off between escapes and false rejects",
    renderHint(
      "Both rates include every check that can reject a part. predict, evaluate, serve and " +
        "export accept another --max-escape without retraining.",
    ),
    renderTable(points, [
      ["--max-escape", "max_escape", formatExact],
      ["escapes", (point) => point.escapes.share, formatPercent],
      ["false rejects", (point) => point.false_rejects.share, formatPercent],
    ]),
  );
}

function renderClassificationSections(metrics, chartData) {
  return [
    renderConfusionMatrix(metrics),
    renderEscapeRates(metrics),
    chartData.curves &&
      chartData.curves.length > 0 &&
      renderSection(
        "Curves by class",
        renderChartGrid([renderCurvesByClass(chartData), renderTradeOffChart(chartData, metrics)]),
      ),
    chartData.doubtful &&
      renderSection(
        "Misclassified and low-confidence curves",
        renderHint(
          "The highlighted segment has the largest effect on the saved model's prediction. " +
            "A curve that is misclassified with high confidence is often mislabeled.",
        ),
        renderChartGrid(
          chartData.doubtful.map((curve) => renderLowConfidenceCurve(chartData, curve)),
          true,
        ),
      ),
  ];
}

// Returns the parity plot and the residual plot or, without targets, a run chart of predictions.
function renderPredictionPlots({ pairs = [], columns: { target } }) {
  if (!pairs.length) return [];
  if (pairs[0][0] === null) {
    const predictions = pairs.map((pair, i) => [i + 1, pair[1]]);
    return [
      renderScatterPlot("Predictions in input order", "example", target, [
        createPointDataset("", predictions, COLORS[0]),
      ]),
    ];
  }
  const range = [Math.min(...pairs.flat()), Math.max(...pairs.flat())];
  const createReferenceLine = (getY) =>
    createLineDataset(
      "",
      range.map((x) => [x, getY(x)]),
      COLORS[6],
      { borderWidth: 1 },
    );
  const residuals = pairs.map(([actual, predicted]) => [actual, predicted - actual]);
  return [
    renderScatterPlot("Predicted versus actual", `actual ${target}`, `predicted ${target}`, [
      createPointDataset("", pairs, COLORS[0]),
      createReferenceLine((x) => x),
    ]),
    renderScatterPlot("Residuals", `actual ${target}`, "predicted − actual", [
      createPointDataset("", residuals, COLORS[0]),
      createReferenceLine(() => 0),
    ]),
  ];
}

function renderMeasurementSections(metrics, chartData) {
  const correlations = chartData.correlations && chartData.correlations.slice(0, 40);
  return [
    renderSection("Predictions", renderChartGrid(renderPredictionPlots(chartData))),
    renderSection(
      "Gauge capability by reference value",
      renderTable(metrics.values, [
        ["reference value", "value", formatExact],
        ["examples", "examples"],
        ["bias", "bias"],
        ["standard deviation", "spread"],
        ["Cg", "cg"],
        ["Cgk", "cgk"],
      ]),
      renderHint(
        metrics.tolerance
          ? "A gauge is usually accepted as capable if Cg and Cgk are at least 1.33."
          : "Specify --tolerance to compute Cg and Cgk.",
      ),
    ),
    correlations &&
      renderSection(
        "Channel correlations",
        renderChartGrid([
          renderBarChart(
            `Correlation of each channel's mean with ${chartData.columns.target}`,
            correlations.map((channel) => channel.name),
            "Pearson's r",
            { r: correlations.map((channel) => channel.target) },
          ),
        ]),
      ),
  ];
}

function renderFeatureRanking(columns) {
  if (!columns) return null;
  const rankedColumns = [...columns].sort((a, b) => a.rank - b.rank);
  const topColumns = rankedColumns.slice(0, 20);
  const scalings = ["initial", "mean", "range"];
  const names = topColumns.map((column) => column.name);
  return renderSection(
    "Feature ranking",
    renderHint(
      "A grey relational grade is near 1 if a column tracks the target. It does not detect " +
        "negative or nonlinear relationships, so do not drop a column for a low grade alone.",
    ),
    renderChartGrid([
      renderBarChart(
        "Grey relational grades",
        names,
        "grade",
        Object.fromEntries(
          scalings.map((scaling) => [scaling, topColumns.map((column) => column.grades[scaling])]),
        ),
      ),
      "importance" in rankedColumns[0] &&
        renderBarChart("Permutation importance", names, "increase in RMSE", {
          importance: topColumns.map((column) => column.importance),
        }),
    ]),
    renderTable(rankedColumns, [
      ["rank", "rank"],
      ["column", "name"],
      ...scalings.map((scaling) => [`rank by ${scaling}`, (column) => column.ranks[scaling]]),
      ["rank sum", "sum"],
      ["importance", "importance"],
    ]),
  );
}

function renderTableRegressionSections({ relative_errors: bins }, chartData) {
  const formatBin = ({ from, to }) => (to ? `${100 * from}–${100 * to}` : `over ${100 * from}`);
  return [
    renderSection(
      "Predictions",
      renderChartGrid([
        renderPredictionPlots(chartData)[0],
        bins &&
          renderBarChart(
            "Relative errors",
            bins.map(formatBin),
            "examples",
            { examples: bins.map((bin) => bin.examples) },
            { xTitle: "% of the actual value" },
          ),
      ]),
    ),
    renderFeatureRanking(chartData.grades),
  ];
}

function renderForecastChart({ scale, limit, columns }, forecast, index) {
  const { id, history, prediction, truth: actual } = forecast;
  const origin = [0, history[history.length - 1]];
  const getFuturePoints = (values) => [origin, ...values.map((value, i) => [i + 1, value])];
  const halfWidths = scale.reach;
  const getBound = (sign) =>
    getFuturePoints(prediction.map((value, i) => value + sign * halfWidths[i]));
  const limitSign = limit >= scale.origin ? 1 : -1;
  const alarmPoints = getFuturePoints(prediction)
    .slice(1)
    .filter(([, y]) => limitSign * (y - limit) > 0);
  const xRange = [1 - history.length, prediction.length];
  const historyPoints = history.map((value, i) => [i + xRange[0], value]);
  const limitPoints = xRange.map((x) => [x, limit]);
  return renderScatterPlot(
    id === null ? `Backtest ${index + 1}` : id,
    { name: "steps from the forecast origin", min: xRange[0], max: xRange[1] },
    columns.target,
    [
      createLineDataset("measured", historyPoints, COLORS[6], { borderWidth: 1.4 }),
      actual && createLineDataset("", getFuturePoints(actual), COLORS[6], { borderWidth: 1.4 }),
      createLineDataset("forecast", getFuturePoints(prediction), COLORS[0], { borderWidth: 2.5 }),
      halfWidths &&
        createBandDatasets(
          `${Math.round(100 * scale.coverage)}% prediction interval`,
          getBound(-1),
          getBound(1),
          COLORS[0],
        ),
      limit !== null && [
        createLineDataset("limit", limitPoints, COLORS[1], {
          borderDash: [6, 4],
          borderWidth: 1.4,
        }),
        alarmPoints.length > 0 &&
          createPointDataset("alarm", alarmPoints, COLORS[1], { pointRadius: 5, order: -1 }),
      ],
    ],
  );
}

function renderForecastSections({ steps = [], alarms }, chartData) {
  const { forecasts = [], columns, on_signals: inputAttention } = chartData;
  const { on_steps: temporalAttention, input_weights: inputWeights } = chartData;
  const names = columns.inputs.map((input) => input.name);
  const getStepPoints = (key) => steps.map((step) => [step.step, step[key]]);
  return [
    renderSection(
      "Forecasts",
      renderChartGrid(forecasts.map((forecast, i) => renderForecastChart(chartData, forecast, i))),
    ),
    renderSection(
      "Alarms",
      renderHint("The alarm zone contains the actual values that exceed a limit."),
      renderTable(alarms, [
        ["horizon", "horizon"],
        ["in alarm zone", "zone"],
        ["within 4%", "accuracy", formatPercent],
        ["overestimated", "overstated"],
        ["underestimated", "understated"],
        ["true alarms", "caught"],
        ["false alarms", "false"],
        ["missed alarms", "missed"],
        ["lead time (steps)", "warning"],
      ]),
    ),
    renderSection(
      "Error by horizon and input importance",
      renderChartGrid([
        steps.length > 1 &&
          renderScatterPlot(
            "Backtest error",
            "horizon (steps)",
            { name: `RMSE of ${columns.target}`, beginAtZero: true },
            [
              createLineDataset("model", getStepPoints("rmse"), COLORS[0]),
              createLineDataset("drift baseline", getStepPoints("drift"), COLORS[1]),
            ],
          ),
        inputWeights &&
          names.length > 1 &&
          names.length <= 40 &&
          renderBarChart("Input importance for one forecast", names, "weight", {
            weight: inputWeights,
          }),
        inputAttention &&
          renderHeatmap(
            "Input attention",
            "step",
            "",
            inputAttention,
            names.slice(-inputAttention[0].length),
          ),
        temporalAttention &&
          renderHeatmap("Temporal attention", "decoder step", "encoder step", temporalAttention),
      ]),
    ),
  ];
}

function renderAssemblySections(assignment) {
  const sizeColumns = [
    ["size", "size", formatExact],
    ["parts", "count"],
  ];
  return [
    renderSection(
      "First-time fits",
      renderTable(assignment.ways, [
        ["strategy", "way"],
        ["expected", "expected"],
        ["actual", "fits"],
      ]),
    ),
    renderSection("Sizes to order", renderTable(assignment.order, sizeColumns)),
    renderSection(
      "Pick list",
      renderTable(assignment.picks, [
        ["assembly", "id"],
        ["part", "part"],
        ["size", "size", formatExact],
        ["required size", "prediction", formatExact],
        ["deviation", "miss"],
        ["fit probability", "chance", formatPercent],
        ["alternative size", "next_size", formatExact],
        ["its fit probability", "next_chance", formatPercent],
        ["note", "note"],
      ]),
    ),
    renderSection("Stock that fits no assembly", renderTable(assignment.useless, sizeColumns)),
  ];
}

function renderRetrievalSections({ attributes, cases, weights: weightSource }) {
  const names = attributes.map((attribute) => attribute.name);
  const getAttributeValues = (key) => attributes.map((attribute) => attribute[key]);
  const getOwnProperty = (object, key) => (Object.keys(object).includes(key) ? object[key] : null);
  const createCaseColumns = (member, getKey) =>
    cases.map((item) => [item.id, (row) => getOwnProperty(item[member], getKey(row)), formatExact]);
  const designColumns = [...new Set(cases.flatMap((item) => Object.keys(item.design)))];
  return [
    renderSection(
      "Query and nearest cases",
      renderTable(attributes, [
        ["attribute", "name"],
        ["query", "value", formatExact],
        ...createCaseColumns("values", (row) => row.name),
      ]),
      renderChartGrid([
        renderBarChart(
          "Contribution of each attribute to the similarity",
          cases.map((item) => item.id),
          "similarity",
          Object.fromEntries(names.map((name) => [name, cases.map((item) => item.shares[name])])),
          { stacked: true },
        ),
        renderBarChart("Attribute weights", names, "weight", {
          [weightSource]: getAttributeValues("expert"),
          objective: getAttributeValues("objective"),
          combined: getAttributeValues("weight"),
        }),
      ]),
    ),
    renderSection(
      "Designs of the nearest cases",
      renderTable(designColumns, [
        ["", (name) => name],
        ...createCaseColumns("design", (name) => name),
      ]),
    ),
  ];
}

const listRegressionTiles = (metrics) => [
  ["RMSE", metrics.rmse],
  ["mean absolute error", metrics.mae],
  ["maximum absolute error", metrics.largest],
  ["prediction interval coverage", metrics.coverage, formatPercent],
];

// Each job's headline metrics and sections. `metrics` is empty if no example has a target.
const JOB_RENDERERS = {
  classify: {
    renderHeadline: ({ error, verdicts }) =>
      renderTiles([
        ["error rate", error, formatPercent],
        verdicts && ["escape rate", verdicts.escapes.share, formatPercent],
        verdicts && ["false reject rate", verdicts.false_rejects.share, formatPercent],
      ]),
    renderSections: renderClassificationSections,
  },
  measure: {
    renderHeadline: (metrics) => renderTiles(listRegressionTiles(metrics)),
    renderSections: renderMeasurementSections,
  },
  forecast: {
    renderHeadline: (metrics) =>
      renderTiles([
        ["RMSE", metrics.rmse],
        ["RMSE of the drift baseline", metrics.drift],
        ...listRegressionTiles(metrics).slice(2),
      ]),
    renderSections: renderForecastSections,
  },
  match: {
    renderHeadline: (metrics) =>
      renderTiles([
        ...listRegressionTiles(metrics),
        ["within 5%", metrics.within_5_percent, formatPercent],
      ]),
    renderSections: renderTableRegressionSections,
  },
  retrieve: {
    renderHeadline: ({ error }) => renderTiles([["family error rate", error, formatPercent]]),
    renderSections: (metrics) => [renderConfusionMatrix(metrics)],
  },
};
