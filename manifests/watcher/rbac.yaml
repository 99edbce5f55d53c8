apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: syncproof-watcher
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: syncproof-watcher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: syncproof-watcher}
subjects:
  # Kustomize adds the `namespace` of your kustomization.
  - {kind: ServiceAccount, name: argocd-repo-server}
