"""Outright loss in all three models, as a demo: python examples/compare.py [SEEDS [DATA_DIR]]"""

import sys

import stdpnet

if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    data = sys.argv[2] if len(sys.argv) > 2 else None
    study = stdpnet.compare(
        data, seeds=seeds, kept=0, rounds=4, development="50s", sparsities=[0.5]
    )
    print(study)
    print(stdpnet.plots.report(study, "comparison.html"))
