"""The quarter that docs/ci.md tells, in a git repository and with its workflow's commands."""

from datetime import date

import pytest

from evaldsl.base import clock
from tests.docs.recipes import github_job
from tests.project import commit, evaldsl, git

POLICY = 'cautions = "block"\nrequire "Regions": recall >= 80% for each region\nrequire FPR <= 5%\n'
GATE = 'data = "../predictions.csv"\ninclude "policy.eval"\n'
WAIVER = (
    'waive "Regions" for region == "APAC" until "2027-03-15" because "ML-412" while recall >= 70%\n'
)


def model_that_finds(in_apac):
    rows = ["truth,prediction,region\n"]
    for region, found in (("EU", 90), ("APAC", in_apac)):
        rows += [f"1,{int(at < found)},{region}\n0,0,{region}\n" for at in range(100)]
    return {"predictions.csv": "".join(rows)}


def pull_request(files):
    """What the two jobs say of it."""
    commit(files)
    return github_job("diff")[-1], github_job("check")[-1]


def release(name):
    assert evaldsl("check", "gates", "--report", f"records/{name}.json").status == 0


@pytest.mark.usefixtures("project")
def test_a_quarter(monkeypatch):
    def it_is(day):
        monkeypatch.setattr(clock, "today", lambda: date.fromisoformat(day))

    it_is("2027-01-11")
    commit({".gitignore": "records\n*.json\n*.html\n*.md\n"})
    gates = {"gates/policy.eval": POLICY, "gates/fraud.eval": GATE}
    diff, check = pull_request(gates | model_that_finds(90))
    assert (diff.status, check.status) == (0, 0)
    release("1-january")

    it_is("2027-02-08")
    diff, check = pull_request(model_that_finds(72))
    assert (diff.status, check.status) == (0, 1)

    diff, check = pull_request({"gates/policy.eval": POLICY.replace("80%", "70%")})
    assert (diff.status, check.status) == (1, 0)
    assert "the floor on `recall` fell from 80% to 70%" in diff.out
    assert "::error file=gates/policy.eval,line=2," in diff.out
    git("reset", "--hard", "HEAD~1")

    diff, check = pull_request({"gates/fraud.eval": GATE + WAIVER})
    assert (diff.status, check.status) == (1, 0)
    assert "ML-412" in diff.out
    assert "1 waiver" in check.out
    release("2-february")

    it_is("2027-03-15")
    assert evaldsl("verify", "records/2-february.json").status == 0
    it_is("2027-03-16")
    [nightly] = github_job("check")
    assert nightly.status == evaldsl("verify", "records/2-february.json").status == 1
    assert "waiver-expired" in nightly.out

    it_is("2027-03-26")
    diff, check = pull_request({"gates/fraud.eval": GATE} | model_that_finds(86))
    assert (diff.status, check.status) == (0, 0)
    assert diff.out.startswith("STRICTER")
    release("3-march")

    [history] = evaldsl("history", "records", "--format", "json").json["history"]
    [apac] = [each for each in history["requirements"] if each["group"] == {"region": "APAC"}]
    assert [(each["value"], each["status"]) for each in apac["points"]] == [
        (0.9, "pass"),
        (0.72, "waived"),
        (0.86, "pass"),
    ]
