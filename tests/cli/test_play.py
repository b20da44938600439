import json

from typer.testing import CliRunner

from medagentbench.cli.main import app
from tests.support.commands import invoke
from tests.support.workflows import reference_calls, task_of


def typed(task):
    return [f"{name} {json.dumps(arguments)}" for name, arguments in reference_calls(task)]


def test_a_person_plays_in_the_terminal_and_then_sees_the_checks():
    task = task_of("electrolytes", 1, "low")
    done = CliRunner().invoke(app, ["play", task.id], input="\n".join(["", "serch x", *typed(task)]) + "\n")
    assert task.instruction in done.stdout and "there is no tool 'serch'" in done.stdout
    assert done.stdout.endswith("PASSED: 2 of 2 checks met. Reward 1.00.\n")


def test_a_script_makes_one_move_a_call_and_is_shown_nothing_expected_before_the_end(tmp_path):
    task, state = task_of("electrolytes", 2), tmp_path / "game.json"
    command, calls = ["play", task.id, "--state", state], typed(task)
    reads = [call for call in calls if call.startswith(("search", "read"))]
    shown = invoke(*command).stdout + invoke(*command, *reads).stdout
    assert "1 of 26 moves are used" in shown and "Expected" not in shown + state.read_text()
    orders = [f"create {json.dumps(json.loads(call[7:])['resource'], indent=1)}" for call in calls[len(reads) : -2]]
    assert CliRunner().invoke(app, [*map(str, command), "-"], input="\n".join(orders)).stdout.count("Saved") == len(
        orders
    )
    ending = invoke(*command, "finish").stdout
    assert "FAIL  [missed]" in ending and ending.endswith(invoke(*command).stdout)
    assert "is over" in invoke(*command, "finish").stderr


def test_a_tool_of_one_argument_takes_a_bare_value_on_any_suite(tmp_path):
    done = invoke("play", "task2_1", "--state", tmp_path / "game", "search Patient?_count=1", "finish [1]")
    assert '"resourceType": "Bundle"' in done.stdout and "FAILED" in done.stdout


def test_a_file_that_is_not_this_game_is_left_as_it_is(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "not a saved game" in invoke("play", "heparin_1", "--state", notes).stderr
    assert notes.read_text() == "mine"
    invoke("play", "electrolytes_1", "--state", state := tmp_path / "game")
    assert "holds a game of electrolytes_1" in invoke("play", "electrolytes_8", "--state", state).stderr
    assert "needs --state" in invoke("play", "electrolytes_1", "finish").stderr
    assert sorted(each.name for each in tmp_path.iterdir() if not each.name.endswith(".lock")) == ["game", "notes.txt"]
