# For `doctor`. It reads no Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: syncproof-doctor
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  - apiGroups: [argoproj.io]
    resources: [applications, rollouts]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps, nodes, pods, replicationcontrollers]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-cm, argocd-cmd-params-cm, cluster-autoscaler-status]
    verbs: [get]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list]
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [list]
  # The other kinds that your Applications deploy, for their size and their newest fields.
  # `doctor` names those that are missing here.
  - apiGroups: [""]
    resources: [namespaces, persistentvolumeclaims, serviceaccounts, services]
    verbs: [list]
  - apiGroups:
      - admissionregistration.k8s.io
      - autoscaling
      - networking.k8s.io
      - policy
      - rbac.authorization.k8s.io
    resources: ["*"]
    verbs: [list]
