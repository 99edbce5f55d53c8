kind: List
items: # all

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