import numpy as np
import pytest

import dynseg_lab as dl


def test_the_follower_answers_by_the_table_while_the_leader_still_moves():
    game = dl.datasets.simulate_mime(40, rules={"wave": "wave"}, noise=0)
    assert game.rules == dl.datasets.MIME_RULES | {"wave": "wave"}
    motion = game["follower"].motion
    for turn in game.turns:
        assert turn.command_start < turn.movement_start < turn.command_stop
        middle = round((turn.movement_start + turn.movement_stop) / 2 * game.fps)
        assert motion.truth_names[motion.truth[middle]] == turn.movement == game.rules[turn.command]
    assert not motion.values[motion.truth == 0].any()
    with pytest.raises(dl.InputError, match="circle"):
        dl.datasets.simulate_mime(rules={"wave": "bow"})


def test_the_fist_bump_holds_the_arms_of_the_prepared_pair(data_dir):
    pair, prepared = dl.datasets.load_fist_bump(), dl.read_interaction(data_dir / "pairs" / "fist-bump")
    assert pair.notes == (dl.datasets.FIST_BUMP_CREDIT,) and dl.datasets.fist_bump_is_local()
    assert abs(len(pair) - len(prepared)) < 5
    for name in pair.names:
        ours, theirs = pair[name].motion, prepared[name].motion
        assert ours.channels == theirs.channels
        assert np.median(np.abs(ours.values[:2500] - theirs.values[:2500])) < 2
