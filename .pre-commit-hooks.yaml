# See docs/integrations.md. The hooks without `-system` compile syncproof on first use.
- id: syncproof-check
  name: syncproof check
  description: Tell what Argo CD will make of the changed manifests
  entry: syncproof check --root .
  language: rust
  types_or: [yaml, json]
  require_serial: true
- id: syncproof-check-system
  name: syncproof check
  description: The same, with the syncproof on PATH
  entry: syncproof check --root .
  language: system
  types_or: [yaml, json]
  require_serial: true
- id: syncproof-fix
  name: syncproof filter
  description: Make the safe fixes in the changed manifests
  entry: syncproof filter --in-place --root .
  language: rust
  types_or: [yaml, json]
  require_serial: true
- id: syncproof-fix-system
  name: syncproof filter
  description: The same, with the syncproof on PATH
  entry: syncproof filter --in-place --root .
  language: system
  types_or: [yaml, json]
  require_serial: true
