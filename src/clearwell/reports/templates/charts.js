const CHART_WORDS = JSON.parse(document.body.dataset.chartWords ?? "{}");
const CHART_SETTINGS = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "autoScale2d"]],
  toImageButtonOptions: { format: "svg", filename: CHART_WORDS.filename },
  locale: "page",
  locales: { page: { dictionary: CHART_WORDS } },
};

// Plotly never wraps a title. An escaped character, such as &amp;, is not cut.
function wrapped(title, pixels) {
  const lines = [""];
  const width = (text) => 8 * text.length + 7 * (text.match(/[^\x00-\u2e7f]/g)?.length ?? 0);
  for (const word of title.match(/[!-~]+ ?|./gu) ?? []) {
    if (lines.at(-1) && width(lines.at(-1) + word) > pixels) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines;
}

for (const box of document.querySelectorAll(".chart[data-figure]")) {
  const figure = JSON.parse(box.dataset.figure);
  box.removeAttribute("data-figure");
  const { layout } = figure;
  const lines = wrapped(layout.title?.text ?? "", box.clientWidth - 70);
  if (lines.length > 1) {
    const added = 20 * (lines.length - 1);
    Object.assign(layout.title, { text: lines.join("<br>"), xref: "container", y: 1, yanchor: "top", pad: { t: 22 } });
    layout.margin.t += added;
    layout.height += added;
  }
  Plotly.newPlot(box, figure.data, figure.layout, CHART_SETTINGS);
}
