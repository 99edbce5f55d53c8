"""The faults in `live/`: how each comes about, what `diff` must say of it, and its cure."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import yaml

from harness import live, objects
from harness.apps import App, Mode, Verdict
from harness.cluster import Cluster
from harness.objects import Json

FILES = Path(__file__).parent / "live"
RESPECT = ("RespectIgnoreDifferences=true",)
MERGE = "application/merge-patch+json"
STRATEGIC = "application/strategic-merge-patch+json"


@dataclasses.dataclass
class Run:
    """One case in one mode, and what came of it."""

    case: "Case"
    app: App
    text: str
    cluster: Cluster
    answer: live.Answer = dataclasses.field(init=False, repr=False)
    read_only: live.Answer = dataclasses.field(init=False, repr=False)
    verdict: Verdict = dataclasses.field(init=False, repr=False)
    cured_answer: live.Answer = dataclasses.field(init=False, repr=False)
    cured_verdict: Verdict = dataclasses.field(init=False, repr=False)

    def write_as(
        self, manager: str, patch: Json, subresource: str = "", media: str = MERGE
    ) -> None:
        path = self.cluster.api.path(next(yaml.safe_load_all(self.text)), self.app.name)
        self.cluster.api.request(
            "PATCH", f"{path}{subresource}?fieldManager={manager}", patch, media
        )


@dataclasses.dataclass(frozen=True)
class Case:
    file: str
    rule: str
    # In the messages, and in the remedies.
    says: str
    advises: str
    cure: Callable[[Run], None]
    disturb: Callable[[Run], None] = lambda run: None
    modes: tuple[Mode, ...] = tuple(Mode)
    # Argo CD sees nothing wrong.
    looks_synced: bool = False
    sync_options: tuple[str, ...] = ()
    ignore: tuple[Json, ...] = ()
    suffix: str = ""
    # The causes of the fields that are not at fault.
    beside: tuple[str, ...] = ()


def edit(*pairs: tuple[str, str]) -> Callable[[Run], None]:
    def cure(run: Run) -> None:
        for old, new in pairs:
            assert old in run.text
            run.text = run.text.replace(old, new)

    return cure


def run_commands(run: Run) -> None:
    run.answer.run_commands(run.cluster)


def paste_ignore_rules(run: Run) -> None:
    entries = [yaml.safe_load(entry) for entry in run.answer.quoted("{")]
    run.app = dataclasses.replace(run.app, spec={"ignoreDifferences": entries})


def take_back(run: Run) -> None:
    run.text = (FILES / f"{run.case.file}.before").read_text()


def drop_rule_and_fill(run: Run) -> None:
    run.app = dataclasses.replace(run.app, spec={"ignoreDifferences": []})
    edit(("replacement: demo", "replacement: demo\n          action: replace"))(run)


def annotate(run: Run) -> None:
    (annotation,) = run.answer.quoted(objects.SYNC_OPTIONS)
    edit(("metadata:\n", f"metadata:\n  annotations: {{{annotation}}}\n"))(run)


def scale(run: Run) -> None:
    run.write_as("kube-controller-manager", {"spec": {"replicas": 3}}, "/scale")


def restart(run: Run) -> None:
    annotations = {"kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"}
    run.write_as(
        "kubectl-rollout", {"spec": {"template": {"metadata": {"annotations": annotations}}}}
    )


def reissue(run: Run) -> None:
    run.write_as("cert-manager", {"spec": {"duration": "2160h0m0s", "isCA": None}})


def inject(fields: Json) -> Callable[[Run], None]:
    patch = {"webhooks": [{"name": "check.example.com"} | fields]}
    return lambda run: run.write_as("injector", patch, media=STRATEGIC)


def default_task(task: Json) -> Json:
    params = enumerate(task["spec"]["params"])
    paths = [f"/spec/params/{index}/type" for index, param in params if "type" not in param]
    return live.json_patch([{"op": "add", "path": path, "value": "string"} for path in paths])


SOME_RULE = {"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}
ACTION_RULE = {
    "group": "monitoring.coreos.com",
    "kind": "ServiceMonitor",
    "jqPathExpressions": [".spec.endpoints[].relabelings[]?.action"],
}
FOREIGN = [
    Case(
        "certificate-duration",
        "foreign-change",
        "`cert-manager`",
        "write the live value",
        edit(("duration: 2160h\n", "duration: 2160h0m0s\n"), ("  isCA: false\n", "")),
        reissue,
    ),
    Case(
        "empty-annotations-then-restart",
        "foreign-change",
        "`kubectl-rollout`",
        "remove the empty map",
        edit(("      annotations: {}\n", "")),
        restart,
        modes=(Mode.CSA,),
    ),
    Case(
        "hpa-owns-replicas",
        "foreign-change",
        "`kube-controller-manager`",
        "remove `replicas`",
        edit(("  replicas: 1\n", "")),
        scale,
    ),
    Case(
        "tekton-task-defaults",
        "foreign-change",
        "`defaults.tekton.dev`",
        "write that in the manifest",
        edit(("name: greeting", "{name: greeting, type: string}")),
        modes=(Mode.SSA,),
    ),
    Case(
        "webhook-cabundle-placeholder",
        "foreign-change",
        "`injector`",
        "leave the field out",
        edit(("      caBundle: Cg==\n", "")),
        inject({"clientConfig": {"caBundle": "Y2E="}}),
    ),
    Case(
        "webhook-policy-flipped",
        "foreign-change",
        "`injector`",
        "write the live value",
        edit(("  failurePolicy: Ignore", "  failurePolicy: Fail")),
        inject({"failurePolicy": "Fail"}),
    ),
]
CASES = [
    *FOREIGN,
    *(dataclasses.replace(case, cure=paste_ignore_rules, suffix="-ignored") for case in FOREIGN),
    Case(
        "budget-selector",
        "stuck-selector",
        "RespectIgnoreDifferences",
        "3.4.5",
        run_commands,
        sync_options=RESPECT,
        ignore=(SOME_RULE,),
    ),
    Case(
        "immutable-claim-template-label",
        "immutable-field",
        "immutable",
        "take the change back",
        take_back,
    ),
    Case("immutable-selector", "immutable-field", "immutable", "all its pods stop", run_commands),
    Case(
        "nodeselector-matches-nothing",
        "no-matching-node",
        "example.com/pool=missing",
        "nodes have main",
        edit(("pool: missing", "pool: main")),
        looks_synced=True,
    ),
    Case(
        "respect-ignore-list-grows",
        "blocking-ignore-rule",
        ".spec.endpoints",
        "remove that entry",
        drop_rule_and_fill,
        sync_options=RESPECT,
        ignore=(ACTION_RULE,),
    ),
    Case(
        "secret-stringdata-key-removed",
        "leftover-field",
        "stringData",
        "/data/removed",
        run_commands,
        looks_synced=True,
    ),
    Case(
        "service-tcp-udp-added",
        "leftover-field",
        "by `port` alone",
        "ServerSideApply=true",
        annotate,
        modes=(Mode.CSA,),
        looks_synced=True,
    ),
    Case(
        "strategy-to-recreate",
        "leftover-field",
        "may not be specified",
        "rollingUpdate",
        run_commands,
        modes=(Mode.SSA, Mode.SSD),
        beside=("git-change",),
    ),
]
NAMES = {f"{case.file}{case.suffix}-{mode}": (case, mode) for case in CASES for mode in Mode}
