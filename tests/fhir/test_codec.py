import copy
import json
import pickle
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medagentbench.fhir.codec import dumps, loads
from medagentbench.fhir.render import out_of_entry, render, render_in_entry

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize("number", ["1.50", "188.0", "1E+2", "0.1000000000000000000001", "-0.0"])
def test_a_decimal_keeps_its_text_even_when_copied(number):
    value = loads(f'{{"value": {number}}}')
    assert value["value"] == float(number)
    for same in (value, copy.deepcopy(value), pickle.loads(pickle.dumps(value))):
        assert dumps(same) == f'{{"value": {number}}}'
        assert render(same) == f'{{\n  "value": {number}\n}}'


@given(VALUES)
def test_every_layout_is_the_same_json(value):
    resource = {"value": value}
    assert loads(dumps(resource)) == json.loads(render(resource)) == resource
    assert out_of_entry(render_in_entry(resource)) == render(resource)


def test_arrays_and_accents_are_laid_out_as_hapi_does():
    text = render({"given": ["Zoë", "b"], "name": [{"a": 1}, {"b": True}]})
    assert text == '{\n  "given": [ "Zoë", "b" ],\n  "name": [ {\n    "a": 1\n  }, {\n    "b": true\n  } ]\n}'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 101 + "]" * 101, "100 deep"),
        ("[" * 200_000, "100 deep"),
        ("[NaN]", "NaN"),
        ("1e999", "out of range"),
        ('"\\ud800"', "surrogate"),
        ('{"\ud800": 1}', "surrogate"),
    ],
    ids=range(6),
)
def test_what_could_not_be_stored_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        loads(text)


def test_what_is_within_the_limits_is_accepted():
    assert loads("[" * 100 + "]" * 99 + ", []]")
    assert loads('"\\ud83d\\ude00' + "[" * 200 + '"')[0] == "😀"


def test_a_record_in_a_page_has_the_layout_that_it_has_alone():
    texts = ["", "%s %", '"', "\\", '\\"', "a\\\\", "\x00\x01\x02\n", "é\u2028", "12", '{"a": [1]}']
    scalars = [*texts, 0, -7, 10**30, 1e-5, 2.5, True, None, *loads("[1.50, -0.0, 1E+3]")]
    random = Random(0)

    def value(depth):
        size = random.randrange(4)
        match random.randrange(3) if depth else None:
            case 0:
                return [value(depth - 1) for _ in range(size)]
            case 1:
                return {name: value(depth - 1) for name in random.sample(texts, size)}
        return random.choice(scalars)

    for _ in range(300):
        resource = {name: value(3) for name in random.sample(texts, 3)}
        assert out_of_entry(render_in_entry(resource)) == render(resource)
