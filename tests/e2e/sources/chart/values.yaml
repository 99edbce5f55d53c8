from: chart
