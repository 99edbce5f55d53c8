"""The projects in the catalogue, and where each keeps its CRDs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Project:
    name: str
    repository: str
    # A CRD counts if its group is one of these or beneath one: projects bundle others' CRDs.
    groups: tuple[str, ...]
    # YAML files or directories of them, in any release. Of `a|b`, the first that exists is read.
    # Every variant that users can install must be here, as each has a say in the defaults.
    paths: tuple[str, ...] = ("config/crd/bases",)
    tag_prefix: str = "v"

    def owns(self, group: str) -> bool:
        return any(f".{group}".endswith(f".{own}") for own in self.groups)


PROJECTS = (
    Project("Argo CD", "argoproj/argo-cd", ("argoproj.io",), ("manifests/crds",)),
    Project("Argo Rollouts", "argoproj/argo-rollouts", ("argoproj.io",), ("manifests/crds",)),
    Project("cert-manager", "cert-manager/cert-manager", ("cert-manager.io",), ("deploy/crds",)),
    Project("CloudNativePG", "cloudnative-pg/cloudnative-pg", ("postgresql.cnpg.io",)),
    Project("Crossplane", "crossplane/crossplane", ("crossplane.io",), ("cluster/crds",)),
    Project(
        "Elastic Cloud on Kubernetes",
        "elastic/cloud-on-k8s",
        ("k8s.elastic.co",),
        ("config/crds/v1/all-crds.yaml",),
    ),
    Project(
        "Envoy Gateway",
        "envoyproxy/gateway",
        ("gateway.envoyproxy.io",),
        ("charts/gateway-helm/charts/crds/crds/generated|charts/gateway-helm/crds/generated",),
    ),
    Project(
        "External Secrets",
        "external-secrets/external-secrets",
        ("external-secrets.io",),
        ("deploy/crds/bundle.yaml",),
    ),
    Project("Flux helm-controller", "fluxcd/helm-controller", ("helm.toolkit.fluxcd.io",)),
    Project(
        "Flux kustomize-controller", "fluxcd/kustomize-controller", ("kustomize.toolkit.fluxcd.io",)
    ),
    Project(
        "Flux notification-controller",
        "fluxcd/notification-controller",
        ("notification.toolkit.fluxcd.io",),
    ),
    Project("Flux source-controller", "fluxcd/source-controller", ("source.toolkit.fluxcd.io",)),
    Project(
        "Gateway API",
        "kubernetes-sigs/gateway-api",
        ("gateway.networking.k8s.io", "gateway.networking.x-k8s.io"),
        ("config/crd/standard", "config/crd/experimental"),
    ),
    Project("Grafana Operator", "grafana/grafana-operator", ("grafana.integreatly.org",)),
    Project("Istio", "istio/api", ("istio.io",), ("kubernetes",)),
    Project(
        "Karpenter",
        "aws/karpenter-provider-aws",
        ("karpenter.sh", "karpenter.k8s.aws"),
        ("pkg/apis/crds",),
    ),
    Project("KEDA", "kedacore/keda", ("keda.sh",)),
    Project("Kyverno", "kyverno/kyverno", ("kyverno.io",), ("config/crds",)),
    Project("Longhorn", "longhorn/longhorn", ("longhorn.io",), ("deploy/longhorn.yaml",)),
    Project("MetalLB", "metallb/metallb", ("metallb.io",)),
    Project(
        "OpenTelemetry Operator", "open-telemetry/opentelemetry-operator", ("opentelemetry.io",)
    ),
    Project(
        "Prometheus Operator",
        "prometheus-operator/prometheus-operator",
        ("monitoring.coreos.com",),
        ("example/prometheus-operator-crd", "example/prometheus-operator-crd-full"),
    ),
    Project("Rook", "rook/rook", ("ceph.rook.io",), ("deploy/examples/crds.yaml",)),
    Project(
        "Strimzi",
        "strimzi/strimzi-kafka-operator",
        ("strimzi.io",),
        ("install/cluster-operator",),
        tag_prefix="",
    ),
    Project("Tekton Pipelines", "tektoncd/pipeline", ("tekton.dev",), ("config/300-crds|config",)),
    Project("Traefik chart", "traefik/traefik-helm-chart", ("traefik.io",), ("traefik/crds",)),
    Project(
        "Velero",
        "vmware-tanzu/velero",
        ("velero.io",),
        ("config/crd/v1/bases", "config/crd/v2alpha1/bases"),
    ),
    Project(
        "VictoriaMetrics Operator",
        "VictoriaMetrics/operator",
        ("operator.victoriametrics.com",),
        (
            "config/crd/overlay/crd.descriptionless.yaml|config/crd/overlay/crd.yaml",
            "config/crd/overlay/crd.specless.yaml",
        ),
    ),
)
