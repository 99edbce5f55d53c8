apiVersion: v1
kind: ConfigMap
metadata:
  name: top
---
# Nothing here.
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}
