"""The spiking model: settings, network, stimuli and the loop that records a run."""
