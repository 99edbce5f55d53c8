apiVersion: v1
kind: Service
metadata:
  name: syncproof
  labels: {app.kubernetes.io/name: syncproof}
spec:
  selector: {app.kubernetes.io/name: syncproof}
  ports:
    - {name: http, port: 8780, targetPort: http, appProtocol: http}
