import argparse
import re
import subprocess
import sys

import pytest

from evaldsl.cli import commands
from evaldsl.cli.main import main
from evaldsl.messages import speaking
from tests.messages import pseudo
from tests.project import evaldsl

pytestmark = pytest.mark.usefixtures("project")

# Options, placeholders in capitals, the lists of choices, and the example.
CODE = re.compile(r"evaldsl check -e .*|--?[a-z]+|\{[a-z,]+\}|'\w+'|REPORT\.json|[A-Z]+\b")
NAMES = {"evaldsl", *commands.PURPOSES}


def english_in(text):
    return set(re.findall("[A-Za-z]+", CODE.sub("", text))) - NAMES


def help_of(words, capsys):
    with pytest.raises(SystemExit) as stopped:
        main([*words, "--help"])
    assert stopped.value.code == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("words", [[], *([name] for name in commands.PURPOSES)])
def test_help_is_translated(words, capsys):
    english = help_of(words, capsys)
    with speaking(pseudo.language()):
        translated = help_of(words, capsys)
    assert english.startswith(" ".join(["usage: evaldsl", *words]))
    assert not english_in(translated)
    usages = (text.partition("evaldsl")[2].partition("\n\n")[0] for text in (english, translated))
    assert len(set(usages)) == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("check --nope", "unrecognized arguments: --nope"),
        ("check --jobs", "argument --jobs: expected one argument"),
        ("check --jobs 0", "argument --jobs: give a whole number from 1 to 1024, not '0'"),
        ("check --set 5%s", "argument --set: write NAME=VALUE, not '5%s'"),
        ("check --strict=1", "argument --strict: ignored explicit argument '1'"),
        ("check --format 1", "argument --format: invalid choice: '1' (choose from "),
        ("check --set 1=1 --set 1=2", "--set 1 is given twice"),
        ("lint", "the following arguments are required: SPEC"),
        ("123", "there is no command `123`"),
    ],
)
def test_a_wrong_call_is_translated(words, said):
    assert said in evaldsl(*words.split()).err
    with speaking(pseudo.language()):
        translated = evaldsl(*words.split(), "--format", "json")
    [found] = translated.json["diagnostics"]
    choices = {"text", "json", "junit", "markdown", "github"}
    assert not english_in(f"{found['message']} {found['hint']}".replace("%s", "")) - choices


def test_other_parsers_keep_their_own_words():
    with speaking(pseudo.language()):
        evaldsl("check", "--nope")
        assert "show this help message" in argparse.ArgumentParser().format_help()


@pytest.mark.parametrize("words", [["--version"], ["lint", "gate.eval"]])
def test_only_the_command_that_runs_is_imported(words):
    script = f"""if True:
        import sys
        from evaldsl.cli.main import main
        try:
            main({words})
        finally:
            print(*sys.modules)
    """
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    modules = {name for name in commands.PURPOSES if f"{commands.__name__}.{name}" in loaded}
    assert modules == set(words) & set(commands.PURPOSES)
    assert "evaldsl.engine.run" not in loaded
