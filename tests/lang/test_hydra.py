"""Composing configs. COMPOSED is what Hydra 1.3 printed for these files and words."""

import pytest

from tests.support import check_files, findings

FILES = {
    "app.py": """
        import hydra, numpy
        from omegaconf import OmegaConf
        from hydra.core.config_store import ConfigStore
        ConfigStore.instance().store(name="stored", group="opt", node={"lr": 9})
        @hydra.main(version_base=None, config_path="conf", config_name="main")
        def main(cfg):
            print(OmegaConf.to_container(cfg, resolve=True))
            numpy.zeros(cfg.d) + 1
        main()
    """,
    "conf/main.yaml": """
        defaults:
          - _self_
          - net: small
          - opt: sgd
          - exp: null
          - optional local: none
          - override hydra/job_logging: disabled
        d: 4
        net: {w: 0}
        hydra: {output_subdir: null}
    """,
    "conf/other.yaml": "defaults: [{net@a: small}, {net@b.c: big}, {opt: [sgd, adam]}, shared]\nd: 5\na: {w: 1}",
    "conf/shared.yaml": "s: 1\nd: 0",
    "conf/net/small.yaml": "defaults: [{act: relu}]\nw: ${d}",
    "conf/net/big.yaml": "defaults: [small, {override act: gelu}, _self_]\nw: 64",
    "conf/net/act/relu.yaml": "f: relu",
    "conf/net/act/gelu.yaml": "f: gelu",
    "conf/opt/sgd.yaml": "lr: 1e-1",
    "conf/opt/adam.yaml": "# a comment\n# @package _global_.solver\nlr: 2",
    "conf/exp/one.yaml": "# @package _global_\ndefaults: [{/more: x}, {override /net: big}]\nd: 8",
    "conf/more/x.yaml": "k: [1, 2]",
}
COMPOSED = {
    "": "{'d': 4, 'net': {'w': 4, 'act': {'f': 'relu'}}, 'opt': {'lr': 0.1}}",
    "net=big": "{'d': 4, 'net': {'w': 64, 'act': {'f': 'gelu'}}, 'opt': {'lr': 0.1}}",
    "net/act=gelu d=7": "{'d': 7, 'net': {'w': 7, 'act': {'f': 'gelu'}}, 'opt': {'lr': 0.1}}",
    "exp=one": "{'d': 8, 'net': {'w': 64, 'act': {'f': 'gelu'}}, 'opt': {'lr': 0.1}, 'more': {'k': [1, 2]}}",
    "exp=one net=small": "{'d': 8, 'net': {'w': 8, 'act': {'f': 'relu'}}, 'opt': {'lr': 0.1}, 'more': {'k': [1, 2]}}",
    "opt=adam +more=x": ("{'d': 4, 'net': {'w': 4, 'act': {'f': 'relu'}}, 'opt': {'lr': 2}, 'more': {'k': [1, 2]}}"),
    "opt=stored ~net": "{'d': 4, 'net': {'w': 0}, 'opt': {'lr': 9}}",
    "+z.y=[1,a] ++d=2 ~opt.lr net.w=1e3": (
        "{'d': 2, 'net': {'w': 1000.0, 'act': {'f': 'relu'}}, 'opt': {}, 'z': {'y': [1, 'a']}}"
    ),
    "-cn other": (
        "{'a': {'act': {'f': 'relu'}, 'w': 1}, 'b': {'c': {'act': {'f': 'gelu'}, 'w': 64}}, 'opt': {'lr': 2},"
        " 's': 1, 'd': 5}"
    ),
    "--config-name=other net@a=big": (
        "{'a': {'act': {'f': 'gelu'}, 'w': 1}, 'b': {'c': {'act': {'f': 'gelu'}, 'w': 64}}, 'opt': {'lr': 2},"
        " 's': 1, 'd': 5}"
    ),
}


@pytest.mark.parametrize(("words", "printed"), COMPOSED.items())
def test_composes_as_hydra_does(tmp_path, words, printed):
    report = check_files(tmp_path, FILES, argv=words.split())
    assert (report["status"], report["stdout"].strip()) == ("ok", printed)


def test_overriding_a_key_that_is_not_there(tmp_path):
    assert findings(check_files(tmp_path, FILES, argv=["net.depth=3"])) == [("arguments", 9)]


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ("d=1,2", {}),
        ("--multirun", {}),
        ("net=absent", {}),
        ("", {"conf/opt/sgd.yaml": "defaults: [sgd]"}),
        ("", {"conf/opt/sgd.yaml": "defaults: [{x: '${net}'}]"}),
        ("", {"conf/opt/sgd.yaml": "lr: ${opt.lr}"}),
    ],
)
def test_what_is_not_modelled_is_said(tmp_path, words, changed):
    assert check_files(tmp_path, FILES | changed, argv=words.split())["status"] == "incomplete"
