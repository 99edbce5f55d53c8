"""Each file in `live/` gets its true cause, and the printed remedy ends in Synced.

Every case runs in all three modes at once. The writes of controllers are imitated under their own
field managers; the Task's defaults come from a real webhook.
"""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path

import pytest
import yaml

from harness import live, objects
from harness.apps import App, Mode, Verdict
from harness.argocd import ArgoCD
from harness.cluster import Cluster, ClusterOptions
from harness.gitrepo import GitRepo
from harness.processes import wait_for

FILES = Path(__file__).parent / "live"
RESPECT = ("RespectIgnoreDifferences=true",)
STRATEGIC = "application/strategic-merge-patch+json"


@dataclasses.dataclass
class Run:
    """One case in one mode, and what came of it."""

    case: "Case"
    app: App
    text: str
    cluster: Cluster
    answer: live.Answer = None
    read_only: live.Answer = None
    verdict: Verdict = None
    cured_answer: live.Answer = None
    cured_verdict: Verdict = None

    def write_as(self, manager, patch, subresource="", media="application/merge-patch+json"):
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
    ignore: tuple[dict, ...] = ()
    suffix: str = ""
    # The causes of the fields that are not at fault.
    beside: tuple[str, ...] = ()


def edit(*pairs):
    def cure(run):
        for old, new in pairs:
            assert old in run.text
            run.text = run.text.replace(old, new)

    return cure


def run_commands(run):
    run.answer.run_commands(run.cluster)


def paste_ignore_rules(run):
    entries = [yaml.safe_load(entry) for entry in run.answer.quoted("{")]
    run.app = dataclasses.replace(run.app, spec={"ignoreDifferences": entries})


def take_back(run):
    run.text = (FILES / f"{run.case.file}.before").read_text()


def drop_rule_and_fill(run):
    run.app = dataclasses.replace(run.app, spec={"ignoreDifferences": []})
    edit(("replacement: demo", "replacement: demo\n          action: replace"))(run)


def annotate(run):
    (annotation,) = run.answer.quoted(objects.SYNC_OPTIONS)
    edit(("metadata:\n", f"metadata:\n  annotations: {{{annotation}}}\n"))(run)


def scale(run):
    run.write_as("kube-controller-manager", {"spec": {"replicas": 3}}, "/scale")


def restart(run):
    annotations = {"kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"}
    run.write_as(
        "kubectl-rollout", {"spec": {"template": {"metadata": {"annotations": annotations}}}}
    )


def reissue(run):
    run.write_as("cert-manager", {"spec": {"duration": "2160h0m0s", "isCA": None}})


def inject(fields):
    patch = {"webhooks": [{"name": "check.example.com"} | fields]}
    return lambda run: run.write_as("injector", patch, media=STRATEGIC)


def default_task(task):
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


def crds():
    def listing(**fields):
        return {"type": "array", "items": {"type": "object", "properties": fields}}

    text = {"type": "string"}
    relabelings = listing(targetLabel=text, replacement=text, action=text | {"default": "replace"})
    spec = {
        "selector": {"type": "object", "x-kubernetes-preserve-unknown-fields": True},
        "endpoints": listing(port=text, relabelings=relabelings),
    }
    monitor = objects.free_form_crd("monitoring.coreos.com", "ServiceMonitor")
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": spec}}}
    monitor["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = schema
    free = [("cert-manager.io", "Certificate"), ("tekton.dev", "Task")]
    return [monitor, *(objects.free_form_crd(*kind) for kind in free)]


@dataclasses.dataclass
class Story:
    runs: dict[str, Run]
    doctor: live.Answer
    versions_before: dict
    versions_after: dict


@pytest.fixture(scope="module")
def story(syncproof, tmp_path_factory):
    new = tmp_path_factory.mktemp
    options = ClusterOptions(controllers=(), admission_webhooks=True)
    rule = {"apiGroups": ["tekton.dev"], "resources": ["tasks"]}
    with (
        Cluster(new("cluster"), options) as cluster,
        ArgoCD(cluster, new("argocd")) as argocd,
        live.mutating_webhook(cluster, "defaults.tekton.dev", rule, default_task),
    ):
        cluster.api.install_crds(crds())
        node = objects.new("v1", "Node", "one")
        node["metadata"]["labels"] = {"example.com/pool": "main"}
        cluster.api.create(node)
        task = objects.new("tekton.dev/v1", "Task", "probe", spec={"params": [{"name": "a"}]})
        wait_for(
            "the webhook", lambda: "string" in json.dumps(cluster.api.create(task, dry_run=True))
        )
        return tell(syncproof, cluster, argocd, GitRepo(new("repo")))


def tell(syncproof, cluster, argocd, repo):
    writer = live.account(cluster, "syncproof-diff", "diff", "diff-dry-run")
    reader = live.account(cluster, "reader", "diff")
    doctor = live.account(cluster, "doctor", "doctor")

    def text_of(name, suffix):
        file = NAMES[name][0].file
        # Cluster-scoped objects are named after their file, and each app needs its own.
        return (FILES / f"{file}{suffix}").read_text().replace(f"name: {file}\n", f"name: {name}\n")

    def sync(runs, text=lambda run: run.text):
        repo.commit({f"{run.app.name}/app.yaml": text(run) for run in runs})
        for run in runs:
            run.app = dataclasses.replace(run.app, source=repo.source(run.app.name))
        argocd.run_sync([run.app for run in runs])

    def judge(runs):
        for run in runs:
            run.case.disturb(run)
        verdicts = argocd.compare([run.app for run in runs])
        argocd.stop_controller()
        return verdicts

    def diff(run, user):
        flags = ["--app", run.app.name, "--argocd-version=3.4.3"]
        return live.ask(syncproof, user, "diff", *flags, stdin=run.text)

    runs = []
    for name, (case, mode) in NAMES.items():
        app = App(name, {}, mode, case.sync_options, spec={"ignoreDifferences": [*case.ignore]})
        runs.append(Run(case, app, text_of(name, ".yaml"), cluster))
    upgraded = [run for run in runs if (FILES / f"{run.case.file}.before").exists()]
    sync(upgraded, lambda run: text_of(run.app.name, ".before"))
    sync(runs)
    verdicts = judge(runs)

    before = live.resource_versions(cluster)
    for run in runs:
        run.verdict = verdicts[run.app.name]
        run.answer, run.read_only = diff(run, writer), diff(run, reader)
    examined = live.ask(syncproof, doctor, "doctor", "--argocd-version=3.4.3")
    after = live.resource_versions(cluster)

    faulty = [run for run in runs if run.case.rule in run.answer.rules]
    for run in faulty:
        run.case.cure(run)
    sync(faulty)
    verdicts = judge(faulty)
    for run in faulty:
        run.cured_verdict, run.cured_answer = verdicts[run.app.name], diff(run, writer)
    return Story({run.app.name: run for run in runs}, examined, before, after)


def test_every_file_is_a_case():
    assert {file.stem for file in FILES.iterdir()} == {case.file for case in CASES}


@pytest.mark.parametrize("name", NAMES)
def test_cause_and_remedy(story, name):
    run, (case, mode) = story.runs[name], NAMES[name]
    if mode not in case.modes:
        assert (run.verdict.problems, run.answer.rules, run.answer.code) == ([], set(), 0)
        return
    assert run.verdict.synced == case.looks_synced
    assert (run.answer.rules, run.answer.code) == ({case.rule, *case.beside}, 1), (
        run.answer.findings
    )
    assert all(case.says in finding["message"] for finding in run.answer.of(case.rule))
    assert any(case.advises in finding["remedy"] for finding in run.answer.of(case.rule))
    assert run.cured_verdict.problems == []
    assert run.cured_answer.code == 0, run.cured_answer.findings


def test_reading_alone_finds_the_cause_or_says_what_it_cannot_see(story):
    need_the_server = ("immutable-", "strategy-", "tekton-")
    for name, run in story.runs.items():
        if not name.startswith(need_the_server):
            assert run.read_only.rules == run.answer.rules, (name, run.read_only.findings)
        elif run.answer.rules:
            assert "no dry run" in run.read_only.of("not-checked")[0]["message"], name


def test_doctor_sees_the_same_faults_in_the_applications(story):
    found = {
        (item["rule"], item["name"]) for item in story.doctor.findings if item["severity"] != "info"
    }
    seen_from_outside = ("budget-", "immutable-", "respect-", "strategy-")
    expected = {
        (run.case.rule, name)
        for name, run in story.runs.items()
        if name.startswith(seen_from_outside) and run.app.mode in run.case.modes
    }
    assert found == expected | {("no-matching-node", "demo")}


def test_no_resource_version_changes(story):
    assert len(story.versions_before) > 300
    assert story.versions_after == story.versions_before
