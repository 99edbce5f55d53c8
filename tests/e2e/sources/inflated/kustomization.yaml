helmGlobals: {chartHome: charts}
helmCharts:
  - {name: inner, releaseName: inner}
