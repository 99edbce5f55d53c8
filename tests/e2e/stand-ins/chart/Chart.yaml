apiVersion: v2
name: stand-in
description: The values of the argo-cd chart that the files in manifests/helm rely on
version: 0.0.0
appVersion: stock
