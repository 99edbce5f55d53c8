apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        # Named only to stay first, where kubectl and JSON patches expect it.
        - name: argocd-repo-server
        - name: syncproof
          image: replaced-by-that-of-the-repo-server
          # No command, so that the image's tini reaps the children of a render that timed out.
          # No runAsUser, since the repo server can only use a socket of its own user.
          args: [/var/run/argocd/argocd-cmp-server, --config-dir-path=/syncproof]
          env:
            - name: PATH
              value: /syncproof:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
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
            - name: SYNCPROOF_KUSTOMIZE_BUILD_OPTIONS
              valueFrom:
                configMapKeyRef: {name: argocd-cm, key: kustomize.buildOptions, optional: true}
            - name: SYNCPROOF_HELM_VALUES_FILE_SCHEMES
              valueFrom:
                configMapKeyRef: {name: argocd-cm, key: helm.valuesFileSchemes, optional: true}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: syncproof, mountPath: /syncproof, readOnly: true}
            - {name: syncproof-tmp, mountPath: /tmp}
            - {name: var-files, mountPath: /var/run/argocd, readOnly: true}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
      volumes:
        - {name: syncproof-tmp, emptyDir: {}}
