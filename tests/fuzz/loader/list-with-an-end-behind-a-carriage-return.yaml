kind: List
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}...
- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
