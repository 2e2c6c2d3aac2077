// The state of the station's dashboard, its requests, and controls that report errors.
/* global Chart, createElement, formatNumber, refreshPage */
/* exported formatDateTime, formatTime, getModelRoute, getRecipeRoute, formatValue, createLink,
   requestJson, renderWarnings, createButton, createForm */
"use strict";

const page = {
  status: null,
  model: null,
  tab: location.hash.slice(1),
  update: () => {},
  fault: "",
};
const getElement = (id) => document.getElementById(id);
const formatDateTime = (seconds) =>
  new Date(1000 * seconds).toLocaleString(undefined, { hour12: false });
const formatTime = (seconds) =>
  new Date(1000 * seconds).toLocaleTimeString(undefined, { hour12: false });
const getModelRoute = (route) => `models/${encodeURIComponent(page.model.name)}/${route}`;
const getRecipeRoute = (route) =>
  page.model ? `${route}?recipe=${encodeURIComponent(page.model.name)}` : route;
const formatValue = (value) => formatNumber(value, 6);
const createLink = (text, href, download) =>
  Object.assign(createElement("a", text), { href, download });

async function requestJson(route, body) {
  const address = new URL(route, location.origin + location.pathname);
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(address, body ? { method: "POST", body: sent } : {});
  const content = await response.json();
  if (!response.ok) throw new Error(content.error || content[0].note);
  return content;
}

// Renders again only if `data` has changed, so that clicks and selections are not lost.
function renderIfChanged(node, data, renderContent) {
  const key = JSON.stringify(data);
  if (node.shown === key) return;
  node.shown = key;
  node.replaceChildren(...createElement("div", renderContent()).childNodes);
  Object.values(Chart.instances)
    .filter((chart) => !chart.canvas.isConnected)
    .forEach((chart) => chart.destroy());
}

function renderWarnings(...more) {
  const { status, model, fault } = page;
  const drift = model ? model.drift.map((sign) => `The inputs may have drifted. ${sign}`) : [];
  const all = [fault, ...more, ...(status ? status.troubles : []), ...drift].filter(Boolean);
  renderIfChanged(getElement("warnings"), all, () =>
    all.map((text) => createElement("p.warning", text)),
  );
}

// Wraps a user action as an event handler that displays its error.
const createHandler = (performAction) => async (event) => {
  if (event) event.preventDefault();
  page.fault = "";
  try {
    await performAction();
  } catch (failure) {
    page.fault = failure.message;
  }
  await refreshPage();
};

const createButton = (name, performAction, ...text) =>
  Object.assign(createElement(name, text), {
    type: "button",
    onclick: createHandler(performAction),
  });
const createForm = (performAction, ...parts) =>
  Object.assign(createElement("form", parts), { onsubmit: createHandler(performAction) });
