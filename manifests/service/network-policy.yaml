# In from the namespaces that are labelled as clients, and out to nowhere.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: syncproof
  labels: {app.kubernetes.io/name: syncproof}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: syncproof}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {syncproof/client: "true"}
      ports:
        - {port: http, protocol: TCP}
