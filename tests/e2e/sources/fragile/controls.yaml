apiVersion: v1
kind: ConfigMap
metadata:
  name: controls
data: {a: "\x7f \x85 \x9f \u2028 \uffff"}
