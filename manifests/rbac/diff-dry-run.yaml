# Adds dry runs to diff.yaml. RBAC has no verb for a dry run, so this role grants real writes, and the
# policy below takes them away again. The policy needs Kubernetes 1.30, and holds only for the service
# account that it names. Webhook configurations are left out, as admission cannot be relied on for them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: syncproof-diff-dry-run
rules:
  - apiGroups: [""]
    resources: [configmaps, namespaces, persistentvolumeclaims, secrets, serviceaccounts, services]
    verbs: [create, patch]
  - apiGroups:
      - apiextensions.k8s.io
      - apps
      - autoscaling
      - batch
      - networking.k8s.io
      - policy
      # The groups of your custom resources:
      - cert-manager.io
      - monitoring.coreos.com
      - tekton.dev
    resources: ["*"]
    verbs: [create, patch]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: syncproof-dry-run-only
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["*/*"]
  matchConditions:
    - name: is-syncproof
      expression: request.userInfo.username == 'system:serviceaccount:syncproof:syncproof-diff'
  validations:
    - expression: has(request.dryRun) && request.dryRun
      message: this account may only make dry runs
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: syncproof-dry-run-only
spec:
  policyName: syncproof-dry-run-only
  validationActions: [Deny]
