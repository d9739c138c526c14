from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stdpnet.experiments.statistics import cells, summarised
from stdpnet.experiments.study import Study
from stdpnet.tables import Section, number

STAGES = ("decayed", "retrained")
_DEPTHS = ("early", "middle", "late")


def label_of(retraining: str, images: int) -> str:
    return f"{retraining}-{images}-"


def name_of(retraining: object, images: object) -> str:
    names = {
        "sgd": f"retrained on {images} images",
        "statistics": f"batch statistics from {images}",
    }
    return names.get(str(retraining), "no retraining")


class Decay(Study):
    kind = "decay"
    title = "Synaptic decay in a CNN"

    @property
    def accuracy(self) -> pd.DataFrame:
        """Over the repeats."""
        summary = summarised(self.table, ["retraining", "images", "injured", "stage"], "accuracy")
        order = summary["retraining"].map({"sgd": 0, "none": 1, "statistics": 2})
        return summary.iloc[np.lexsort([-summary["images"], order])].reset_index(drop=True)

    @property
    def shares(self) -> list[float]:
        """Injured after each round."""
        return sorted(set(self.table["injured"]) - {0})

    @property
    def cka(self) -> NDArray[Any]:
        """Repeat, round, stage (decayed, retrained), healthy layer, injured layer."""
        return self._by_round("cka")

    @property
    def places_kept(self) -> NDArray[Any]:
        """Repeat, round, since (health, this round's decay), layer, of (top 1%, top one)."""
        images = self.notes["settings"]["analysed"]
        return self._by_round("places_kept", label_of("sgd" if images else "none", images))

    def _by_round(self, name: str, prefix: str = "") -> NDArray[Any]:
        """Of the repeats that got furthest."""
        found = self.gathered(name, prefix)
        return np.array([array for array in found if len(array) == max(map(len, found))])

    def cka_by_depth(self) -> list[dict[str, Any]]:
        """Like layer against like, averaged over each third of the layers."""
        if not self.cka.size:
            return []
        like_layers = self.cka.diagonal(axis1=3, axis2=4).mean(axis=0, dtype=float)
        thirds = np.array_split(np.ma.masked_invalid(like_layers), 3, axis=2)
        means = np.ma.stack([third.mean(axis=2) for third in thirds], axis=2).filled(np.nan)
        return [
            {"injured": share, "stage": stage} | dict(zip(_DEPTHS, by_depth, strict=True))
            for share, by_stage in zip(self.shares, means.tolist(), strict=False)
            for stage, by_depth in zip(STAGES, by_stage, strict=True)
        ]

    def largest_weights(self) -> list[dict[str, Any]]:
        """Averaged over layers and repeats."""
        if not self.places_kept.size:
            return []
        return [
            {
                "injured": share,
                "top_percent_in_place": kept[0, 0],
                "top_moved_since_health": 1 - kept[0, 1],
                "top_moved_by_retraining": 1 - kept[1, 1],
            }
            for share, kept in zip(self.shares, self.places_kept.mean(axis=(0, 3)), strict=False)
        ]

    @property
    def opening(self) -> list[str]:
        """Of the curve with the most retraining."""
        curves = self.accuracy.groupby(["retraining", "images"], sort=False)
        (retraining, images), curve = next(iter(curves))
        share = curve["injured"].max()
        last = curve[curve["injured"] == share].set_index("stage")["mean"]
        text = f"The healthy model is {curve['mean'].iloc[0]:.1%} accurate."
        if share:
            text += (
                f" With {share:.0%} of its synapses injured, it is {last['decayed']:.1%} accurate."
            )
        if share and images:
            how = "Retraining" if retraining == "sgd" else "Renewing its batch statistics"
            text += (
                f" {how} on {images} images, as after each earlier round, brings that to "
                f"{last['retrained']:.1%}."
            )
        return [text]

    def findings(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy.to_dict("records"),
            "cka": self.cka_by_depth(),
            "largest_weights": self.largest_weights(),
        }

    def sections(self) -> list[Section]:
        sections = []
        curves = self.accuracy.groupby(["retraining", "images"], sort=False)
        for (retraining, images), curve in curves:
            rows = [
                [f"{share:.0%}", *cells(stages, "sd", scale=100, digits=1)]
                for share, stages in curve.groupby("injured")
            ]
            title = f"Accuracy, %: {name_of(retraining, images)} (mean ± SD of {curve['n'].min()})"
            header = ("Injured", "Decayed", "Retrained")[: 3 if images else 2]
            sections.append(Section(title, [row[: len(header)] for row in rows], header))
        analysed = f"retrained on {self.notes['settings']['analysed']} images"
        if cka := self.cka_by_depth():
            rows = []
            for before, after in zip(cka[::2], cka[1::2], strict=True):
                steps = (f"{number(before[d], '.2f')} → {number(after[d], '.2f')}" for d in _DEPTHS)
                rows.append([f"{before['injured']:.0%}", *steps])
            title = f"Similarity to the healthy layers (CKA), decayed → retrained: {analysed}"
            sections.append(Section(title, rows, ("Injured", "Early layers", "Middle", "Late")))
        if largest := self.largest_weights():
            rows = [[f"{share:.0%}" for share in row.values()] for row in largest]
            moved = ("Layers whose top weight moved", "Moved by this round's retraining")
            header = ("Injured", "Top 1% still in place", *moved)
            sections.append(Section(f"Largest weights: {analysed}", rows, header))
        return sections
