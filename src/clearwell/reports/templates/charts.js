function drawCharts(root) {
  for (const box of root.querySelectorAll(".chart[data-figure]")) {
    const figure = JSON.parse(box.dataset.figure);
    box.removeAttribute("data-figure");
    Plotly.newPlot(box, figure.data, figure.layout, {
      responsive: true,
      displaylogo: false,
      modeBarButtons: [["toImage", "zoom2d", "pan2d", "autoScale2d"]],
      toImageButtonOptions: { format: "svg", filename: "clearwell" },
    });
  }
}
drawCharts(document);
