# Source: a/b.yaml
apiVersion: v1
items:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: a}
  spec:
    parentRefs:
    - name: p # why
    rules: [{backendRefs: [{name: s, port: 80}]}]
# between
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: c
  data:
    a: |+
      - text
  
    b: 1
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: a}
  spec:
    parentRefs:
    - name: p # why
    rules: [{backendRefs: [{name: s, port: 80}]}]
kind: List
metadata:
  resourceVersion: ""
