"""What `analyze` finds: a dict ready for JSON, which prints as a few small tables."""

from typing import Any

from stdpnet.activity.result import OUTCOMES
from stdpnet.activity.wording import activity_section
from stdpnet.circuits.motifs import CONNECTED, Motifs
from stdpnet.circuits.si_units import si_rule_in_words
from stdpnet.run.summary import FULLY_PRUNED
from stdpnet.tables import Section, number
from stdpnet.times import format_ms

EVENT_COUNTS = ("dead_excitatory", "dead_inhibitory", "regrown_synapses", "injured_synapses")
_DEGREES = {"k_in": "Into a unit (k_in)", "k_out": "Out of a unit (k_out)"}


class Findings(dict[str, Any]):
    def __repr__(self) -> str:
        return "\n\n".join(
            [f"{self['file']} at {format_ms(self['at_ms'])}", *map(str, self.sections())]
        )

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(repr(self))

    def columns(self) -> dict[str, Any]:
        """The findings as one flat row."""
        counts = "si_units two_passes recurrent_core neighbourhood icu circuit_edges"
        names = "plastic_synapses", "surviving_fraction", "mean_weight", *counts.split()
        row = {name: self[name] for name in names}
        row |= {f"level_{level}": count for level, count in enumerate(self["levels"])}
        for name, measure in ((self["orientation"] or {}) | (self["projections"] or {})).items():
            row |= {
                f"{name}_{part}".removesuffix("_value"): value for part, value in measure.items()
            }
        rates = self["rates"] or {}
        row |= {f"rate_{name}": rates[name] for name in rates if "_" in name or name == "si"}
        row |= {name: self[name] for name in EVENT_COUNTS}
        row |= {name: (self["activity"] or {}).get(name) for name in OUTCOMES}
        for name in CONNECTED:
            motif = self["motifs"][name] if self["motifs"] else {"value": 0, "z": None}
            row |= {f"motif_{name}": motif["value"], f"motif_{name}_z": motif["z"]}
        return row

    def sections(self) -> list[Section]:
        parts = (
            self._synapses,
            self._events,
            self._circuit,
            self._orientation,
            lambda: self["motifs"] and Motifs(self["motifs"]).section(),
            self._rates,
            lambda: self["activity"] and activity_section(self["activity"]),
            self._projections,
            self._history,
            self._across_runs,
        )
        return [section for part in parts if (section := part())]

    @property
    def _is_continuous(self) -> bool:
        return "strong_from" in self["rule"]

    def _synapses(self) -> Section:
        share = number(self["surviving_fraction"], ".1%")
        classes = (
            "Weak, middling, strong"
            if self._is_continuous
            else "Weak, middling, strong (A = 1, 2, 4)"
        )
        counts = sum(self["levels"][1:]), self["plastic_synapses"], share
        rows = [
            ["Living", "{:,}, against {:,} at first ({})".format(*counts)]
            if self["regrown_synapses"]
            else ["Left", "{:,} of {:,} ({})".format(*counts)],
            [classes, ", ".join(f"{count:,}" for count in self["levels"][1:])],
        ]
        if self._is_continuous:
            strong = "{strong_from:.3g} mV ({strong_above:g} of weight_max)".format(**self["rule"])
            rows.append(["Strong from", strong])
            if self["mean_weight"] is not None:
                rows.append(["Mean weight", f"{self['mean_weight']:.3g} mV"])
        for name, spread in self["degrees"].items():
            if spread:
                rows.append(
                    [
                        _DEGREES[name],
                        "mean {mean:.1f}, median {median:g}, largest {max}".format(**spread),
                    ]
                )
        return Section("Plastic synapses", rows)

    def _events(self) -> Section | None:
        labels = (
            "Dead excitatory units",
            "Dead inhibitory units",
            "Regrown synapses",
            "Injured synapses",
        )
        counts = zip(labels, (self[name] for name in EVENT_COUNTS), strict=True)
        rows = [[label, f"{count:,}"] for label, count in counts if count]
        return Section("Death, regrowth and injury so far", rows) if rows else None

    def _circuit(self) -> Section:
        rule = si_rule_in_words(
            self["rule"]["min_in"], self["rule"]["min_out"], self._is_continuous
        )
        passes = "{one_pass:,} after one pass, {two_passes:,} after two".format(**self)
        rows = [
            ["Strongly interconnected (SI) units", f"{self['si_units']:,} ({passes})"],
            ["Left after any number of passes (recurrent core)", f"{self['recurrent_core']:,}"],
        ]
        if not self["si_units"]:
            return Section(f"There is no circuit: no unit keeps {rule}.", rows)
        rows.append(["Units connected to an SI unit (neighbourhood)", f"{self['neighbourhood']:,}"])
        rows += [
            ["Input units among those, per SI unit (ICU)", f"{self['icu']:.2f}"],
            ["Strong synapses of SI units (edges)", f"{self['circuit_edges']:,}"],
        ]
        return Section(f"Circuit, of units with {rule}", rows)

    def _orientation(self) -> Section | None:
        labels = {
            "forward_share": "Share of edges on no cycle (forward)",
            "reciprocity": "Share of edges with a reverse (reciprocity)",
            "convergence": "SI units' inputs per output (convergence)",
        }
        rows = [
            [
                labels.get(name, name.capitalize()),
                number(measure["value"]),
                f"{number(measure['control_mean'])} ± {number(measure['control_sd'], '.2g')}",
                number(measure["p"], ".2g"),
            ]
            for name, measure in (self["orientation"] or {}).items()
        ]
        return Section("Orientation", rows, ("", "circuit", "shuffled", "p")) if rows else None

    def _rates(self) -> Section | None:
        if not self["rates"]:
            return None
        rates = {name: number(value) for name, value in self["rates"].items()}
        means = "excitatory {excitatory}, inhibitory {inhibitory}, input {input}, SI {si}"
        correlations = (
            "inputs {k_in_correlation}, outputs {k_out_correlation}, layer {layer_correlation}"
        )
        rows = [
            ["Spikes/s", means.format(**rates)],
            ["Rank correlation with a unit's", correlations.format(**rates)],
            ["Edges whose target fires faster", number(self["rates"]["uphill_share"], ".1%")],
        ]
        return Section(f"Firing rates since {format_ms(self['rates_since_ms'])}", rows)

    def _projections(self) -> Section | None:
        labels = {
            "length": "Mean length (cells)",
            "rightward": "Rightward bias (-1 to 1)",
            "downward": "Downward bias (-1 to 1)",
        }
        rows = [
            [
                labels[name],
                f"{mean['value']:.3f}",
                f"{mean['initial']:.3f}",
                number(mean["p"], ".2g"),
            ]
            for name, mean in (self["projections"] or {}).items()
        ]
        title = "Length and direction of the plastic synapses"
        return Section(title, rows, ("", "now", "at first", "p")) if rows else None

    def _history(self) -> Section | None:
        rows = [
            [
                format_ms(past["at_ms"]),
                f"{past['si_units']:,}",
                f"{past['final_si_units_among_them']:,}",
                f"{past['synapses_of_final_si_units']:,}",
                ", ".join(f"{count:,}" for count in past["final_edges_by_activation"]),
            ]
            for past in self["history"]
        ]
        header = (
            "time",
            "SI units then",
            "final SI units among them",
            "synapses of the final SI units",
            "final edges: weak, middling, strong",
        )
        title = f"How the circuit of {format_ms(self['at_ms'])} (final) looked earlier"
        return Section(title, rows, header) if rows and self["si_units"] else None

    def _across_runs(self) -> Section | None:
        if (units := self["stimulus_dependent_units"]) is None:
            return None
        rows = [
            [f"{len(units):,} units", ", ".join(map(str, units[:30])) + ", ..." * (len(units) > 30)]
        ]
        if (self["surviving_fraction"] or 0) < FULLY_PRUNED:
            rows.append(
                ["Caution", "This run is fully pruned, so being disconnected in it means little."]
            )
        return Section("Disconnected at this run's end, but connected under every stimulus", rows)


class CoupledFindings(Findings):
    """Of several areas: `areas` has the findings of each, beside what passes between them."""

    def __repr__(self) -> str:
        parts: list[object] = [f"{self['file']} at {format_ms(self['at_ms'])}"]
        for name, findings in self["areas"].items():
            parts += f"== Area {name} ==", *findings.sections()
        return "\n\n".join(map(str, [*parts, "== Between the areas ==", *self.sections()]))

    def columns(self) -> dict[str, Any]:
        """Each area's columns, as in V1.si_units."""
        return {
            f"{area}.{name}": value
            for area, findings in self["areas"].items()
            for name, value in findings.columns().items()
        }

    def sections(self) -> list[Section]:
        projections = [
            [
                "{source} to {target}".format(**each),
                f"{each['synapses']:,}",
                number(each["mean_weight"]),
                number(each["surviving_fraction"], ".1%") if each["plastic"] else "fixed",
            ]
            for each in self["projections"]
        ]
        correlations = [
            [
                "{first} and {second}".format(**each),
                f"{each['correlation']:.2f}",
                str(each["lag_ms"]),
            ]
            for each in self["correlations"]
        ]
        sections = [
            Section(
                "Projections between the areas",
                projections,
                ("", "synapses", "mean weight (mV)", "plastic ones left"),
            ),
            Section(
                "How the areas' firing rates go together",
                correlations,
                ("", "peak correlation", "the first area leads by (ms)"),
            ),
        ]
        return [section for section in sections if section.rows] or [
            Section("There are no projections, and too few recorded spikes to correlate.", [])
        ]
