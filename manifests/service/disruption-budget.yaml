apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: syncproof
  labels: {app.kubernetes.io/name: syncproof}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: syncproof}
