const CHART_WORDS = JSON.parse(document.body.dataset.chartWords ?? "{}");
const CHART_SETTINGS = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "autoScale2d"]],
  toImageButtonOptions: { format: "svg", filename: CHART_WORDS.filename },
  locale: "page",
  locales: { page: { dictionary: CHART_WORDS } },
};

for (const box of document.querySelectorAll(".chart[data-figure]")) {
  const figure = JSON.parse(box.dataset.figure);
  box.removeAttribute("data-figure");
  Plotly.newPlot(box, figure.data, figure.layout, CHART_SETTINGS);
}
