import json
import random
from pathlib import Path

import pytest
from loggops import finish_times, random_goal

from dryrank import Machine
from dryrank.api.replay import replay_files
from dryrank.engine.engine import Engine
from dryrank.errors import InputError
from dryrank.formats.goal import parse_goal
from dryrank.models.replay.run import replay

CORPUS = Path(__file__).parents[1] / "corpus" / "goal"
CASES = json.loads((CORPUS / "expected.json").read_text())["cases"]


def machine_of(name="loggp", **letters):
    return Machine(name, **{k: f"{v}{'B' if k == 'S' else 'ns'}" for k, v in letters.items()})


def nanoseconds(goal, machine):
    goal = parse_goal(goal, "t.goal") if isinstance(goal, str) else goal
    result = replay(goal, Engine(machine.resolve(goal.ranks, 0)))
    assert result.outcome == "finished"
    return [round(time * 1e9, 3) for time in result.finish]


@pytest.mark.parametrize("name", CASES)
def test_every_rank_finishes_when_loggopsim_says(name):
    run = replay_files([str(CORPUS / name)], machine_of(**CASES[name]["params"]))
    assert run.finish == [time / 1e9 for time in CASES[name]["finish"]]
    assert run.findings == []


@pytest.mark.parametrize("seed", range(60))
def test_random_schedules_follow_the_rules_ties_included(seed):
    rng = random.Random(seed)
    letters = {name: rng.choice([0, 2, 2, 4, 6]) for name in "Log"}
    letters |= {"G": rng.randrange(2), "O": rng.randrange(2), "S": rng.choice([5, 50, 500])}
    goal = random_goal(rng, rng.randint(2, 5), 30)
    assert nanoseconds(goal, machine_of(**letters)) == finish_times(goal, **letters)


def test_a_schedule_runs_on_a_machine_with_links():
    text = "num_ranks 4\nrank 0 {\na: calc 100\nb: send 50b to 2\nb requires a\n}\n"
    text += "rank 2 {\na: recv 50b from 0\nb: calc 7\nb requires a\n}"
    times = nanoseconds(text, machine_of("ring", ts=20, th=3, tw=2))
    assert times == [100 + 20 + 50 * 2, 0, 100 + 20 + 2 * 3 + 50 * 2 + 7, 0]


@pytest.mark.parametrize("name", ["loggp", "ring"])
def test_two_processors_of_a_rank_work_at_once_unless_one_requires_the_other(name):
    text = "num_ranks 1\nrank 0 {\na: calc 10\nb: calc 30 cpu 1\n%s\n}"
    assert nanoseconds(text % "", Machine(name)) == [30]
    assert nanoseconds(text % "b requires a", Machine(name)) == [40]


def test_logp_stalls_senders_past_the_capacity_of_a_target():
    receives = "recv 1b from -1\n" * 4
    text = f"num_ranks 5\nrank 0 {{\n{receives}}}\n"
    text += "".join(f"rank {rank} {{ send 1b to 0 }}\n" for rank in range(1, 5))
    # Two fit in flight. The others enter as rank 0 starts on those, at o + L and g later.
    assert nanoseconds(text, machine_of("logp", L=6, o=2, g=4)) == [22, 2, 2, 8, 12]
    assert nanoseconds(text, machine_of("loggp", L=6, o=2, g=4, G=0)) == [22, 2, 2, 2, 2]


def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path):
    clean = CORPUS / "wildcard_source.goal"
    text = clean.read_text().upper().replace("\n", " /* why */ // and\r\n\r\n  ")
    (tmp_path / "s.txt").write_text("\ufeffMy schedule\r\n" + text.rstrip(), newline="")
    times = [replay_files([str(p)], Machine("loggp")).finish for p in (clean, tmp_path / "s.txt")]
    assert times[0] == times[1]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (
            "a: calc 1\nb: calc 1\na requires b\nb irequires a\n}",
            ":3: a dependency cycle in rank 0",
        ),
        ("a: calc 1\na requires a\n}", ":3: a dependency cycle"),
        ("send 8b to 2\n}", ":3: rank 2 does not exist"),
        ("send 8b to -1\n}", ":3: rank -1 does not exist"),
        ("calc -4\n}", ":3: a calc's time is from 0"),
        ("calc 1" + "0" * 30 + "\n}", ":3: a calc's time is from 0"),
        ("calc 1.5\n}", ":3: a calc's time is a whole number, not '1.5'"),
        ("send b to 1\n}", ":3: a size is a whole number"),
        ("calc 1" + " cpu 0" * 40 + "\n}", ":3: too many words"),
        ("a:\n}", ":3: unknown operation"),
        ("sned 8b to 1\n}", ":3: unknown operation 'sned'; did you mean 'send'"),
        ("l1: calc 1\nl1 requires l2\n}", ":4: unknown label 'l2'"),
        ("a: calc 1\na: calc 2\n}", ":4: rank 0 already has an operation labelled 'a'"),
        ("calc 1\n", ":2: the block of rank 0 is never closed"),
        ("}\nrank 0 {\n}", ":4: rank 0 has a block already"),
    ],
)
def test_a_malformed_schedule_is_refused_at_its_line(body, complaint):
    with pytest.raises(InputError, match="t.goal" + complaint):
        parse_goal("num_ranks 2\nrank 0 {\n" + body, "t.goal")


@pytest.mark.parametrize(
    ("operation", "outcome", "kind"),
    [("recv 8b from 1", "deadlock", "deadlock"), ("send 8b to 1", "finished", "unmatched-message")],
)
def test_an_operation_with_no_partner_is_a_finding(tmp_path, operation, outcome, kind):
    path = tmp_path / "t.goal"
    path.write_text(f"num_ranks 2\nrank 0 {{\ncalc 5\n{operation}\n}}\n")
    run = replay_files([str(path)], Machine("loggp"))
    assert (run.outcome, run.exit_status) == (outcome, 1)
    assert [(f.kind, f.places[0].line) for f in run.findings] == [(kind, 4)]


def test_a_rank_waits_until_its_message_is_sent(tmp_path):
    path = tmp_path / "t.goal"
    sender = "a: calc 7000\nb: send 8b to 1\nb requires a"
    path.write_text(f"num_ranks 2\nrank 0 {{\n{sender}\n}}\nrank 1 {{ recv 8b from 0 }}")
    assert replay_files([str(path)], Machine("loggp")).waiting == pytest.approx([0, 7e-6])
