# An Argo CD plugin that filters what another one prints; see docs/integrations.md.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: vault-syncproof
spec:
  generate:
    command: [sh, -ec]
    args:
      # Not one pipe, in which a failure halfway through would pass for a smaller app.
      - |
        manifests=$(argocd-vault-plugin generate .)
        printf '%s\n' "$manifests" | syncproof filter --no-config \
          --app="$ARGOCD_APP_NAME" --namespace="$ARGOCD_APP_NAMESPACE" --kube-version="$KUBE_VERSION"
