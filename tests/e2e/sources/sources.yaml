# The sources of test_plugin_parity.py, by app. Each must render differently from all others.
helm-defaults: {path: chart}
helm-dependency: {path: umbrella}
helm-release-name: {path: chart, helm: {releaseName: other, version: v3}}
helm-namespace: {path: chart, helm: {namespace: elsewhere}}
helm-value-files: {path: chart, helm: {valueFiles: [/values/z.yaml, ../values/a.yaml, values-prod.yaml]}}
helm-value-globs: {path: chart, helm: {valueFiles: [/values/**/*.yaml]}}
helm-glob-and-file: {path: chart, helm: {valueFiles: [/values/z.yaml, /values/*.yaml]}}
helm-missing-files:
  path: chart
  helm:
    ignoreMissingValueFiles: true
    valueFiles: [none.yaml, none/*.yaml, /$ARGOCD_APP_SOURCE_PATH/values-prod.yaml]
helm-values:
  path: chart
  helm:
    valueFiles: [values-prod.yaml]
    values: "from: inline # wins\nunsubstituted: $ARGOCD_APP_NAME\n"
helm-values-object:
  path: chart
  helm:
    values: "hidden: true"
    valuesObject: {from: null, list: [1, 1.5, "1", "on", {a: "two\nlines\n"}], big: 12345678901}
helm-parameters:
  path: chart
  helm:
    parameters:
      - {name: number, value: "1"}
      - {name: number, value: "2"}
      - {name: text, value: "3", forceString: true}
      - {name: commas, value: ',a,,b\,c'}
      - {name: list, value: "{a,b}"}
      - {name: 'dotted\.key.items[0]', value: --debug}
      - {name: variables, value: "$ARGOCD_APP_NAME ${ARGOCD_APP_REVISION_SHORT} $$ $HOME $KUBE_VERSION"}
      - {name: empty}
helm-file-parameters: {path: chart, helm: {fileParameters: [{name: file, path: /values/a.yaml}]}}
helm-skip-crds: {path: chart, helm: {skipCrds: true}}
helm-skip-tests: {path: chart, helm: {skipTests: true}}
helm-skip-schema: {path: chart, helm: {skipSchemaValidation: true, values: "count: many"}}
helm-kube-version: {path: chart, helm: {kubeVersion: v1.30.2-eks-1}}
helm-api-versions: {path: chart, helm: {apiVersions: [example.com/v1, example.com/v1/Widget]}}

kustomize-defaults: {path: overlay}
kustomize-affixes: {path: overlay, kustomize: {namePrefix: a-, nameSuffix: -z}}
kustomize-namespace: {path: overlay, kustomize: {namespace: elsewhere}}
kustomize-images: {path: overlay, kustomize: {images: ["example.com/web=example.com/new:$ARGOCD_APP_REVISION"]}}
kustomize-replicas: {path: overlay, kustomize: {replicas: [{name: web, count: 3}]}}
kustomize-labels: {path: overlay, kustomize: {commonLabels: {team: $ARGOCD_APP_NAME}}}
kustomize-force-labels: {path: overlay, kustomize: {commonLabels: {tier: top}, forceCommonLabels: true}}
kustomize-no-selector: {path: overlay, kustomize: {commonLabels: {team: a}, labelWithoutSelector: true}}
kustomize-templates:
  path: overlay
  kustomize: {commonLabels: {team: a}, labelWithoutSelector: true, labelIncludeTemplates: true}
kustomize-annotations: {path: overlay, kustomize: {commonAnnotations: {note: "$ARGOCD_APP_NAME, a: b"}}}
kustomize-envsubst:
  path: overlay
  kustomize: {commonAnnotations: {note: "$ARGOCD_APP_NAME, a: b"}, commonAnnotationsEnvsubst: true}
kustomize-force-annotations:
  path: overlay
  kustomize: {commonAnnotations: {owner: top}, forceCommonAnnotations: true}
kustomize-patches:
  path: overlay
  kustomize:
    patches:
      - {path: pause.yaml}
      - patch: "- op: replace\n  path: /metadata/name\n  value: renamed\n"
        target: {kind: Deployment, labelSelector: ""}
        options: {allowNameChange: true}
kustomize-components: {path: overlay, kustomize: {components: [../component]}}
kustomize-missing-components:
  path: overlay
  kustomize: {components: [none, ../component], ignoreMissingComponents: true, namePrefix: b-}
kustomize-version: {path: unrestricted, kustomize: {version: v5}}
kustomize-chart: {path: inflated}
kustomize-kube-version: {path: inflated, kustomize: {kubeVersion: "1.30"}}
kustomize-api-versions: {path: inflated, kustomize: {apiVersions: [example.com/v1]}}

directory-defaults: {path: plain}
directory-recurse: {path: plain, directory: {recurse: true}}
directory-include: {path: plain, directory: {recurse: true, include: "{*.json,*.yml}"}}
directory-exclude: {path: plain, directory: {recurse: true, exclude: "{**/*.yaml,[k-m]ink.*}"}}
directory-only-json: {path: plain, directory: {include: "*.json"}}
directory-fragile: {path: fragile}

both-detected: {path: both}
both-as-helm: {path: both, helm: {releaseName: other}}
both-as-directory: {path: both, directory: {include: a.yaml}}
