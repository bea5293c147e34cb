"""The first release's commands, flags, exit codes, JSON keys and Python names are all still here."""

import json

import pytest

from tests.released import observe

RECORDED = json.loads(observe.RECORDED.read_text())


def test_every_command_takes_the_flags_that_it_took():
    today = observe.flags()
    for command, released in RECORDED["flags"].items():
        assert today[command]["arguments"] >= released["arguments"], command
        for flag, option in released["options"].items():
            now = today[command]["options"][flag]
            assert now["takes_value"] == option["takes_value"], (command, flag)
            assert not now["choices"] or set(option["choices"]) <= set(now["choices"]), flag


@pytest.mark.parametrize("command", RECORDED["commands"])
def test_a_command_keeps_its_exit_code_and_its_json_keys(command, sealed, tmp_path):
    released = RECORDED["commands"][command]
    code, printed = observe.run(command, tmp_path / "out")
    assert code == released["exit_code"]
    assert set(released["keys"]) - observe.keys_of(printed) == set()


def assert_takes_the_same_calls(released, today):
    assert today["positional"][: len(released["positional"])] == released["positional"]
    assert set(released["keywords"]) - set(today["keywords"]) == set()
    assert set(today["required"]) - set(released["required"]) == set()


@pytest.mark.parametrize("name", RECORDED["names"])
def test_a_python_name_keeps_its_keywords_and_attributes(name):
    released, today = RECORDED["names"][name], observe.describe(observe.find(name))
    if released["call"]:
        assert_takes_the_same_calls(released["call"], today["call"])
    assert set(released["attributes"]) - set(today["attributes"]) == set()
    for attribute, method in released["attributes"].items():
        if method:
            assert_takes_the_same_calls(method, today["attributes"][attribute])
