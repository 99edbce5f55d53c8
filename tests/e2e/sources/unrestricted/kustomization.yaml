# Needs the build options of the registered version.
resources: [../component/extra.yaml]
