# The Helm 4 post-renderer. It runs the syncproof on PATH; see docs/integrations.md.
apiVersion: v1
type: postrenderer/v1
name: syncproof
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: syncproof
      args: [post-render]
