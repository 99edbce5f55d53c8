resources: [web.yaml]
commonLabels: {tier: base}
commonAnnotations: {owner: base}
patches:
  - patch: '[{"op": "add", "path": "/spec/minReadySeconds", "value": 1}]'
    target: {kind: Deployment}
