# Without a version, so that upgrades leave Applications as they are.
# Without a discovery rule, so that it renders only the apps that name it.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: syncproof
spec:
  generate:
    command: [syncproof, plugin, generate]
  parameters:
    dynamic:
      command: [syncproof, plugin, parameters]
