# Puts syncproof on a volume of the repo server's pod. The plugin and shim components include this one.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: repo-server.yaml
    target: {kind: Deployment, name: argocd-repo-server}
