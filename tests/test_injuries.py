from pathlib import Path

import numpy as np
import pytest

import reference
import stdpnet
from helpers import BUSY, assert_same_run, assert_same_spikes, busy
from reference_checks import assert_same_world
from stdpnet import InputError
from stdpnet.experiments.injury import NEVER, InjurySchedule


def injure_every_third(simulation, kept=0.37):
    chosen = simulation.run.synapses()
    simulation.injure(chosen.pre[::3], chosen.post[::3], kept)
    return chosen


def test_injured_synapses_follow_the_reference():
    with stdpnet.Simulation(**BUSY) as simulation:
        plastic = simulation.run.synapses()
        injury = plastic.pre[::3], plastic.post[::3], 0.37
        run = simulation.advance("61ms").injure(*injury).advance("239ms").run
        world = reference.World(run).advance("61ms")
        world.area().injure(*injury)
        assert_same_world(run, world.advance("239ms"))
        assert len(run.spikes("101ms")) > 500


def test_injury_keeps_runs_reproducible_across_threads_and_checkpoints(instruction_set):
    with stdpnet.Simulation(**BUSY, threads=1, out="whole.h5") as whole:
        injure_every_third(whole.advance("301ms"))
        whole.advance("699ms")
    with stdpnet.Simulation(**BUSY, threads=3, out="parts.h5") as parts:
        injure_every_third(parts.advance("301ms"))
    stdpnet.resume("parts.h5", duration="556ms", threads=2)
    assert_same_run(stdpnet.resume("parts.h5", duration="1s", threads=5), stdpnet.load("whole.h5"))


def test_injured_weights_are_frozen_and_decay_again():
    with stdpnet.Simulation(**BUSY, out="run.h5") as simulation:
        before = injure_every_third(simulation.advance("300ms"), 0.5)
        assert len(simulation.run.synapses()) == len(before) - len(before.pre[::3])
        simulation.advance("700ms").injure(before.pre[::3], before.post[::3], 0.5)
    injured = stdpnet.load("run.h5").injured_synapses()
    np.testing.assert_array_equal([injured.pre, injured.post], [before.pre[::3], before.post[::3]])
    np.testing.assert_allclose(injured.weight, before.activation[::3] * 0.84 / 4, rtol=1e-6)
    assert set(injured.since) == {300}


def test_an_injured_synapse_at_full_weight_acts_like_a_frozen_one():
    with stdpnet.Simulation(**BUSY) as simulation:
        living = simulation.advance("301ms").change(plasticity=False).run.synapses()
        whole, halved = (simulation.branch().injure(living.pre, living.post, k) for k in (1, 0.5))
        expected = simulation.advance("200ms").run.spikes("301ms")
        assert len(whole.run.injured_synapses()) == len(living) and not whole.surviving_fraction
        assert_same_spikes(whole.advance("200ms").run.spikes("301ms"), expected)
        assert len(halved.advance("200ms").run.spikes("301ms")) < 0.9 * len(expected)


@pytest.mark.parametrize("at", [0, 250, 301])
def test_a_scheduled_injury_equals_one_by_hand_and_is_done_once(at):
    with stdpnet.Simulation(**BUSY, out="by_hand.h5") as by_hand:
        chosen = injure_every_third(by_hand.advance(f"{at}ms"))
        by_hand.advance(f"{600 - at}ms")
    injury = {"pre": chosen.pre[::3], "post": chosen.post[::3], "kept": 0.37}
    run = busy(duration=f"{at}ms", schedule={"at": f"{at}ms", "injure": injury})
    assert len(run.synapses()) == run.history.levels[-1, 1:].sum() == len(chosen) * 2 // 3
    stdpnet.resume(run.path, duration="600ms")
    assert_same_run(run, by_hand.run)
    assert run.injured_synapses().to_frame().equals(by_hand.run.injured_synapses().to_frame())


def test_a_share_is_injured_from_toml_a_change_or_a_branch():
    Path("injury.toml").write_text('[[schedule]]\nat = "100ms"\ninjure = {share = 0.25, kept = 0}')
    scheduled = busy(config="injury.toml", duration="300ms")
    trunk = busy(duration="100ms")
    injured = scheduled.injured_synapses()
    assert len(injured) == round(len(trunk.synapses()) / 4) and not injured.weight.any()
    assert abs(injured.pre.mean() - trunk.synapses().pre.mean()) < 5

    injury = {"share": 0.25, "kept": 0}
    branch = stdpnet.resume(trunk.path, out="branch.h5", duration="300ms", injure=injury)
    assert_same_run(branch, scheduled)
    assert_same_run(stdpnet.simulate(**branch.config.as_written()), scheduled)
    with stdpnet.Simulation(**BUSY).advance("100ms") as simulation:
        other = simulation.branch(injure=injury | {"seed": 2}).run.injured_synapses()
        assert len(other) == len(injured) and (other.post != injured.post).any()
        assert_same_run(simulation.change(injure=injury).advance("200ms").run, scheduled)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"injure": 0.1}, "either a share"),
        ({"injure": {"share": 0.1, "pre": [1], "post": [2]}}, "either a share"),
        ({"injure": {"shares": 0.1}}, "Did you mean 'share'"),
        ({"injure": {"share": 2}}, "Bad share"),
        ({"injure": {"pre": [1], "post": [400]}}, "0 to 399"),
        ({"injury": {"share": 0.1}}, "Did you mean 'injure'"),
    ],
)
def test_a_bad_scheduled_injury_is_refused_before_anything_is_written(entry, message):
    with pytest.raises(InputError, match=message):
        busy(schedule=[entry | {"at": "1s"}])
    assert not list(Path().iterdir())


def test_bad_injuries_leave_the_run_whole():
    with stdpnet.Simulation(**BUSY) as simulation:
        pre, post = (
            int(ids[0]) for ids in (simulation.run.synapses().pre, simulation.run.synapses().post)
        )
        simulation.advance("1ms")
        for arguments, message in [
            (([pre], [post, post]), "equally long"),
            (([pre, pre], [post, post]), "twice"),
            (([pre], [post + 0.5]), "0 to 399"),
            (([pre], [10**12]), "0 to 399"),
            (([pre], [post], np.nan), "kept"),
            (([pre], [post], 1e300), "at most"),
        ]:
            with pytest.raises(InputError, match=message):
                simulation.injure(*arguments)
        assert simulation.surviving_fraction == 1


def test_responses_count_each_presentations_spikes():
    run = stdpnet.simulate(
        **BUSY | {"stim": "classes"}, stim_period="300ms", stim_classes=3, duration="2s"
    )
    counts, labels, onsets = run.responses("200ms").arrays().values()
    assert list(onsets) == [300, 600, 900, 1200, 1500, 1800] and sorted(labels[2:5]) == [
        "0",
        "1",
        "2",
    ]
    expected = np.bincount(run.spikes("900ms", "1100ms").units, minlength=400)
    np.testing.assert_array_equal(counts[2], expected[~run.units.is_input])
    driven = [frozenset(run.stimulus(f"{t}ms", f"{t + 200}ms").units) for t in onsets]
    assert len(set(zip(labels, driven, strict=True))) == len(set(driven)) == 3
    assert {len(units) for units in driven} <= set(range(12, 21))


SIZES = {f"conv{n}": 1000 for n in range(1, 10)} | {"linear1": 1000}


def test_each_round_injures_an_exact_further_share():
    onsets = InjurySchedule().onsets(SIZES, np.random.default_rng(0))
    assert list(np.bincount(np.concatenate(list(onsets.values())))) == [0] + [1000] * 10
    assert all(abs(onset.mean() - 5.5) < 0.4 for onset in onsets.values())


def test_injury_can_be_confined_or_spread():
    confined = InjurySchedule.checked({"layers": "CONV2-conv3,linear1", "rounds": 2, "step": 0.25})
    hit = {
        name: (onset < NEVER).sum()
        for name, onset in confined.onsets(SIZES, np.random.default_rng(0)).items()
    }
    assert [name for name in hit if hit[name]] == ["conv2", "conv3", "linear1"] and sum(
        hit.values()
    ) == 1500
    onsets = list(InjurySchedule(spread="forward").onsets(SIZES, np.random.default_rng(0)).values())
    assert (np.diff([onset.mean() for onset in onsets]) > 0.5).all() and onsets[0].max() < onsets[
        -1
    ].min()
    with pytest.raises(InputError, match="more than all"):
        InjurySchedule.checked({"step": 0.2})
