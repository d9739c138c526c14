"""Drift in an MLP, as a demo on the digits: python examples/drift.py [INSTANCES [DATA_DIR]]"""

import sys

import stdpnet

if __name__ == "__main__":
    instances = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    study = stdpnet.drift(sys.argv[2] if len(sys.argv) > 2 else None, instances=instances)
    print(study)
    print(stdpnet.plots.save(study, "drift-decoding", "drift-decoding.png"))
