apiVersion: apps/v1
kind: Deployment
metadata:
  name: syncproof
  labels: {app.kubernetes.io/name: syncproof}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: syncproof}
  template:
    metadata:
      labels: {app.kubernetes.io/name: syncproof}
    spec:
      automountServiceAccountToken: false
      # The variables for a Service of this name would start with SYNCPROOF_, as the settings do.
      enableServiceLinks: false
      # The drain delay, then one request's timeout.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: syncproof}
      containers:
        - name: syncproof
          image: syncproof:0.1.0
          args:
            - serve
            - --listen=0.0.0.0:8780
            - --token-file=/etc/syncproof/tokens
            - --workers=2
            - --drain-delay=5
          env:
            # Or else one request takes a thread, and its memory, for each CPU of the node.
            - {name: RAYON_NUM_THREADS, value: "2"}
          ports:
            - {name: http, containerPort: 8780}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 192Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: tokens, mountPath: /etc/syncproof, readOnly: true}
      volumes:
        - name: tokens
          secret: {secretName: syncproof-tokens}
