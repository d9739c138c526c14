"""stdpnet's plasticity rules as NEST's synapse models.

NEST sends a spike with the weight after that step's changes, and stdpnet with the weight before.
Its `vogels_sprekeler_synapse` clips the weight before it subtracts the rule's constant, where
stdpnet clips only after. Given the same spikes, the rules are otherwise the same.
"""

from dataclasses import dataclass

from stdpnet.spiking.model import INHIBITORY, PLASTIC, Model


@dataclass(frozen=True)
class Rule:
    synapse_model: str
    parameters: dict[str, float]


def rules_by_group(model: Model) -> dict[str, Rule]:
    """Of the groups of synapses that learn."""
    if not model.config.plasticity:
        return {}
    _check_that_nest_has(model)
    excitatory = _triplets if model.config.rule == "triplet" else _pairs
    makers = {PLASTIC: excitatory, INHIBITORY: _vogels}
    return {group: makers[group](model) for group in model.learning_groups}


def target_traces(model: Model) -> dict[str, float]:
    """NEST keeps these time constants in the neuron."""
    return {"tau_minus": float(model.values.tau_minus), "tau_minus_triplet": model.config.tau_y}


def _check_that_nest_has(model: Model) -> None:
    config = model.config
    if not config.is_continuous:
        raise ValueError("NEST lacks the level rule.")
    if config.prune_below or config.homeostasis != "none":
        raise ValueError("NEST's side needs prune_below=0 and homeostasis=none.")
    if INHIBITORY in model.learning_groups and config.tau_inhibitory != model.values.tau_minus:
        raise ValueError("NEST's rules share a trace, so tau_inhibitory must equal tau_minus.")


def _pairs(model: Model) -> Rule:
    config, values = model.config, model.values
    mu = float(config.rule == "multiplicative")
    parameters = {
        "Wmax": values.weight_max,
        "tau_plus": values.tau_plus,
        "lambda": config.learning_rate,
        "alpha": config.depression_ratio,
        "mu_plus": mu,
        "mu_minus": mu,
    }
    # This form of `stdp_synapse` holds its parameters once for all synapses.
    return Rule("stdp_synapse_hom", parameters)


def _triplets(model: Model) -> Rule:
    config, values = model.config, model.values
    potentiation = config.learning_rate * values.weight_max
    depression = potentiation * config.depression_ratio
    parameters = {
        "Wmax": values.weight_max,
        "tau_plus": values.tau_plus,
        "tau_plus_triplet": config.tau_x,
        "Aplus": potentiation * config.a2_plus,
        "Aplus_triplet": potentiation * config.a3_plus,
        "Aminus": depression * config.a2_minus,
        "Aminus_triplet": depression * config.a3_minus,
    }
    return Rule("stdp_triplet_synapse", parameters)


def _vogels(model: Model) -> Rule:
    config, greatest = model.config, model.values.inhibitory_weight_max
    parameters = {
        "Wmax": -greatest,
        "weight": -greatest,  # Even the default weight must have the sign of Wmax.
        "tau": config.tau_inhibitory,
        "eta": config.inhibitory_learning_rate * greatest,
        "alpha": 2 * config.target_rate / 1000 * config.tau_inhibitory,
    }
    return Rule("vogels_sprekeler_synapse", parameters)
