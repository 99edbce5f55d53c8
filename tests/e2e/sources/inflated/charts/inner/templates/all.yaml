apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  namespace: {{ .Release.Namespace }}
  kubeVersion: {{ .Capabilities.KubeVersion.Version }}
  apiVersions: {{ .Capabilities.APIVersions | sortAlpha | join "," | sha256sum | quote }}
  values: {{ toJson .Values | quote }}
