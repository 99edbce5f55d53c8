resources: [a.yaml]
nameSuffix: -and-kustomize
