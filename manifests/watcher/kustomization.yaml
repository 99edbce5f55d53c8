# Keeps /syncproof/schemas/cluster.json in step with this cluster's CRDs. List it after the plugin or
# the shim component, and map the bundle to this cluster's apps. See docs/service.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - path: repo-server.yaml
    target: {kind: Deployment, name: argocd-repo-server}
