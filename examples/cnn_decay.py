"""Injures a small CNN's early or late layers: python examples/cnn_decay.py [ROUNDS]"""

import sys

import stdpnet

if __name__ == "__main__":
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    healthy = stdpnet.ann.train(data="digits", epochs=15)
    for layers in "conv1-conv3", "conv4-conv6":
        study = stdpnet.decay(
            healthy, "digits", layers=layers, rounds=rounds, retrain=[1000], control=[], workers=1
        )
        print(f"Injury to {layers}", study.sections()[0], sep="\n")
