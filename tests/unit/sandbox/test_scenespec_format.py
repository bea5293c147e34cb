"""Reading and validating a SceneSpec. No browser is needed."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.support import ROOT, in_process
from worldseal.checks.plans.artifacts import SCORERS
from worldseal.packs import load_pack
from worldseal.sandbox import json_document
from worldseal.sandbox.flaws import Invalid, conform
from worldseal.sandbox.scenespec.expansion import expand
from worldseal.sandbox.scenespec.model import SceneSpec
from worldseal.sandbox.scenespec.validation import read_spec
from worldseal.sandbox.strict import json_schema

TEXT = (ROOT / "examples" / "carousel.json").read_text()
EXAMPLE = json.loads(TEXT)
GONE = object()
ODD_VALUES = [GONE, None, True, 0, 1, -1, 3.0, 0.5, 1e9, "", "1", "box", "#12345", "a b", [], {}]
ODD_VALUES += [[1, 2], [1, 2, 3], ["a"], {"type": "sphere"}, {"type": 1}, "refusal", "linear"]


def changed(document, changes):
    document = copy.deepcopy(document)
    for pointer, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in pointer.split("/")[1:])
        node = document
        for step in steps:
            node = node[step]
        if value is not GONE:
            node[last] = value
        elif isinstance(node, list) or last in node:
            del node[last]
    return document


def pointers(node, at=""):
    items = node.items() if isinstance(node, dict) else enumerate(node[:12])
    if isinstance(node, dict):
        yield f"{at}/unknown"
    for key, value in items:
        yield f"{at}/{key}"
        if isinstance(value, dict | list):
            yield from pointers(value, f"{at}/{key}")


def flaws(data):
    with pytest.raises(Invalid) as caught:
        read_spec(data if isinstance(data, bytes) else json.dumps(data).encode())
    return caught.value.flaws


def test_every_error_is_given_at_once_with_its_place_and_class():
    found = flaws(
        changed(
            EXAMPLE,
            {
                "/materials/0/emissive_intensity": GONE,
                "/objects/0/cast_shadow": GONE,
                "/objects/0/geometry/radius": "4",
                "/objects/1/material": "gilt",
                "/timeline/0/actions/0/offset": 9,
                "/timeline/1/actions/0/type": "spin",
                "/a~b": 1,
            },
        )
    )
    assert {(one.pointer, one.kind) for one in found} == {
        ("/materials/0/emissive_intensity", "missing-field"),
        ("/objects/0/cast_shadow", "missing-field"),
        ("/objects/0/geometry/radius", "wrong-value"),
        ("/objects/1/material", "dangling-reference"),
        ("/timeline/0/actions/0", "timing"),
        ("/timeline/1/actions/0/type", "wrong-value"),
        ("/a~0b", "wrong-value"),
    }
    radius = next(one for one in found if one.pointer.endswith("radius"))
    assert (radius.expected, radius.actual) == ("a number", '"4"')


@pytest.mark.parametrize(
    ("changes", "pointer", "words"),
    [
        ({"/timeline": EXAMPLE["timeline"][:1]}, "/timeline", "at least 2"),
        ({"/timeline/1/id": "opening"}, "/timeline/1/id", "not yet used"),
        ({"/timeline/0/actions/0/stagger": 0.3}, "/timeline/0/actions/0", "stagger 2.1"),
        (
            {"/timeline/0/actions/0/targets/0": "rider-8"},
            "/timeline/0/actions/0/targets/0",
            "id of",
        ),
        ({"/timeline/0/actions/0/targets/0": "sun"}, "/timeline/0/actions/0/targets/0", "a light"),
        ({"/objects/0/id": "sun"}, "/objects/0/id", "not yet used"),
        ({"/objects/0/id": "rider-3"}, "/objects/4/id", "rider-3"),
        ({"/objects/0/parent": "rider"}, "/objects/0/parent", "such as rider-0"),
        ({"/objects/1/parent": "rider-0"}, "/objects/1/parent", "cycle"),
        ({"/objects/1/aim": "rider-0"}, "/objects/1/aim", "descendants"),
        ({"/objects/4/array/count": 500}, "/objects", "once arrays are expanded"),
        (
            {"/objects/4/array": {"type": "grid", "counts": [500] * 3, "step": [1] * 3}},
            "/objects",
            "1250000",
        ),
        ({"/camera/position": EXAMPLE["camera"]["target"]}, "/camera/position", "off its target"),
        ({"/objects/0/id": "</script>"}, "/objects/0/id", "matches"),
    ],
)
def test_a_rule_is_named(changes, pointer, words):
    assert any(f.pointer == pointer and words in str(f) for f in flaws(changed(EXAMPLE, changes)))


def test_an_action_may_end_exactly_with_its_phase():
    action = {"type": "opacity", "targets": ["deck"], "to": 1, "offset": 0.1, "span": 0.2}
    phase = {"id": "brief", "duration": 0.3, "actions": [action]}
    assert read_spec(json.dumps(changed(EXAMPLE, {"/timeline/0": phase})).encode())


@pytest.mark.parametrize(
    "data",
    [
        f"```json\n{TEXT}```\n".encode(),
        f"\n```\n{TEXT}\n```".encode(),
        f"~~~JSON\r\n{TEXT}~~~".encode("utf-16"),
        f"```json {json.dumps(EXAMPLE)}```".encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        f"\ufeff{TEXT}".encode("utf-16-be"),
    ],
    ids=lambda data: repr(data[:8]),
)
def test_however_it_was_saved(data):
    assert read_spec(data) == read_spec(TEXT.encode())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"Here it is:\n```json\n{TEXT}```", "prose before the JSON at line 1"),
        (f"```json\n{TEXT}```\nEnjoy!", "prose after the JSON"),
        (TEXT + TEXT, "a second JSON value"),
        ("I cannot do that.", "no JSON object"),
        ('```json\n{"a": [1,\n]}\n```', "a trailing comma at line 2, column 9"),
        ('{"a": {"b": 1, "b": 1}}', "/a/b (syntax): expected each key once, found a duplicate key"),
        ('{"a": NaN}', "found NaN"),
        ('{"a": -Infinity}', "found -Infinity"),
        ('{"a": 1e999}', "too large"),
        ('{"a": ' + "9" * 5000 + "}", "too large"),
        ('{"a": ' + "[" * 500_000, "nesting that is too deep"),
        ('{"a": 1 // one\n}', "a comment"),
        ('{"\\ud800": 1}', "surrogate"),
        (TEXT[:200], "cut off"),
        ("{'a': 1}", "double quotes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_syntax_error_names_its_cause(text, cause):
    (only,) = flaws(text.encode())
    assert (only.kind, cause in str(only)) == ("syntax", True), only


def test_what_looks_like_an_error_within_a_string_is_none():
    value = {"a": 'NaN ,] // ``` \\" ' + "[" * 99}
    assert json_document.parse(f"```\n{json.dumps(value)}\n```".encode()) == value


def documents():
    yield SceneSpec, EXAMPLE
    pack = load_pack("plans")
    for task in ("bollard-row", "which-boat", "three-bollards", "pavilion"):
        posed = pack.pose(task)
        yield posed.scorer.model, json.loads(posed.solution)


@pytest.mark.parametrize(
    ("model", "document"), list(documents()), ids=lambda v: getattr(v, "__name__", "")
)
def test_the_schema_and_the_models_give_the_same_answers(model, document):
    schema = Draft202012Validator(json_schema(model))
    answers = set()

    @settings(max_examples=150, derandomize=True, deadline=None, database=None)
    @given(st.sampled_from(list(pointers(document))), st.sampled_from(ODD_VALUES))
    def compare(pointer, value):
        mutant = changed(document, {pointer: value})
        try:
            valid = bool(conform(model, mutant))
        except Invalid:
            valid = False
        answers.add(valid)
        assert schema.is_valid(mutant) == valid

    compare()
    assert answers == {True, False}


def test_no_misshapen_value_breaks_the_later_rules():
    for pointer in pointers(EXAMPLE):
        for value in (GONE, None, "x", [[]], {"a": []}, -1.5):
            try:
                spec = read_spec(json.dumps(changed(EXAMPLE, {pointer: value})).encode())
            except Invalid as error:
                assert error.flaws
            else:
                assert expand(spec)["objects"]


@pytest.mark.parametrize("name", ["scenespec", *SCORERS])
def test_the_printed_schema_is_one(name):
    schema = json.loads(in_process("schema", name).stdout)
    Draft202012Validator.check_schema(schema)
    assert Draft202012Validator(schema).is_valid(EXAMPLE) == (name == "scenespec")
