# Only the registered version builds this.
resources: [../component/extra.yaml]
