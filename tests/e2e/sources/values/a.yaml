from: a
a: true
