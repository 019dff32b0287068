"""A frozen dataclass is the oracle."""

import copy
import pickle
from dataclasses import astuple, dataclass, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldsl.base.nodes import Node, having


class Base(Node):
    a: object


class Ours(Base):
    b: object = 0


class Sibling(Base):
    b: object = 0


@dataclass(frozen=True)
class Theirs:
    a: object
    b: object = 0


values = st.sampled_from([0, 1, 1.0, "1", None, (1, 2)])


def made(kind, positional, named):
    try:
        return kind(*positional, **named)
    except TypeError:
        return None


@given(st.lists(values, max_size=3), st.dictionaries(st.sampled_from("abc"), values))
def test_the_same_calls_are_accepted(positional, named):
    ours, theirs = made(Ours, positional, named), made(Theirs, positional, named)
    assert (ours and (ours.a, ours.b)) == (theirs and astuple(theirs))


@given(st.tuples(values, values), st.tuples(values, values))
def test_equality_hashing_and_replacing(one, other):
    assert (Ours(*one) == Ours(*other)) == (Theirs(*one) == Theirs(*other))
    assert len({Ours(*one), Ours(*other)}) == len({Theirs(*one), Theirs(*other)})
    assert Ours(*one) != Sibling(*one)
    assert Ours(*one).replace(b=other[0]) in {Ours(*astuple(replace(Theirs(*one), b=other[0])))}


@pytest.mark.parametrize("kind", [Ours, Theirs])
@pytest.mark.parametrize("name", ["a", "b", "new"])
def test_nothing_can_be_assigned_or_deleted(kind, name):
    node = kind(1)
    with pytest.raises(AttributeError):
        setattr(node, name, 2)
    with pytest.raises(AttributeError):
        delattr(node, name)
    assert node in {kind(1)}


def test_replacing_what_is_no_field_is_refused():
    with pytest.raises(TypeError):
        Ours(1).replace(c=2)


def test_copies_are_equal():
    node = Ours("x", (Ours(1),))
    assert {pickle.loads(pickle.dumps(node)), copy.deepcopy(node)} == {node}


def test_the_roots_that_have_a_kind_keep_their_order():
    shared = Ours(1)
    roots = [Base((shared,)), Base(2), Sibling(Base(shared))]
    assert list(having(roots, Ours)) == [roots[0], roots[2]]
    assert not having(roots[:2], Sibling)
