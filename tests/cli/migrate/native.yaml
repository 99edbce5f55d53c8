# The shop.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
spec:
  source:
    repoURL: https://example.com/shop.git
    # How it renders
    helm: # native for now
      releaseName: shop # never rename
      valueFiles:
      # shared first
      - /common.yaml
      - prod.yaml # wins
      parameters:
        - name: image.tag # set by CI
          value: "1.10"
          forceString: true
        - name: replicas
          value: "3" # peak
      values: | # old
        a: b # inside
      valuesObject:
        # why
        ingress:
          host: "shop#1" # dns
      skipCrds: false # someday
      # the end
    path: chart
  ignoreDifferences:
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      jqPathExpressions:
        - .spec.rules[].backendRefs[].weight
        - .spec.hostnames
    - group: apps
      kind: StatefulSet
      jsonPointers: [/spec/volumeClaimTemplates, /spec/replicas, /spec/volumeClaimTemplates/0/kind]
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: fleet}
spec:
  template:
    spec:
      sources:
        - helm: {}
          path: a
        - path: b # plain
        - {ref: x, repoURL: y}
        - path: c
          helm:
            releaseName: '{{ index . "a" }}'
            valuesObject:
              tag: '{{ .tag }}' # from the list
        - path: d
          kustomize:
            patches:
            - target: {kind: A}
              patch: |-
                - op: add
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: flow}
spec:
  source: {path: a, helm: {
    # gone?
    releaseName: x}}
