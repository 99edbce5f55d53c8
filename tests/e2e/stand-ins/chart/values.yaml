global:
  image: {repository: example.com/argocd, tag: ""}
repoServer:
  image: {repository: "", tag: ""}
  env: []
  volumeMounts: []
  volumes: []
  initContainers: []
  extraContainers: []
