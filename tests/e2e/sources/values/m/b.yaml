from: m/b
m/b: true
