// The station's dashboard. Opening a tab returns its update function, which runs every second.
/* global createElement, formatPercent, formatNumber, formatColumnName, renderTable, renderSection,
   renderHint, renderAssemblySections, renderRetrievalSections, page, getElement, formatDateTime,
   getModelRoute, createLink, requestJson, renderIfChanged, renderWarnings, createHandler,
   createButton, createForm, openLiveTab, openLabelTab */
"use strict";

function renderComparison({ model: number, comparison }) {
  const title = `Version ${number} against version ${comparison.against}`;
  if (!comparison.held) {
    return renderSection(
      title,
      createElement("p", `It was trained on ${comparison.learned_from} examples.`),
      createElement("p.warning", `The versions were not compared: ${comparison.not_compared}.`),
    );
  }
  const error = page.model.columns.classes.length ? formatPercent : formatNumber;
  const parts = { held: "the test set", sampled: "its random sample" };
  const rows = Object.keys(parts)
    .filter((key) => comparison[key])
    .flatMap((key) =>
      [
        ["running", comparison.against],
        ["new", number],
      ].map(([side, version]) => ({ on: parts[key], version, ...comparison[key][side] })),
    );
  const selectRate = (key) => (row) => row.verdicts && row.verdicts[key].share;
  const { running, new: candidate } = comparison.held;
  const unclear =
    candidate.error_range &&
    candidate.error_range[1] >= running.error &&
    candidate.error_range[0] <= running.error;
  return renderSection(
    title,
    createElement(
      "p",
      `It was trained on ${comparison.learned_from} examples, and ` +
        `${candidate.error < running.error ? "its error is lower" : "its error is not lower"}` +
        ` on the test set` +
        `${unclear ? "; the difference is not significant" : ""}.`,
    ),
    renderTable(rows, [
      ["scored on", "on"],
      ["examples", "examples"],
      ["version", "version"],
      [error === formatPercent ? "error rate" : "RMSE", "error", error],
      ["escapes", selectRate("escapes"), formatPercent],
      ["false rejects", selectRate("false_rejects"), formatPercent],
    ]),
  );
}

function openModelTab(view) {
  const [state, versions] = [createElement("div"), createElement("div")];
  const file = Object.assign(createElement("input"), { type: "file", required: true });
  const addTrainingData = async () => {
    await requestJson(getModelRoute("learn"), file.files[0]);
    file.form.reset();
  };
  if (page.model.job !== "retrieve") {
    view.append(
      renderSection(
        "Retrain",
        state,
        renderHint(
          "A new version trains only on this station's store. Add the file that the model was " +
            "first trained on, so that nothing is forgotten.",
        ),
        createForm(
          addTrainingData,
          createElement("label", "labelled data, never used as a test set", file),
          createElement("button", "Add"),
        ),
      ),
    );
  }
  view.append(versions);
  return () => {
    const { retraining, labelled, version, versions: all, changes, job } = page.model;
    const { busy, stage, done, failure } = retraining || {};
    renderIfChanged(state, [retraining, labelled], () => [
      createElement(
        "p",
        Object.assign(
          createButton("button.main", () => requestJson(getModelRoute("retrain"), {}), "Retrain"),
          { disabled: busy },
        ),
        busy
          ? `${stage} ${formatPercent(done)}`
          : job !== "forecast" && `${labelled} parts are labelled.`,
      ),
      failure && createElement("p.warning", `It could not be retrained: ${failure}`),
    ]);
    const renderVersionControl = (row) =>
      row.model === version
        ? createElement("span.pass", "active")
        : createButton(
            "button",
            () => requestJson(getModelRoute(`versions/${row.model}/promote`), {}),
            row.model > version ? "Promote" : "Roll back",
          );
    renderIfChanged(versions, [version, all, changes], () => [
      all[0].comparison && renderComparison(all[0]),
      renderSection(
        "Versions",
        renderTable(all, [
          ["version", "model"],
          ["since", (row) => formatDateTime(row.time)],
          ["from", "origin"],
          [
            "",
            (row) =>
              createLink(
                "download",
                getModelRoute(`versions/${row.model}`),
                `${page.model.name}.lw`,
              ),
          ],
          ["", renderVersionControl],
        ]),
      ),
      renderSection(
        "Changes",
        renderTable(changes, [
          ["time", (row) => formatDateTime(row.time)],
          ["version", "model"],
          ["was", "action"],
        ]),
      ),
    ]);
  };
}

function openRetrieveTab(view) {
  const result = createElement("div");
  const fields = page.model.columns.inputs.map((input) => [
    input,
    input.categories.length
      ? createElement(
          "select",
          ["", ...input.categories].map((name) => createElement("option", name)),
        )
      : Object.assign(createElement("input"), {
          placeholder: `${formatNumber(input.min)} to ${formatNumber(input.max)}`,
        }),
  ]);
  view.append(
    createForm(
      async () => {
        const outcome = await requestJson(
          getModelRoute("retrieve"),
          Object.fromEntries(
            fields
              .filter(([, field]) => field.value)
              .map(([input, field]) => [input.name, field.value]),
          ),
        );
        renderIfChanged(result, outcome, () => [
          createElement(
            "p",
            `The query belongs to the family “${outcome.family}” ` +
              `(${formatPercent(outcome.probability)}).`,
          ),
          [!outcome.near && "No case is near this query.", ...outcome.remarks]
            .filter(Boolean)
            .map((text) => createElement("p.warning", text)),
          renderRetrievalSections(outcome),
        ]);
      },
      fields.map(([input, field]) => createElement("label", formatColumnName(input), field)),
      createElement("button.main", "Find"),
    ),
    renderHint("Leave empty any attribute that is unspecified."),
    result,
  );
  return () => {};
}

function openMatchTab(view) {
  const [result, assemblies, stock] = [
    createElement("div"),
    createElement("textarea"),
    createElement("textarea"),
  ];
  const tolerance = Object.assign(createElement("input"), { type: "number", step: "any", min: 0 });
  assemblies.placeholder = ["id", ...page.model.columns.inputs.map((input) => input.name)].join(
    ",",
  );
  stock.placeholder = "size,count";
  view.append(
    createForm(
      async () => {
        const outcome = await requestJson(getModelRoute("match"), {
          assemblies: assemblies.value,
          stock: stock.value,
          tolerance: tolerance.valueAsNumber,
        });
        renderIfChanged(result, outcome, () => renderAssemblySections(outcome));
      },
      createElement("label.wide", "assemblies", assemblies),
      createElement("label.wide", "stock", stock),
      createElement("label", "tolerance, full width", tolerance),
      createElement("button.main", "Match"),
    ),
    renderHint("Paste both from a spreadsheet, with their headers."),
    result,
  );
  return () => {};
}

function openTab() {
  const job = page.model && page.model.job;
  const tabs = Object.fromEntries(
    [
      ["Live", openLiveTab],
      job !== "forecast" && ["Label", openLabelTab],
      job && ["Model", openModelTab],
      job === "retrieve" && ["Retrieve", openRetrieveTab],
      job === "match" && ["Match", openMatchTab],
    ].filter(Boolean),
  );
  const chosen = Object.keys(tabs).includes(page.tab) ? page.tab : "Live";
  renderIfChanged(getElement("tabs"), [page.model && page.model.name, chosen], () => {
    document.onkeydown = null;
    getElement("view").replaceChildren();
    page.update = tabs[chosen](getElement("view"));
    return Object.keys(tabs).map((name) =>
      createButton(
        name === chosen ? "button.chosen" : "button",
        () => {
          page.tab = location.hash = name;
        },
        name,
      ),
    );
  });
}

async function refreshPage() {
  try {
    page.status = await requestJson("status");
    const names = page.status.models.map((model) => model.name);
    renderIfChanged(getElement("recipe"), names, () =>
      names.length < 2
        ? createElement("h1", names[0] || "Collecting")
        : Object.assign(
            createElement(
              "select",
              names.map((name) => createElement("option", name)),
            ),
            { onchange: createHandler(() => {}), ariaLabel: "recipe" },
          ),
    );
    page.model = page.status.models[getElement("recipe").firstChild.selectedIndex || 0];
    openTab();
    await page.update();
    const unknownRecipeCount = page.model && page.status.without_model.unjudged;
    const counts = [
      [unknownRecipeCount, "Parts that had no known recipe, and were not predicted"],
      [page.status.qos0_messages, "Messages that arrived at MQTT QoS 0, which can lose parts"],
      [page.status.unsettled_files, "Watched files that are still being written"],
      [page.status.overwritten_files, "Watched files that were replaced before they were read"],
    ];
    renderWarnings(...counts.map(([count, text]) => count && `${text}: ${count}.`));
  } catch (failure) {
    renderWarnings(
      `The station does not respond, so this page is out of date (${failure.message}).`,
    );
  }
}

(async function pollStatus() {
  await refreshPage();
  setTimeout(pollStatus, 1000);
})();
