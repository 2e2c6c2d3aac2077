// Renders one report: summary and warnings first, then the job's charts, then model selection.
/* global createElement, formatPercent, formatNumber, renderTable, renderTiles, renderChartGrid,
   renderScatterPlot, renderBarChart, createLineDataset, renderSection, renderHint, COLORS,
   JOB_RENDERERS, renderFeatureRanking, renderAssemblySections, renderRetrievalSections,
   formatExact, renderVerdict */
"use strict";

const BASELINE_DESCRIPTIONS = {
  limits: "limits on final and peak values",
  plateau: "a filtered, calibrated mean",
  drift: "extrapolation of the recent trend",
  ridge: "linear regression",
  similarity: "the most similar case",
};

const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// `exampleKind` is "validation" or "test".
function describeError(metrics, exampleKind) {
  const prefix = `On ${formatCount(metrics.examples, `${exampleKind} example`)}`;
  if (!metrics.classes) {
    return (
      `${prefix}, the mean absolute error is ${formatNumber(metrics.mae, 3)}, the RMSE ` +
      `${formatNumber(metrics.rmse, 3)} and the maximum ${formatNumber(metrics.largest, 3)}.`
    );
  }
  const [lower, upper] = metrics.error_range.map(formatPercent);
  return (
    `${prefix}, the error rate is ${formatPercent(metrics.error)} ` +
    `(95% confidence interval: ${lower} to ${upper}).`
  );
}

function describeBaseline(metrics, candidates = []) {
  const findCandidate = (method) => candidates.find((candidate) => candidate.method === method);
  const baseline =
    Object.keys(BASELINE_DESCRIPTIONS).map(findCandidate).find(Boolean) ||
    (metrics.drift && { method: "drift", error: metrics.drift });
  if (!baseline) return null;
  const errorText = metrics.classes
    ? `an error rate of ${formatPercent(baseline.error)}`
    : `an RMSE of ${formatNumber(baseline.error, 3)}`;
  const reduction = 1 - metrics.error / baseline.error;
  return (
    `The baseline (${BASELINE_DESCRIPTIONS[baseline.method]}) has ${errorText}` +
    (reduction > 0.05
      ? `; the model's error is ${Math.round(100 * reduction)}% lower.`
      : "; the model is not substantially better.")
  );
}

function listVerdictWarnings({ escapes, false_rejects: falseRejects, threshold, max_escape }) {
  const maxEscapeRate = formatPercent(max_escape);
  return [
    escapes.of > 0 &&
      escapes.range[1] > max_escape &&
      `An escape rate of ${maxEscapeRate} is not demonstrated: ${escapes.count} of ` +
        `${formatCount(escapes.of, "nonconforming part")} passed, so the upper confidence ` +
        `bound is ${formatPercent(escapes.range[1])}.`,
    threshold > 0 &&
      falseRejects.share > 0.5 &&
      `An escape rate of ${maxEscapeRate} cannot be met without rejecting most conforming parts.`,
    falseRejects.share > 0.1 &&
      `To limit escapes, ${formatPercent(falseRejects.share)} of conforming parts are rejected ` +
        "for reinspection.",
  ];
}

// Returns one entry per check: its warning, or a falsy value.
function listWarnings(metrics, { scale, columns }) {
  const { verdicts, classes = [] } = metrics;
  const testedClasses = classes.filter((row) => row.examples);
  const [worstClass] = testedClasses.sort((a, b) => a.accuracy - b.accuracy);
  return [
    worstClass &&
      worstClass.accuracy < 0.9 &&
      `The recall of class “${worstClass.name}” is only ${formatPercent(worstClass.accuracy)} ` +
        `(${formatCount(worstClass.examples, "example")}).`,
    ...(verdicts ? listVerdictWarnings(verdicts) : []),
    scale &&
      scale.reach &&
      metrics.coverage < scale.coverage - 0.07 &&
      `The prediction interval coverage is ${formatPercent(metrics.coverage)}, below the ` +
        `nominal ${formatPercent(scale.coverage)}.`,
    metrics.spread &&
      metrics.rmse > 0.9 * metrics.spread &&
      "The model is hardly better than predicting the mean: the inputs explain little of the " +
        "target's variance.",
    (metrics.values || []).some((value) => value.cgk !== null && value.cgk < 1.33) &&
      "Cgk is below 1.33 for at least one reference value.",
    metrics.unsure > 0 && `The verdict is “unsure” for ${formatCount(metrics.unsure, "example")}.`,
    metrics.unjudged > 0 &&
      `${formatCount(metrics.unjudged, "additional example")} could not be predicted.`,
    scale &&
      !columns.horizon &&
      `The training range of ${columns.target} is ${formatNumber(scale.min, 6)} to ` +
        `${formatNumber(scale.max, 6)}; predictions outside it are not validated.`,
  ];
}

function describeValidation({ folds, split, columns, fallback }) {
  const scheme = folds > 1 ? `${folds}-fold cross-validation` : "Validation";
  const defaultSplit = columns.group ? `grouped by “${columns.group}”` : "split at random";
  return (
    `${scheme}, ${split || defaultSplit}. ` +
    (fallback
      ? `The initial selection validated significantly worse than ${fallback}, so ensemble ` +
        "weight was shifted to that method until the difference was no longer significant."
      : "No metric is computed on examples that were used to fit or select the model it scores.")
  );
}

function renderLossCharts(model) {
  return Object.entries(model.members || { [model.method]: model.details || {} })
    .filter(([, details]) => details.losses)
    .map(([method, { losses }]) =>
      renderScatterPlot(
        `Loss of ${method}`,
        "epoch",
        { name: "loss", type: "logarithmic" },
        ["training set", "early-stopping set"].map((label, setIndex) =>
          createLineDataset(
            label,
            losses.map((pair, epoch) => [epoch + 1, pair[setIndex]]),
            COLORS[setIndex],
          ),
        ),
      ),
    );
}

function renderModelSelection(model) {
  const [errorName, formatError] = model.columns.classes.length
    ? ["error rate", formatPercent]
    : ["RMSE", formatNumber];
  const curve = (model.learning_curve || []).map((point) => [point.examples, point.error]);
  const hasCurve = curve.length > 1;
  const isDecreasing = hasCurve && curve[curve.length - 1][1] < 0.93 * curve[curve.length - 2][1];
  return renderSection(
    "Model selection",
    model.validation && createElement("p", describeValidation(model)),
    renderTable(model.trials, [
      ["hyperparameters", "settings"],
      ["folds", "folds"],
      [errorName, "error", formatError],
    ]),
    model.trials &&
      renderHint("The first trial is the best. The metrics below exclude the search's examples."),
    renderTable(model.candidates, [
      ["method", "method"],
      [errorName, "error", formatError],
      ["MAE", "mae"],
      ["max error", "largest"],
      ["parameters", "size"],
      ["fit time (s)", (row) => (model.seconds || {})[row.method], (time) => time.toFixed(2)],
      ["ensemble weight", (row) => row.share || null, formatPercent],
    ]),
    hasCurve &&
      createElement(
        "p",
        isDecreasing
          ? "The learning curve is still decreasing, so more data would probably reduce the error."
          : "The learning curve has converged, so more of the same data would help little.",
      ),
    renderChartGrid([
      renderLossCharts(model),
      hasCurve &&
        renderScatterPlot(
          "Learning curve",
          "training examples",
          { name: errorName, beginAtZero: true },
          [createLineDataset("", curve, COLORS[0], { pointRadius: 4 })],
        ),
    ]),
  );
}

function renderTrainingData({ columns, examples }) {
  const noun = { curves: "curve", series: "window", rows: "row" }[columns.kind];
  const lengths =
    columns.kind === "curves" ? ` of ${columns.shortest} to ${columns.longest} samples` : "";
  const createNumericAccessor = (key) => (input) => (input.categories.length ? null : input[key]);
  return renderSection(
    "Training data",
    createElement("p", `${formatCount(examples, noun)}${lengths}.`),
    renderTable(columns.inputs.slice(0, 200), [
      ["input", "name"],
      ["unit", "unit"],
      ["min", createNumericAccessor("min"), formatExact],
      ["max", createNumericAccessor("max"), formatExact],
      ["categories", (input) => input.categories.slice(0, 12).join(", ") || null],
    ]),
  );
}

function renderCaseBase({ attributes, repeats: duplicates }) {
  if (!attributes) return null;
  return renderSection(
    "Case base",
    renderChartGrid([
      renderBarChart(
        "Effect size of each attribute on the design",
        attributes.map((attribute) => attribute.name),
        "effect size (0 to 1)",
        { "effect size": attributes.map((attribute) => attribute.bearing) },
      ),
    ]),
    renderTable(duplicates.cases, [
      ["case", "id"],
      ["near-duplicate of", "repeats"],
      ["design", "design"],
    ]),
  );
}

const formatTitle = (job, { columns }) =>
  `${job[0].toUpperCase()}${job.slice(1)}: ${columns.target}`;

function describeUnscoredModel({ unusual: noveltyFraction, false_rejects: falseRejects }) {
  if (!noveltyFraction) return "This model was not validated.";
  return (
    "This one-class model was trained on conforming parts only, and classifies about " +
    `${formatPercent(noveltyFraction)} of them as unusual.` +
    (falseRejects
      ? " With all checks, the false reject rate in validation is " +
        `${formatPercent(falseRejects.share)}.`
      : "")
  );
}

// Each build*Report function returns {type, title, summary, warnings, headline, sections}.

function buildTrainingReport(model, chartData) {
  const metrics = model.validation;
  const renderer = JOB_RENDERERS[model.job];
  return {
    type: "Training report",
    title: formatTitle(model.job, chartData),
    summary: metrics
      ? [describeError(metrics, "validation"), describeBaseline(metrics, model.candidates)]
      : [describeUnscoredModel(model)],
    warnings: metrics
      ? listWarnings(metrics, chartData)
      : ["Evaluate the model on a labeled test set before deploying it."],
    headline: metrics && renderer.renderHeadline(metrics),
    sections: [
      renderer.renderSections(metrics || {}, chartData),
      renderCaseBase(model),
      renderModelSelection(model),
      renderTrainingData(model),
    ],
  };
}

function buildEvaluationReport(metrics, chartData) {
  return {
    type: "Evaluation report",
    title: formatTitle(metrics.job, chartData),
    summary: [describeError(metrics, "test"), describeBaseline(metrics)],
    warnings: listWarnings(metrics, chartData),
    headline: JOB_RENDERERS[metrics.job].renderHeadline(metrics),
    sections: JOB_RENDERERS[metrics.job].renderSections(metrics, chartData),
  };
}

function buildPredictionReport({ job, examples, verdicts, rows, row_count: rowCount }, chartData) {
  const columns = Object.keys(rows[0])
    .filter((key) => !key.startsWith("past_"))
    .map((key) => [key, key === "verdict" ? (row) => renderVerdict(row[key]) : key, formatExact]);
  return {
    type: "Prediction report",
    title: formatTitle(job, chartData),
    summary: [`The input has ${formatCount(examples, "example")}.`],
    warnings: [
      verdicts.unsure &&
        `The verdict is “unsure” for ${formatCount(verdicts.unsure, "example")}; ` +
          "the note column gives the reason.",
    ],
    headline: renderTiles(Object.entries(verdicts)),
    sections: [
      JOB_RENDERERS[job].renderSections({}, chartData),
      renderSection(
        "Results",
        rowCount > rows.length &&
          renderHint(`${rows.length} of ${rowCount} rows, with flagged examples first.`),
        renderTable(rows, columns),
      ),
    ],
  };
}

function buildRankingReport({ target, rows: rowCount, columns, remarks }) {
  const [mostImportant] = [...columns].sort((a, b) => b.importance - a.importance);
  return {
    type: "Feature ranking",
    title: `Predictors of ${target}`,
    summary: [
      `On ${formatCount(rowCount, "row")}, “${columns[0].name}” has the highest grey ` +
        "relational grades.",
      mostImportant.importance > 0 &&
        `“${mostImportant.name}” has the highest permutation importance.`,
    ],
    warnings: remarks,
    sections: [renderFeatureRanking(columns)],
  };
}

function buildAssemblyReport(assignment) {
  const { assemblies, matched, tolerance, deviation } = assignment;
  const [optimal, greedy, nominal] = assignment.ways.map(({ expected }) => Math.round(expected));
  return {
    type: "Pick list",
    title: `Selective assembly: ${assignment.target}`,
    summary: [
      `About ${optimal} of ${assemblies} assemblies are expected to fit the first time, compared ` +
        `with ${greedy} for greedy nearest-size assignment and ${nominal} for the nominal size.`,
      `A part fits within ±${formatNumber(tolerance / 2)} of the required size. ` +
        `The model's RMSE is ${formatNumber(deviation, 2)}.`,
    ],
    warnings: [matched < assemblies && `Assemblies without a part: ${assemblies - matched}.`],
    headline: renderTiles([
      ["assemblies", assemblies],
      ["assigned a part", matched],
      ["parts in stock", assignment.parts],
    ]),
    sections: renderAssemblySections(assignment),
  };
}

function buildRetrievalReport(result) {
  return {
    type: "Case retrieval",
    title: `The nearest case is ${result.cases[0].id}`,
    summary: [`The predicted family of the query is “${result.family}”.`],
    warnings: [
      !result.near && "No case is similar to the query: use these cases only as starting points.",
      ...result.remarks,
    ],
    headline: renderTiles([
      ["probability of the family", result.probability, formatPercent],
      ["similarity of the nearest case", result.cases[0].similarity],
    ]),
    sections: renderRetrievalSections(result),
  };
}

const REPORT_BUILDERS = {
  train: buildTrainingReport,
  evaluate: buildEvaluationReport,
  predict: buildPredictionReport,
  rank: buildRankingReport,
  match: buildAssemblyReport,
  retrieve: buildRetrievalReport,
};

function renderReport(page) {
  const report = REPORT_BUILDERS[page.kind](page.document, page.charts);
  const renderParagraphs = (selector, texts) =>
    texts.filter(Boolean).map((text) => createElement(selector, text));
  document.title = `${report.title} – linewise`;
  return createElement(
    "main",
    createElement("div.subtitle", report.type),
    createElement("h1", report.title),
    createElement("div.summary", renderParagraphs("p", report.summary)),
    report.headline,
    renderParagraphs("p.warning", report.warnings),
    report.sections,
    page.command && renderSection("Command to reproduce", createElement("pre", page.command)),
    renderHint(`linewise ${page.version}`),
  );
}

document
  .querySelector("main")
  .replaceWith(renderReport(JSON.parse(document.getElementById("data").textContent)));
