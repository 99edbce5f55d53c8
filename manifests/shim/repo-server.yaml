apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: argocd-repo-server
          env:
            - name: PATH
              value: /syncproof/shims:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
            # The shim sees every Helm and Kustomize app, so it starts by changing none.
            - name: SYNCPROOF_REPORT_ONLY
              value: "true"
            # Argo CD tells a renderer none of its own settings.
            - name: SYNCPROOF_TRACKING
              valueFrom:
                configMapKeyRef: {name: argocd-cm, key: application.resourceTrackingMethod, optional: true}
            - name: SYNCPROOF_INSTANCE_LABEL_KEY
              valueFrom:
                configMapKeyRef: {name: argocd-cm, key: application.instanceLabelKey, optional: true}
            - name: SYNCPROOF_INSTALLATION_ID
              valueFrom:
                configMapKeyRef: {name: argocd-cm, key: installationID, optional: true}
          volumeMounts:
            - {name: syncproof, mountPath: /syncproof, readOnly: true}
