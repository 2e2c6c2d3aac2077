// The station's tabs that show parts: the latest ones, and those that wait for a label.
/* global createElement, formatPercent, formatNumber, formatColumnName, renderTable, renderTiles,
   renderChartGrid, renderScatterPlot, createLineDataset, createBandDatasets, renderHint, COLORS,
   getCurvePoints, formatExact, renderVerdict, page, formatDateTime, formatTime, getRecipeRoute,
   formatValue, createLink, requestJson, renderIfChanged, createHandler, createButton, createForm */
/* exported openLiveTab, openLabelTab */
"use strict";

function renderCurveChart(record, curve, series, predicted) {
  const forecast = series && predicted;
  const past = getCurvePoints(curve, 0).map(([x, y]) => [series ? x - curve.steps : x, y]);
  const getForecastPoints = (key) => [
    past[past.length - 1],
    ...record.answer.map((row) => [row.step, row[key]]),
  ];
  return renderScatterPlot(formatColumnName(curve), series ? "steps from now" : "sample", "", [
    createLineDataset("", past, COLORS[record.verdict === "fail" && !series ? 1 : 6], {
      borderWidth: 1.4,
    }),
    forecast && [
      createLineDataset("", getForecastPoints("prediction"), COLORS[0]),
      createBandDatasets("", getForecastPoints("lower"), getForecastPoints("upper"), COLORS[0]),
    ],
  ]);
}

// A part that is being labelled hides its prediction, which would bias the label.
function renderRecord(record, hidesPrediction) {
  const first = record.answer[0];
  const answer =
    typeof record.prediction === "number" ? formatValue(record.prediction) : record.prediction;
  const probability = first[`p_${record.prediction}`];
  const shown = hidesPrediction ? { ...record, verdict: null } : record;
  return [
    createElement(
      "h2",
      record.id,
      record.attempt > 1 && `, attempt ${record.attempt}`,
      !hidesPrediction && [answer && `: ${answer} `, " ", renderVerdict(record.verdict)],
    ),
    renderHint(
      [
        formatDateTime(record.time),
        !hidesPrediction && [
          probability && `${formatPercent(probability)} probability`,
          typeof first.lower === "number" &&
            `from ${formatValue(first.lower)} to ${formatValue(first.upper)}`,
          record.model && `version ${record.model}`,
          record.label && `labelled ${record.label}`,
          record.note,
        ],
      ]
        .flat()
        .filter(Boolean)
        .join(" · "),
    ),
    record.values &&
      renderTable(Object.entries(record.values), [
        ["input", 0],
        ["value", 1, formatExact],
      ]),
    renderChartGrid(
      record.curves.map((curve, i) =>
        renderCurveChart(shown, curve, first.step, !i && first.prediction !== null),
      ),
    ),
    createElement(
      "p.hint",
      createLink(
        "Download what was sent",
        `records/${record.record}/content`,
        `record-${record.record}.csv`,
      ),
    ),
  ];
}

function openLiveTab(view) {
  const [counts, list, detail] = [
    createElement("div"),
    createElement("div.picks"),
    createElement("div"),
  ];
  let selectedRecord = null;
  view.append(counts, createElement("div.beside", list, detail));
  return async () => {
    const records = await requestJson(getRecipeRoute("records"));
    const totals = page.model ? page.model.counts : page.status.without_model;
    const names = { unjudged: page.model ? "not predicted" : "collected", repeat: "duplicates" };
    renderIfChanged(counts, totals, () =>
      renderTiles(
        Object.entries(totals)
          .filter(([, count]) => count)
          .map(([name, count]) => [`${names[name] || name} since the start`, count]),
      ),
    );
    const chosen = selectedRecord || (records[0] || {}).record;
    renderIfChanged(list, [records, chosen, selectedRecord], () => {
      const recordTable = renderTable(records, [
        ["time", (row) => formatTime(row.time)],
        ["recipe", (row) => (page.model ? null : row.recipe || null)],
        ["id", "id"],
        ["prediction", "prediction", formatValue],
        ["verdict", (row) => renderVerdict(row.verdict)],
        ["label", "label"],
      ]);
      records.forEach(({ record }, i) =>
        Object.assign(recordTable.querySelectorAll("tbody tr")[i], {
          className: record === chosen ? "chosen" : "",
          onclick: createHandler(() => {
            selectedRecord = selectedRecord === record ? null : record;
          }),
        }),
      );
      return [
        createElement("h2", "The latest parts"),
        recordTable || renderHint("Nothing has arrived yet."),
        selectedRecord &&
          createButton(
            "button",
            () => {
              selectedRecord = null;
            },
            "Follow the latest again",
          ),
        createElement("p.hint", createLink("Download all records", "records.csv", "records.csv")),
      ];
    });
    if (!chosen || detail.shown === JSON.stringify(chosen)) return;
    const record = await requestJson(`records/${chosen}`);
    renderIfChanged(detail, chosen, () => renderRecord(record));
  };
}

function openLabelTab(view) {
  const [detail, metrics, input] = [
    createElement("div"),
    createElement("div"),
    createElement("input"),
  ];
  const classes = page.model ? page.model.columns.classes : [];
  const [skipped, done] = [new Set(), []];
  let current = null;
  const offerPart = (part) => {
    current = current || part; // an undo may have brought one back meanwhile
  };
  const restoreLastPart = () => {
    current = done.pop();
  };
  const assignLabel = async (value) => {
    const part = current;
    if (!part) return;
    current = null; // a key that is pressed before the next part shows labels nothing
    await requestJson(`records/${part.record}/label`, { label: value });
    done.push(part);
    input.value = "";
  };
  const skipPart = () => {
    if (current) skipped.add(current.record);
    current = null;
  };
  const undoLabel = async () => {
    if (!done.length) return;
    await requestJson(`records/${done[done.length - 1].record}/label`, { label: null });
    restoreLastPart();
  };
  const keys = [
    ...classes.map((name, i) => [i < 9 ? `${i + 1}` : "", name, () => assignLabel(name)]),
    ["s", "skip", skipPart],
    ["u", "undo", undoLabel],
  ];
  document.onkeydown = (event) => {
    const binding = keys.find(([key]) => key === event.key);
    const plain = !event.ctrlKey && !event.metaKey && !event.altKey && !event.repeat;
    if (binding && plain && event.target !== input) createHandler(binding[2])(event);
  };
  view.append(
    createElement(
      "div.beside",
      createElement(
        "div",
        createElement("h2", "What is this part?"),
        keys.map(([key, name, performAction]) =>
          createButton("button", performAction, key && createElement("kbd", key), name),
        ),
        createForm(
          () => input.value.trim() && assignLabel(input.value.trim()),
          createElement(
            "label",
            classes.length ? "another class" : "its true value, or its class",
            input,
          ),
          createElement("button", "Label"),
        ),
        metrics,
      ),
      detail,
    ),
  );
  if (!classes.length) input.focus();
  return async () => {
    const {
      labelled,
      sample: [sample],
    } = page.model || { sample: [{}] };
    renderIfChanged(metrics, [labelled, sample], () => [
      renderTiles([
        ["labelled", labelled],
        sample.parts && [
          `${classes.length ? "error rate" : "mean error"}, of ${sample.parts} sampled parts`,
          sample.error,
          classes.length ? formatPercent : formatNumber,
        ],
      ]),
      renderHint(
        "The most uncertain parts alternate with a random sample. Only the random sample " +
          "estimates the model's error. The prediction is hidden, so that it cannot bias the " +
          "label.",
      ),
    ]);
    if (!current) {
      const waiting = (await requestJson(getRecipeRoute("queue"))).filter(
        (part) => !skipped.has(part.record) && !done.some((one) => one.record === part.record),
      );
      const next = waiting.find((part) => part.sampled === done.length % 2) || waiting[0];
      offerPart(next && (await requestJson(`records/${next.record}`)));
    }
    renderIfChanged(detail, current && current.record, () =>
      current ? renderRecord(current, true) : createElement("h2", "No part is waiting for a label"),
    );
  };
}
