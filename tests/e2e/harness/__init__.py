"""Real Kubernetes and Argo CD servers for the end-to-end tests. See docs/testing.md."""
